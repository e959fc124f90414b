/* The command line of `perfdbg collect`. */
#pragma once

#include "cli/options/options.h"

/* Parses the leading flags of the null-terminated `arguments` into `options`. Returns the remaining
 * arguments, which are the program and its arguments, or empty with -P. Returns null on failure. */
char **collect_flags_parse_arguments(char **arguments, CollectOptions *options, GError **error);
