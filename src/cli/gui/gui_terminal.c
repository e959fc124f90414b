#include "cli/gui/gui_terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

bool gui_terminal_open(GuiTerminal *terminal, GError **error) {
    struct winsize size = {.ws_row = 24, .ws_col = 100};
    if (openpty(&terminal->master_fd, &terminal->slave_fd, nullptr, nullptr, &size) < 0)
        return FAIL(error,
                    "cannot open a pseudoterminal for the target's output: %s; check that /dev/pts "
                    "is mounted",
                    g_strerror(errno));
    fcntl(terminal->master_fd, F_SETFD, FD_CLOEXEC);
    fcntl(terminal->slave_fd, F_SETFD, FD_CLOEXEC);
    fcntl(terminal->master_fd, F_SETFL, O_NONBLOCK);
    return true;
}

void gui_terminal_close(GuiTerminal *terminal) {
    close(terminal->master_fd);
    close(terminal->slave_fd);
}

void gui_terminal_redirect_stdio(const GuiTerminal *terminal) {
    setsid();
    int null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (null_fd >= 0)
        dup2(null_fd, STDIN_FILENO);
    dup2(terminal->slave_fd, STDOUT_FILENO);
    dup2(terminal->slave_fd, STDERR_FILENO);
}

void gui_terminal_drain_output(const GuiTerminal *terminal, GuiLog *log) {
    /* Bounded, so that a target that writes continuously cannot starve the HTTP server. */
    constexpr int MAX_READS = 16;
    char bytes[4096];
    ssize_t length;
    for (int i = 0; i < MAX_READS && (length = read(terminal->master_fd, bytes, sizeof bytes)) > 0;
         i++)
        gui_log_append(log, LOG_TARGET, bytes, (size_t)length);
}
