/* Tests the mapping between addresses and source lines. */
#include "support/unit.h"

#include <string.h>

#include "support/programs.h"
#include "symbols/dwarf/lines.h"

/* The two filters reduce a listing to "0xADDRESS line line ..." for the addresses that have a line.
 */
#define FILTER_ACTUAL_LINES                                                          \
    "awk -F'|' '$3 !~ /:0$/ && $2 != \"??\" {s = $1; for (i = 3; i <= NF; i += 2) {" \
    "sub(/.*\\//, \"\", $i); s = s \" \" $i}; print s}'"
#define FILTER_EXPECTED_LINES                                                               \
    "awk '/^0x/ {if (s) print s; s = $0; next} {sub(/ .disc.*/, \"\"); sub(/.*\\//, \"\");" \
    "s = s \" \" $0} END {print s}'"

static void compare_lines_with_llvm_symbolizer(const char *compiler, const char *source_name) {
    g_autoptr(Module) module = programs_build(compiler, source_name);
    g_autofree char *listing = programs_list_frames(module);
    assert_true(g_file_set_contents("listing", listing, -1, nullptr));
    /* LLVM 14 misreads range lists in .dwo files, so it reads the same code built without split
     * DWARF. */
    if (strstr(compiler, "-gsplit-dwarf"))
        unit_run_shell("rm program; %s -gno-split-dwarf '%s/%s' -o program", compiler,
                       PROGRAMS_DIRECTORY, source_name);
    unit_run_shell(FILTER_ACTUAL_LINES
                   " listing > actual; test $(awk 'NF > 3' actual | wc -l) -gt 5;"
                   "cut -d' ' -f1 actual | llvm-symbolizer -a -i -f=none --output-style=GNU -e "
                   "program |" FILTER_EXPECTED_LINES
                   " > expected; diff actual expected | head >&2; cmp actual expected # %s",
                   compiler);
}

static void test_c_lines_match_llvm_symbolizer(void **) {
    const char *compilers[] = {
        "gcc -O2 -gdwarf-5",
        "gcc -O2 -gdwarf-4 -no-pie",
        "gcc -O2 -g -flto -fopenmp",
        "gcc -O2 -gdwarf-5 -gsplit-dwarf",
        "gcc -O2 -gdwarf-4 -gsplit-dwarf",
        "gcc -O0 -g -gz",
        "gcc-12 -O2 -gdwarf-5",
        "gcc-12 -O2 -g -flto -fopenmp",
        "gcc-12 -O2 -gdwarf-5 -gsplit-dwarf",
        "gcc-12 -O2 -gdwarf-4 -gsplit-dwarf",
        "clang-22 -O2 -g",
        "clang-22 -O2 -g -gsplit-dwarf",
        "clang -O2 -gdwarf-5 -fuse-ld=lld -ffunction-sections -Wl,--gc-sections",
        "clang -O2 -gdwarf-4",
        "clang -O2 -gdwarf-5 -gsplit-dwarf",
        "clang -O2 -gdwarf-4 -gsplit-dwarf",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
        compare_lines_with_llvm_symbolizer(compilers[i], "inlines.c");
}

static void test_cxx_lines_match_llvm_symbolizer(void **) {
    compare_lines_with_llvm_symbolizer("g++ -O2 -g", "names.cpp");
    compare_lines_with_llvm_symbolizer("g++-12 -O2 -g", "names.cpp");
    compare_lines_with_llvm_symbolizer("clang++-22 -O2 -g", "names.cpp");
    compare_lines_with_llvm_symbolizer("clang++ -O2 -g -gsplit-dwarf", "names.cpp");
}

static GArray *find_line(Module *module, const char *file, unsigned line) {
    GArray *addresses = g_array_new(false, false, sizeof(uint64_t));
    lines_find_line(module, file, line, addresses);
    return addresses;
}

static void test_find_line_returns_each_inlined_instance(void **) {
    const char *compilers[] = {"gcc -O0 -g", "gcc -O2 -g", "gcc-12 -O2 -g", "clang -O0 -g"};
    unsigned innermost_line = programs_find_line("inlines.c", "in the innermost function");
    unsigned comment_line = programs_find_line("inlines.c", "before a line with code");
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        g_autoptr(Module) module = programs_build(compilers[i], "inlines.c");
        g_autoptr(GArray) inlined_matches = find_line(module, "symbols/inlines.c", innermost_line);
        assert_int_equal(inlined_matches->len, 2);
        g_autoptr(GArray) partial_name_matches = find_line(module, "lines.c", innermost_line);
        assert_int_equal(partial_name_matches->len, 0);
        g_autoptr(GArray) out_of_range_matches = find_line(module, "inlines.c", 1000);
        assert_int_equal(out_of_range_matches->len, 0);

        g_autoptr(GArray) next_line_matches =
            find_line(module, PROGRAMS_DIRECTORY "/inlines.c", comment_line);
        assert_int_equal(next_line_matches->len, 1);
        g_autoptr(GArray) frames = g_array_new(false, false, sizeof(SourceFrame));
        lines_get_frames(module, g_array_index(next_line_matches, uint64_t, 0), frames);
        const SourceFrame *outermost_frame = &g_array_index(frames, SourceFrame, frames->len - 1);
        assert_string_equal(outermost_frame->function_name, "sum_with_offset");
        assert_string_equal(outermost_frame->file_path, PROGRAMS_DIRECTORY "/inlines.c");
        assert_int_equal(outermost_frame->line, comment_line + 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_c_lines_match_llvm_symbolizer),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_cxx_lines_match_llvm_symbolizer),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_find_line_returns_each_inlined_instance),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
