/* Tests demangling and canonical function names. */
#include "support/unit.h"

#include <string.h>

#include "support/programs.h"
#include "symbols/dwarf/lines.h"
#include "symbols/elf/symtab.h"
#include "symbols/names/demangle.h"

static void test_symbols_are_demangled(void **) {
    const char *cases[][2] = {
        {"_ZN2ns3App12handle_eventEi", "ns::App::handle_event"},
        {"_ZN2ns3App12handle_eventEi.part.0.cold", "ns::App::handle_event"},
        {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<int>::push_back"},
        {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_M_createERmm",
         "std::string::_M_create"},
        {"_ZNSt16allocator_traitsISaIiEE8allocateERS0_m",
         "std::allocator_traits<std::allocator<int>>::allocate"},
        {"_Z4sortIiSt4lessIiEEvv", "sort<int, std::less<int>>"},
        {"_ZZN1A1fEiENKUlcE0_clEc", "A::f::{lambda#2}::operator()"},
        {"_ZZNK1AclEiENKUlvE_clEv", "A::operator()::{lambda#1}::operator()"},
        {"_ZNK3App9get_titleB5cxx11Ev", "App::get_title"},
        {"_Znwm@plt", "operator new@plt"},
        {"_ZN2ns1fEv._omp_fn.1.cold", "ns::f._omp_fn.1"},
        {"_ZN5names7storage16compute_capacity17h0123456789abcdefE.llvm.42",
         "names::storage::compute_capacity"},
        {"_RNvNtCs1234_5names7storage16compute_capacity", "names::storage::compute_capacity"},
        {"__physics_MOD_advance_step", "physics::advance_step"},
        {"parse.constprop.0.isra.0", "parse"},
        {"counter.3", "counter"},
        {"main._omp_fn.0", "main._omp_fn.0"},
        {"main.main.func1.2", "main.main.func1.2"},
        {"_Znonsense", "_Znonsense"},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = demangle_name(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
    g_autofree char *signature = demangle_signature("_ZNK2ns3App12handle_eventEPKc.isra.0");
    assert_string_equal(signature, "ns::App::handle_event(char const*) const");
}

/* Asserts that each of the semicolon-separated `function_names` is the function of some frame in
 * `module`.
 */
static void expect_names(Module *module, const char *function_names) {
    g_autofree char *listing = programs_list_frames(module);
    g_auto(GStrv) expected_names = g_strsplit(function_names, ";", -1);
    for (char **name = expected_names; *name; name++) {
        g_autofree char *delimited_name = g_strdup_printf("|%s|", *name);
        if (!strstr(listing, delimited_name))
            fail_msg("no frame has the function name '%s'", *name);
    }
}

static const char *get_function_name_at(Module *module, uint64_t address) {
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(SourceFrame));
    lines_get_frames(module, address, frames);
    return g_array_index(frames, SourceFrame, frames->len - 1).function_name;
}

static void assert_function_names_equal(const Symbol *symbol, void *data) {
    Module **modules = data;
    assert_string_equal(get_function_name_at(modules[0], symbol->address),
                        get_function_name_at(modules[1], symbol->address));
}

static void expect_same_names_when_stripped(Module *module) {
    unit_run_shell("strip -g program -o stripped");
    g_autoptr(Module) stripped_module = programs_open("stripped");
    assert_null(module_get_dwarf(stripped_module));
    symtab_for_each_own_function(stripped_module, assert_function_names_equal,
                                 (Module *[]){module, stripped_module});
}

static void test_c_function_names_are_canonical(void **) {
    g_autoptr(Module) gcc_module = programs_build("gcc -O2 -g -fopenmp", "inlines.c");
    unit_run_shell("nm program | grep -q 'sum_with_offset.*[.]cold'");
    expect_names(gcc_module,
                 "triple_value;sum_triples;sum_with_offset;compute_total;store_in_parallel._"
                 "omp_fn.0;store_in_parallel._omp_fn.1");
    expect_same_names_when_stripped(gcc_module);
    assert_int_equal(programs_find_function(gcc_module, "__internal_compute_total"),
                     programs_find_function(gcc_module, "compute_total"));
    assert_null(strstr(
        symtab_find_symbol(gcc_module, programs_find_function(gcc_module, "sum_with_offset"))->name,
        "cold"));

    g_autoptr(Module) clang_module = programs_build("clang -O2 -g -fopenmp", "inlines.c");
    expect_names(clang_module,
                 "triple_value;sum_triples;sum_with_offset;compute_total;store_in_parallel._"
                 "omp_fn.0;store_in_parallel._omp_fn.1");
}

static void test_cxx_function_names_are_canonical(void **) {
    const char *compilers[] = {"g++ -O2 -g", "g++-12 -O2 -g", "clang++ -O2 -g",
                               "clang++-22 -O2 -g"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        g_autoptr(Module) module = programs_build(compilers[i], "names.cpp");
        expect_names(module,
                     "ns::App::App;ns::App::handle_event;ns::App::get_title;ns::App::operator<;"
                     "ns::store_inlined_value;(anonymous namespace)::store_value;"
                     "std::vector<int>::push_back;std::map<int, std::string>::operator[]");
        g_autofree char *listing = programs_list_frames(module);
        assert_non_null(strstr(listing, "|ns::store_doubled_value<char const*>|"));
        assert_null(strstr(listing, "store_doubled_value<const"));
        expect_same_names_when_stripped(module);

        g_autoptr(GArray) overload_addresses = g_array_new(false, false, sizeof(uint64_t));
        lines_find_function(module, "App::handle_event", overload_addresses);
        assert_int_equal(overload_addresses->len, 2);
        lines_find_function(module, "pp::handle_event", overload_addresses);
        assert_int_equal(overload_addresses->len, 2);
        uint64_t signature_address = programs_find_function(module, "ns::App::handle_event(int)");
        assert_int_equal(signature_address,
                         programs_find_function(module, "_ZN2ns3App12handle_eventEi"));
        programs_find_function(module, "store_doubled_value");
        programs_find_function(module, "ns::App::operator<");
    }
}

static void test_rust_function_names_are_canonical(void **) {
    g_autoptr(Module) module = programs_build("rustc -O -g", "names.rs");
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(SourceFrame));
    lines_get_frames(module, programs_find_function(module, "storage::compute_capacity"), frames);
    assert_true(frames->len >= 2);
    const SourceFrame *outermost_frame = &g_array_index(frames, SourceFrame, frames->len - 1);
    assert_string_equal(outermost_frame->function_name, "names::storage::compute_capacity");
    assert_int_equal(outermost_frame->line, programs_find_line("names.rs", "buffer.get_length()"));
    assert_true(g_regex_match_simple("^<?names::storage::Buffer>?::get_length$",
                                     outermost_frame[-1].function_name, 0, 0));
    expect_same_names_when_stripped(module);
}

static void test_fortran_names_match_source(void **) {
    g_autoptr(Module) module = programs_build("gfortran -g -fopenmp", "names.f90");
    const char *function_names[] = {"simulation",
                                    "physics::advance_step",
                                    "solve_system",
                                    "print_result",
                                    "simulation._omp_fn.0",
                                    "solve_system._omp_fn.0",
                                    "physics::advance_step._omp_fn.0"};
    for (size_t i = 0; i < G_N_ELEMENTS(function_names); i++)
        assert_string_equal(
            get_function_name_at(module, programs_find_function(module, function_names[i])),
            function_names[i]);
}

static void test_libc_functions_use_public_aliases(void **) {
    g_autofree char *path = g_strchomp(unit_capture_shell_output("gcc -print-file-name=libc.so.6"));
    g_autoptr(Module) libc = programs_open(path);
    const char *function_names[] = {"malloc",   "free",   "calloc",
                                    "strdup",   "read",   "open",
                                    "fopen",    "printf", "pthread_mutex_lock",
                                    "nanosleep"};
    for (size_t i = 0; i < G_N_ELEMENTS(function_names); i++)
        assert_string_equal(
            get_function_name_at(libc, programs_find_function(libc, function_names[i])),
            function_names[i]);
}

static void test_plt_entries_are_named(void **) {
    const char *compilers[] = {"gcc", "gcc-12", "gcc -fcf-protection -Wl,-z,ibtplt",
                               "gcc -fuse-ld=lld"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        g_autoptr(Module) module = programs_build(compilers[i], "inlines.c");
        g_autofree char *objdump_line =
            unit_capture_shell_output("objdump -d program | grep '^0.*<puts@plt>:'");
        uint64_t address = g_ascii_strtoull(objdump_line, nullptr, 16);
        assert_string_equal(get_function_name_at(module, address), "puts@plt");
        assert_string_equal(get_function_name_at(module, address + 11), "puts@plt");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_symbols_are_demangled),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_c_function_names_are_canonical),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_cxx_function_names_are_canonical),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_rust_function_names_are_canonical),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_fortran_names_match_source),
        cmocka_unit_test(test_libc_functions_use_public_aliases),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_plt_entries_are_named),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
