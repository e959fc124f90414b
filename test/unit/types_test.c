/* Tests type inference for allocated blocks. */
#include "support/unit.h"

#include <string.h>

#include "support/programs.h"
#include "symbols/dwarf/types.h"

static int build_tracing_allocator(void **state) {
    int status = unit_create_temporary_directory(state);
    unit_run_shell("gcc -shared -fPIC -fno-builtin '%s/tracing_allocator.c' -o tracer.so",
                   PROGRAMS_DIRECTORY);
    return status;
}

/* Builds and runs `source_name`, which prints "expected type|size|return address|..." for each
 * block, and compares each inferred type with the expected one. */
static void expect_types(const char *compiler, const char *source_name, unsigned block_count) {
    g_autoptr(Module) module = programs_build(compiler, source_name);
    g_autofree char *output =
        g_strchomp(unit_capture_shell_output("LD_PRELOAD=./tracer.so ./program"));
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    assert_int_equal(g_strv_length(lines), block_count);
    unsigned mismatch_count = 0;
    for (unsigned block_index = 0; block_index < block_count; block_index++) {
        g_auto(GStrv) fields = g_strsplit(lines[block_index], "|", -1);
        CallSite stack[TYPES_MAX_DEPTH];
        size_t frame_count = MIN(g_strv_length(fields) - 2, TYPES_MAX_DEPTH);
        for (size_t i = 0; i < frame_count; i++) {
            uint64_t address = g_ascii_strtoull(fields[i + 2], nullptr, 16);
            stack[i] = (CallSite){address ? module : nullptr, address};
        }
        const char *inferred_type = types_infer_allocated_type(
            stack, frame_count, g_ascii_strtoull(fields[1], nullptr, 16));
        if (strcmp(inferred_type ? inferred_type : "?", fields[0]) != 0) {
            print_error("%s: inferred type %s, expected %s, for block %s\n", compiler,
                        inferred_type ? inferred_type : "?", fields[0], lines[block_index]);
            mismatch_count++;
        }
    }
    assert_int_equal(mismatch_count, 0);
}

static void test_c_types_are_inferred_from_stores(void **) {
    const char *compilers[] = {"gcc -O0 -g",    "gcc -O2 -g",     "gcc -O0 -g -gsplit-dwarf",
                               "gcc-12 -O0 -g", "gcc-12 -O2 -g",  "clang -O0 -g",
                               "clang -O2 -g",  "clang-22 -O2 -g"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
        expect_types(compilers[i], "typed.c", 9);
}

static void test_cxx_types_are_inferred_from_constructors(void **) {
    const char *compilers[] = {"g++ -O0 -g",       "g++ -O2 -g",     "g++-12 -O0 -g",
                               "g++-12 -O2 -g",    "clang++ -O0 -g", "clang++ -O2 -g",
                               "clang++-22 -O2 -g"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
        expect_types(compilers[i], "typed.cpp", 9);
}

static void test_rust_types_are_inferred_from_containers(void **) {
    expect_types("rustc -g", "typed.rs", 4);
    expect_types("rustc -g -O", "typed.rs", 4);
}

static void test_vtable_identifies_class(void **) {
    g_autoptr(Module) module = programs_build("g++", "typed.cpp");
    g_autofree char *nm_line = unit_capture_shell_output("nm program | grep _ZTVN6shapes6CircleE");
    uint64_t vtable_address = g_ascii_strtoull(nm_line, nullptr, 16);
    assert_string_equal(types_get_vtable_class(module, vtable_address + 16), "shapes::Circle");
    assert_null(types_get_vtable_class(module, vtable_address + 8));
    assert_null(types_get_vtable_class(module, programs_find_function(module, "main") + 16));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_c_types_are_inferred_from_stores),
        cmocka_unit_test(test_cxx_types_are_inferred_from_constructors),
        cmocka_unit_test(test_rust_types_are_inferred_from_containers),
        cmocka_unit_test(test_vtable_identifies_class),
    };
    return cmocka_run_group_tests(tests, build_tracing_allocator, unit_remove_temporary_directory);
}
