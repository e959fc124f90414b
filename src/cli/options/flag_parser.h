/* getopt_long() for a table of flags. It parses one flag per call, so that the caller decides which
 * arguments are flags and where they end. */
#pragma once

#include <glib.h>

typedef struct FlagParser FlagParser;

typedef struct {
    const void *row;        /* as passed to flag_parser_add_flag(); null for an unknown flag */
    const char *value;      /* null if the flag takes no value, or if the value is missing */
    bool is_value_attached; /* as in -Hon and --during=main */
} ParsedFlag;

FlagParser *flag_parser_new(void);
void flag_parser_free(FlagParser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FlagParser, flag_parser_free)

/* Adds the flag `name`, which includes its dashes and must outlive `parser`. Precondition: a
 * one-letter flag takes a value, since flags cannot be combined in one argument. */
void flag_parser_add_flag(FlagParser *parser, const char *name, bool takes_value, const void *row);

/* Parses the flag at `*arguments`, a null-terminated array that is not empty. If the flag is known,
 * advances `*arguments` past it and its value. An abbreviated long flag is unknown. */
ParsedFlag flag_parser_parse_next_flag(const FlagParser *parser, char ***arguments);
