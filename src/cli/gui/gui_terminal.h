/* The pseudoterminal that receives the output of targets that `gui` launches. Unlike a pipe, it
 * makes their stdio line-buffered, and raises no SIGPIPE if they outlive perfdbg. */
#pragma once

#include "cli/gui/gui_log.h"
#include "cli/message.h"

typedef struct {
    int master_fd;
    int slave_fd;
} GuiTerminal;

/* Opens both ends of `terminal` with FD_CLOEXEC, and makes the master non-blocking. */
bool gui_terminal_open(GuiTerminal *terminal, GError **error);
void gui_terminal_close(GuiTerminal *terminal);

/* Call in the child before exec. Redirects stdout and stderr to `terminal` and stdin to /dev/null,
 * and starts a new session so that Ctrl-C does not reach the target. */
void gui_terminal_redirect_stdio(const GuiTerminal *terminal);

/* Appends the available output to `log`, without blocking. */
void gui_terminal_drain_output(const GuiTerminal *terminal, GuiLog *log);
