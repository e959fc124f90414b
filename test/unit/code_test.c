/* Tests disassembly and compiler optimization remarks. */
#include "support/unit.h"

#include <inttypes.h>
#include <string.h>

#include "support/programs.h"
#include "symbols/code/disasm.h"
#include "symbols/code/remarks.h"

/* Returns a line "address: target" for each instruction. The target is empty except for a direct
 * branch. */
static char *format_function_listing(Module *module, uint64_t address) {
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(Instruction));
    disasm_decode_function(module, address, instructions);
    GString *listing = g_string_new(nullptr);
    for (unsigned i = 0; i < instructions->len; i++) {
        const Instruction *instruction = &g_array_index(instructions, Instruction, i);
        assert_string_not_equal(instruction->text, "(bad)");
        g_autofree char *name =
            instruction->is_branch ? disasm_format_target(module, instruction->target) : nullptr;
        g_string_append_printf(listing, "%" PRIx64 ": %s\n", instruction->address,
                               name ? name : "");
    }
    return g_string_free(listing, false);
}

static void test_disassembly_matches_objdump(void **) {
    g_autoptr(Module) module = programs_build("gcc -O2 -fno-ipa-cp", "inlines.c");
    const char *function_names[][2] = {{"main", "main"},
                                       {"sum_with_offset", "sum_with_offset.cold sum_with_offset"}};
    for (size_t i = 0; i < G_N_ELEMENTS(function_names); i++) {
        g_autofree char *listing =
            format_function_listing(module, programs_find_function(module, function_names[i][0]));
        g_autofree char *expected_listing = unit_capture_shell_output(
            "objcopy -N __internal_compute_total program copy;"
            "for f in %s; do objdump --no-show-raw-insn --disassemble=$f copy; done "
            "| awk '/^ +[0-9a-f]+:/"
            "{print $1, $2 ~ /^(j|call)/ ? substr($4, 2, length($4) - 2) : \"\"}'",
            function_names[i][1]);
        assert_non_null(strchr(expected_listing, ':'));
        assert_string_equal(listing, expected_listing);
    }
    g_autofree char *empty_listing = format_function_listing(module, UINT64_MAX);
    assert_string_equal(empty_listing, "");
}

static bool has_remark(const GArray *remarks, const char *marker, RemarkKind kind,
                       const char *expected_text) {
    unsigned line = programs_find_line("loops.c", marker);
    for (unsigned i = 0; i < remarks->len; i++) {
        const Remark *remark = &g_array_index(remarks, Remark, i);
        if (remark->line == line && remark->kind == kind && strstr(remark->text, expected_text))
            return true;
    }
    return false;
}

static void test_gcc_and_clang_remarks_map_to_lines(void **) {
    const struct {
        const char *command;
        const char *expected_reason; /* why find_list_end() is not vectorized */
    } builds[] = {
        {"gcc $F -o program", "unhandled relevant PHI"},
        {"gcc-12 $F -o program", "iterations"},
        {"clang $F -o program", "iterations"},
        {"clang-22 $F -o program", "iterations"},
        {"mkdir -p o/deep; gcc $F -c -o o/deep/loops.c.o; gcc o/deep/*.o -o program",
         "unhandled relevant PHI"},
        {"mkdir o; clang $F -c -o o/loops.o; clang o/loops.o -o program", "iterations"},
    };
    g_autofree char *source_path = g_canonicalize_filename("source/loops.c", nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        unit_run_shell("rm -rf ./*; mkdir source; cp '%s/loops.c' source;"
                       "F='-O3 -g -fsave-optimization-record source/loops.c'; %s",
                       PROGRAMS_DIRECTORY, builds[i].command);
        g_autoptr(Module) module = programs_open("program");
        g_autoptr(GArray) remarks = remarks_read_for_file(module, source_path, nullptr);
        assert_true(has_remark(remarks, "/* vectorized", REMARK_APPLIED, "vectorized"));
        assert_false(has_remark(remarks, "/* vectorized", REMARK_MISSED, ""));
        assert_true(
            has_remark(remarks, "/* not vectorized", REMARK_MISSED, builds[i].expected_reason));
        assert_true(has_remark(remarks, "/* inlined", REMARK_APPLIED, "compute_square"));
        assert_true(has_remark(remarks, "/* not inlined", REMARK_MISSED, "accumulate_value"));

        unit_run_shell(
            "mkdir .moved; find . -name '*.opt*' ! -path './.moved/*' -exec mv {} .moved ';'");
        g_autoptr(GArray) remarks_without_records =
            remarks_read_for_file(module, source_path, nullptr);
        assert_int_equal(remarks_without_records->len, 0);
        const char *search_directories[] = {".moved", nullptr};
        g_autoptr(GArray) remarks_from_moved_records =
            remarks_read_for_file(module, source_path, search_directories);
        assert_int_equal(remarks_from_moved_records->len, remarks->len);

        unit_run_shell("truncate -s 100 .moved/*");
        g_autoptr(GArray) remarks_from_truncated_records =
            remarks_read_for_file(module, source_path, search_directories);
        assert_true(remarks_from_truncated_records->len < remarks->len);
        unit_run_shell("rm -r .moved");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_disassembly_matches_objdump),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_gcc_and_clang_remarks_map_to_lines),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
