/* The subcommands of `collector`: its actions, and the options that have a command name. */
#pragma once

#include "cli/session/session.h"

typedef struct {
    const char *name; /* one or two words */
    ValueKind value_kind;
    const char *usage;
    const char *summary;
    bool (*action)(Session *session, const char *text, GError **error); /* null for a setting */
    const Option *option;                                               /* null for an action */
} CollectorCommand;

/* Returns a new array of every CollectorCommand, in the order of the help text. */
GArray *collector_commands_list_all(void);

/* Finds the command named by the leading `words`, each of which may be a unique prefix. Returns the
 * number of words in the name, or 0 on failure. */
unsigned collector_command_find(char *const *words, CollectorCommand *command, GError **error);

/* Returns a new null-terminated array of the first words of all command names if `first_word` is
 * null, and otherwise of the second words that can follow `first_word`. */
GPtrArray *collector_commands_list_next_words(const char *first_word);
