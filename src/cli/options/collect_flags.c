#include "cli/options/collect_flags.h"

#include "cli/options/flag_parser.h"

static FlagParser *create_flag_parser(void) {
    FlagParser *parser = flag_parser_new();
    size_t option_count;
    const Option *option_table = options_get_table(&option_count);
    for (const Option *option = option_table; option < option_table + option_count; option++)
        if (option->flag)
            flag_parser_add_flag(parser, option->flag, option->value_kind != VALUE_NONE, option);
    return parser;
}

static bool parse_flag(const FlagParser *parser, char ***arguments, CollectOptions *options,
                       GError **error) {
    ParsedFlag flag = flag_parser_parse_next_flag(parser, arguments);
    const Option *option = flag.row;
    if (!option)
        return FAIL(error, "unknown flag '%s'; `perfdbg collect --help` lists the flags",
                    **arguments);
    return option_set_value(option, option->flag, flag.value, options, error);
}

static bool check_target(const char *program_name, const CollectOptions *options, GError **error) {
    if (program_name && options->pid_count)
        return FAIL(error, "specify either a program ('%s') or -P PID, not both", program_name);
    bool has_interval = options->settings.clock_interval_ns != COLLECTOR_DEFAULTS.clock_interval_ns;
    if (!program_name && !options->pid_count)
        return FAIL(error, "nothing to record: specify a program, or -P PID%s",
                    has_interval ? "; -p sets the clock sampling interval" : "");
    return true;
}

char **collect_flags_parse_arguments(char **arguments, CollectOptions *options, GError **error) {
    g_autoptr(FlagParser) parser = create_flag_parser();
    while (*arguments && **arguments == '-') {
        if (g_str_equal(*arguments, "--")) {
            arguments++;
            break;
        }
        if (!parse_flag(parser, &arguments, options, error))
            return nullptr;
    }
    bool is_valid =
        check_target(*arguments, options, error) && options_check_conflicts(options, error);
    return is_valid ? arguments : nullptr;
}
