/* The entry points of the subcommands. Each takes the null-terminated arguments that follow the
 * subcommand's name, and returns the exit status. */
#pragma once

#include "cli/inherited_state.h"

enum { STATUS_FAILED = 1, STATUS_USAGE = 2 };

int collect_main(char **arguments, InheritedState *inherited_state);
int gui_main(char **arguments, InheritedState *inherited_state);
int print_main(char **arguments);
int shell_main(char **arguments, InheritedState *inherited_state);
