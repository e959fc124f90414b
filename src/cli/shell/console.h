/* Signal handling for the shell and, in interactive mode, job control of its terminal. */
#pragma once

#include <termios.h>

#include "cli/session/session.h"

typedef struct {
    InheritedState *inherited_state;
    int signal_fd;
    int termination_signal; /* the signal that requested perfdbg to exit, or 0 */
    bool is_interactive;

    pid_t foreground_group; /* the target's group while it is in the foreground, or 0 */
    struct termios shell_termios;
    pid_t last_foreground_group; /* the group that `target_termios` belongs to */
    struct termios target_termios;
} Console;

/* Blocks the signals that the shell handles, and opens `console->signal_fd` for them. */
bool console_open(Console *console, InheritedState *inherited_state, bool is_interactive,
                  GError **error);

/* Returns a front end that writes to stdout and stderr. `console` must outlive it. */
Frontend console_create_frontend(Console *console);

/* Returns the next pending signal, or 0. Sets `termination_signal` if the signal ends the shell. */
int console_read_signal(Console *console);
