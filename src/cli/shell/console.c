#include "cli/shell/console.h"

#include <poll.h>
#include <unistd.h>

#include "cli/shell/pager.h"
#include "cli/signals.h"

bool console_open(Console *console, InheritedState *inherited_state, bool is_interactive,
                  GError **error) {
    static const int interactive_signals[] = {SIGINT,  SIGTERM,  SIGHUP,  SIGCHLD,
                                              SIGQUIT, SIGWINCH, SIGTSTP, 0};
    static const int batch_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD, 0};
    *console =
        (Console){inherited_state,
                  signals_open_fd(is_interactive ? interactive_signals : batch_signals, error),
                  .is_interactive = is_interactive};
    return console->signal_fd >= 0;
}

int console_read_signal(Console *console) {
    struct signalfd_siginfo info;
    if (!signals_read_next(console->signal_fd, &info))
        return 0;
    int signal = (int)info.ssi_signo;
    if (signal == SIGTERM || (signal == SIGHUP && !signals_is_ignored(SIGHUP)) ||
        (signal == SIGINT && !console->is_interactive))
        console->termination_signal = signal;
    return signal;
}

static bool wait_for_input(void *data, const int fds[2], int timeout_ms) {
    Console *console = data;
    struct pollfd poll_fds[] = {{console->signal_fd, POLLIN}, {fds[0], POLLIN}, {fds[1], POLLIN}};
    poll(poll_fds, G_N_ELEMENTS(poll_fds), console->termination_signal ? 0 : timeout_ms);
    bool is_interrupted = false;
    for (int signal; (signal = console_read_signal(console));) {
        is_interrupted |= signal == SIGINT;
        if (signal == SIGTSTP)
            signals_stop_self(signal);
    }
    return !is_interrupted && !console->termination_signal;
}

/* Saves and restores the terminal attributes, since a target such as an editor sets its own. */
static void set_foreground_group(void *data, pid_t process_group) {
    Console *console = data;
    if (process_group == console->foreground_group)
        return;
    console->foreground_group = process_group;
    if (process_group) {
        tcgetattr(STDIN_FILENO, &console->shell_termios);
        if (process_group == console->last_foreground_group)
            tcsetattr(STDIN_FILENO, TCSADRAIN, &console->target_termios);
        console->last_foreground_group = process_group;
        /* In a background process group, both write() to the terminal and tcsetpgrp() can raise
         * SIGTTOU. */
        signals_set_blocked(SIGTTOU, true);
        tcsetpgrp(STDIN_FILENO, process_group);
    } else {
        tcsetpgrp(STDIN_FILENO, getpgrp());
        tcgetattr(STDIN_FILENO, &console->target_termios);
        tcsetattr(STDIN_FILENO, TCSADRAIN, &console->shell_termios);
        signals_set_blocked(SIGTTOU, false);
    }
}

static void page_output(void *data, const char *text, size_t length) {
    pager_show_text(text, length, ((Console *)data)->inherited_state);
}

Frontend console_create_frontend(Console *console) {
    bool has_terminal = console->is_interactive && tcgetpgrp(STDIN_FILENO) >= 0;
    return (Frontend){stdout,
                      stderr,
                      console,
                      wait_for_input,
                      has_terminal ? set_foreground_group : nullptr,
                      console->is_interactive && isatty(STDOUT_FILENO) ? page_output : nullptr};
}
