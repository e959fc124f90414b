/* Tests the perf-PID.map parser. */
#include "support/unit.h"

#include <string.h>

#include "symbols/names/perf_map_parser.h"

static const char *get_name_at(const CodeMap *map, uint64_t address) {
    const CodeRange *range = code_map_find_range(map, address, address + 1);
    return range ? range->name : "none";
}

static void test_new_range_replaces_overlapping_ranges(void **) {
    const char *text =
        "100 10 first\n0x110 0x10 second range\r\n120 10 third\n108 10 overlapping range\n";
    CodeMap *map = code_map_new();
    for (const char *byte = text; *byte; byte++) {
        code_map_append_text(map, byte, 1);
        if (g_str_has_prefix(byte, "\n108"))
            assert_string_equal(get_name_at(map, 0x11f), "second range");
    }
    assert_string_equal(get_name_at(map, 0x100), "none");
    assert_string_equal(get_name_at(map, 0x117), "overlapping range");
    assert_string_equal(get_name_at(map, 0x118), "none");
    assert_string_equal(get_name_at(map, 0x120), "third");
    assert_string_equal(get_name_at(map, 0x130), "none");
    code_map_free(map);
}

static void test_malformed_lines_are_ignored(void **) {
    g_autofree char *overlong_name = g_strnfill(100000, 'x');
    g_autofree char *text =
        g_strdup_printf("100 10 valid\n\n100\n100 10\n100 0 empty\n100 -1 negative\n"
                        "100 ffffffffffffffff overflow\n10z 10 invalid\n200 1 %s\n"
                        "100 10 unterminated",
                        overlong_name);
    CodeMap *map = code_map_new();
    code_map_append_text(map, text, strlen(text));
    assert_string_equal(get_name_at(map, 0x100), "valid");
    assert_in_range(strlen(get_name_at(map, 0x200)), 4000, 4096);
    assert_string_equal(get_name_at(map, UINT64_MAX), "none");
    code_map_free(map);
}

static void test_parse_removes_tier_and_signature(void **) {
    static const char *const cases[][2] = {
        {"JS:*hot /my app/a.js:12:3", "hot|/my app/a.js|12"},
        {"LazyCompile:~get v file:///a.mjs:2:15", "get v|/a.mjs|2"},
        {"LazyCompile:*old /app/a.js:2", "old|/app/a.js|2"},
        {"JS:^emit node:events:466:44", "emit|node:events|466"},
        {"JS:o*open /a.js:2:18", "open|/a.js|2"},
        {"JS:o+'open /a.js:2:18", "open|/a.js|2"},
        {"JS:open /a.js:2:18", "open|/a.js|2"},
        {"JS:~ /app/a.js:7:1", "<anonymous@a.js:7>|/app/a.js|7"},
        {"JS:*f [eval]:1:11", "f|[eval]|1"},
        {"py::View.render:/app/view.py", "View.render|/app/view.py|0"},
        {"long[] shop.View$Part.render(int, java.lang.String)", "shop.View$Part.render||0"},
        {"RegExp:a+\xff", "RegExp:a+\xff||0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(CodeName) name = code_name_parse(cases[i][0]);
        g_autofree char *actual_name = g_strdup_printf(
            "%s|%s|%u", name.function_name, name.file_path ? name.file_path : "", name.line);
        assert_string_equal(actual_name, cases[i][1]);
        assert_int_equal(name.is_java, g_str_has_prefix(actual_name, "shop"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_new_range_replaces_overlapping_ranges),
        cmocka_unit_test(test_malformed_lines_are_ignored),
        cmocka_unit_test(test_parse_removes_tier_and_signature),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
