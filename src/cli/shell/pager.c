#include "cli/shell/pager.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/signals.h"

constexpr int STATUS_COMMAND_NOT_FOUND = 127;

static bool text_fits_in_terminal(const char *text, size_t length) {
    struct winsize window_size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window_size) < 0 || window_size.ws_row == 0)
        return true;
    unsigned line_count = 0;
    for (size_t i = 0; i < length && line_count < window_size.ws_row; i++)
        line_count += text[i] == '\n';
    return line_count < window_size.ws_row;
}

static const char *get_pager_command(char **environment) {
    const char *configured_pager = g_environ_getenv(environment, "PAGER");
    g_autofree char *less_path = g_find_program_in_path("less");
    return configured_pager ? configured_pager : less_path ? "less" : "more";
}

/* `text_fd` is a file rather than a pipe, so that waitpid() is the only call that blocks on the
 * pager. Returns false if the pager could not be started. */
static bool execute_pager(const char *command, int text_fd, InheritedState *inherited_state) {
    /* In $LESS, R outputs color escape sequences unchanged, and X prevents clearing the screen on
     * exit. */
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(inherited_state->environment), "LESS", "FRX", false);
    const char *arguments[] = {"/bin/sh", "-c", command, nullptr};
    GPid pid;
    if (!g_spawn_async_with_fds(nullptr, (char **)arguments, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                inherited_state_restore, inherited_state, &pid, text_fd, -1, -1,
                                nullptr))
        return false;
    /* Ctrl-Z must stop perfdbg together with the pager. The SIGINT of a Ctrl-C in the pager is
     * discarded. */
    bool was_blocked = signals_set_blocked(SIGTSTP, false);
    int wait_status = 0;
    waitpid(pid, &wait_status, 0);
    signals_set_blocked(SIGTSTP, was_blocked);
    signals_consume_pending(SIGINT);
    return !WIFEXITED(wait_status) || WEXITSTATUS(wait_status) != STATUS_COMMAND_NOT_FOUND;
}

static bool try_page_text(const char *text, size_t length, InheritedState *inherited_state) {
    const char *command = get_pager_command(inherited_state->environment);
    int text_fd = *command ? memfd_create("report", MFD_CLOEXEC) : -1;
    if (text_fd < 0)
        return false;
    bool is_paged = pwrite(text_fd, text, length, 0) == (ssize_t)length &&
                    execute_pager(command, text_fd, inherited_state);
    close(text_fd);
    return is_paged;
}

void pager_show_text(const char *text, size_t length, InheritedState *inherited_state) {
    if (text_fits_in_terminal(text, length) || !try_page_text(text, length, inherited_state))
        fwrite(text, 1, length, stdout);
    fflush(stdout);
}
