#include "cli/signals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

int signals_open_fd(const int *signals, GError **error) {
    sigset_t signal_set;
    sigemptyset(&signal_set);
    for (; *signals; signals++)
        sigaddset(&signal_set, *signals);
    int signal_fd = signalfd(-1, &signal_set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signal_fd < 0) {
        (void)FAIL(error, "cannot create a signalfd: %s", g_strerror(errno));
        return -1;
    }
    sigaddset(&signal_set, SIGPIPE);
    sigaddset(&signal_set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &signal_set, nullptr);
    return signal_fd;
}

bool signals_read_next(int signal_fd, struct signalfd_siginfo *info) {
    return read(signal_fd, info, sizeof *info) == sizeof *info;
}

bool signals_is_ignored(int signal) {
    struct sigaction action;
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool signals_consume_pending(int signal) {
    sigset_t signal_set;
    sigemptyset(&signal_set);
    sigaddset(&signal_set, signal);
    return sigtimedwait(&signal_set, nullptr, &(struct timespec){}) == signal;
}

bool signals_set_blocked(int signal, bool is_blocked) {
    sigset_t signal_set;
    sigset_t previous_mask;
    sigemptyset(&signal_set);
    sigaddset(&signal_set, signal);
    sigprocmask(is_blocked ? SIG_BLOCK : SIG_UNBLOCK, &signal_set, &previous_mask);
    return sigismember(&previous_mask, signal);
}

void signals_stop_self(int signal) {
    raise(signal);
    signals_set_blocked(signal, signals_set_blocked(signal, false));
}
