/* Tests which flag syntaxes FlagParser accepts, and how many arguments it consumes. */
#include "support/unit.h"

#include "cli/options/flag_parser.h"

typedef struct {
    const char *command_line;
    const char *expected_flag; /* null if the flag is unknown */
    const char *expected_value;
    int expected_consumed_count;
    bool expects_attached_value;
} FlagCase;

static const FlagCase flag_cases[] = {
    {"-H on prog", "-H", "on", 2},
    {"-Hon prog", "-H", "on", 1, true},
    {"-H -- prog", "-H", "--", 2},
    {"-H", "-H", nullptr, 1},
    {"--during main prog", "--during", "main", 2},
    {"--during=main prog", "--during", "main", 1, true},
    {"--during= prog", "--during", "", 1, true},
    {"--during", "--during", nullptr, 1},
    {"--tree prog", "--tree", nullptr, 1},
    {"--tree=on"},
    {"--dur main"},
    {"--dur=main"},
    {"--dur"},
    {"-tree"},
    {"-Z"},
    {"-:"},
    {"-"},
};

static void test_only_exact_flag_names_are_parsed(void **) {
    g_autoptr(FlagParser) parser = flag_parser_new();
    flag_parser_add_flag(parser, "-H", true, "-H");
    flag_parser_add_flag(parser, "--during", true, "--during");
    flag_parser_add_flag(parser, "--tree", false, "--tree");
    for (size_t i = 0; i < G_N_ELEMENTS(flag_cases); i++) {
        const FlagCase *flag_case = &flag_cases[i];
        g_auto(GStrv) arguments = g_strsplit(flag_case->command_line, " ", -1);
        char **remaining_arguments = arguments;
        ParsedFlag flag = flag_parser_parse_next_flag(parser, &remaining_arguments);
        if (g_strcmp0(flag.row, flag_case->expected_flag) != 0 ||
            g_strcmp0(flag.value, flag_case->expected_value) != 0 ||
            remaining_arguments - arguments != flag_case->expected_consumed_count ||
            flag.is_value_attached != flag_case->expects_attached_value)
            fail_msg("'%s' is parsed as flag %s, value %s, %td arguments consumed, "
                     "is_value_attached %d; expected %s, %s, %d, %d",
                     flag_case->command_line, (const char *)flag.row ?: "null",
                     flag.value ?: "null", remaining_arguments - arguments, flag.is_value_attached,
                     flag_case->expected_flag ?: "null", flag_case->expected_value ?: "null",
                     flag_case->expected_consumed_count, flag_case->expects_attached_value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_only_exact_flag_names_are_parsed)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
