#include "cli/options/flag_parser.h"

#include <getopt.h>
#include <string.h>

#include "base/for_each.h"

/* The `getopt_code` of a one-letter flag is its letter, so those of long flags start above
 * UCHAR_MAX. */
constexpr int FIRST_LONG_FLAG_CODE = UCHAR_MAX + 1;

typedef struct {
    int getopt_code; /* returned by getopt_long() */
    const char *name;
    const void *row;
} Flag;

struct FlagParser {
    GString *short_options;
    GArray *long_options; /* struct option, zero-terminated */
    GArray *flags;
};

static bool is_long_flag(const char *name) {
    return g_str_has_prefix(name, "--");
}

FlagParser *flag_parser_new(void) {
    FlagParser *parser = g_new(FlagParser, 1);
    /* '+' disables the reordering of arguments, and ':' the error messages of getopt_long(). */
    *parser = (FlagParser){g_string_new("+:"), g_array_new(true, true, sizeof(struct option)),
                           g_array_new(false, false, sizeof(Flag))};
    return parser;
}

void flag_parser_free(FlagParser *parser) {
    g_string_free(parser->short_options, true);
    g_array_unref(parser->long_options);
    g_array_unref(parser->flags);
    g_free(parser);
}

void flag_parser_add_flag(FlagParser *parser, const char *name, bool takes_value, const void *row) {
    Flag flag = {(unsigned char)name[1], name, row};
    if (is_long_flag(name)) {
        flag.getopt_code = FIRST_LONG_FLAG_CODE + (int)parser->flags->len;
        struct option option = {name + 2, takes_value ? required_argument : no_argument, nullptr,
                                flag.getopt_code};
        g_array_append_val(parser->long_options, option);
    } else {
        g_assert(takes_value);
        g_string_append_printf(parser->short_options, "%c:", flag.getopt_code);
    }
    g_array_append_val(parser->flags, flag);
}

static const Flag *find_flag(const FlagParser *parser, int getopt_code) {
    FOR_EACH (const Flag, flag, parser->flags)
        if (flag->getopt_code == getopt_code)
            return flag;
    return nullptr;
}

ParsedFlag flag_parser_parse_next_flag(const FlagParser *parser, char ***arguments) {
    char *argument = (*arguments)[0];
    char *argv[] = {(char *)"perfdbg", argument, (*arguments)[1], nullptr};
    optind = 0; /* resets the state of getopt_long() */
    int getopt_code = getopt_long(argv[2] ? 3 : 2, argv, parser->short_options->str,
                                  (const void *)parser->long_options->data, nullptr);
    bool is_value_missing = getopt_code == ':';
    const Flag *flag = find_flag(parser, is_value_missing ? optopt : getopt_code);
    /* getopt_long() accepts abbreviations, which a new flag could make ambiguous. */
    if (!flag || !g_str_has_prefix(argument, flag->name))
        return (ParsedFlag){};
    *arguments += optind - 1;
    return (ParsedFlag){flag->row, is_value_missing ? nullptr : optarg,
                        strlen(argument) > strlen(flag->name)};
}
