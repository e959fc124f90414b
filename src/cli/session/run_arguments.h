/* The arguments of `run`: the program's arguments, the redirections <in, >out and >>out, and a
 * trailing &. */
#pragma once

#include "cli/syntax.h"

typedef struct {
    char **arguments;  /* excludes the program name; may be null */
    char *stdin_path;  /* null if stdin is not redirected */
    char *stdout_path; /* null if stdout is not redirected */
    bool appends_stdout;
} RunArguments;

/* Parses the words of `statement` after the command name. `run_arguments` must be cleared, and is
 * left cleared on failure. Sets `is_background` to whether there is a trailing &. */
bool run_arguments_parse(const Statement *statement, RunArguments *run_arguments,
                         bool *is_background, GError **error);
void run_arguments_clear(RunArguments *run_arguments);

/* Returns true if there are neither arguments nor redirections. */
bool run_arguments_is_empty(const RunArguments *run_arguments);

/* Returns the arguments and redirections in shell syntax, each preceded by a space. Free the result
 * with g_free(). */
char *run_arguments_format(const RunArguments *run_arguments);
