#include "cli/collect/child.h"

#include <signal.h>
#include <sys/wait.h>

const int child_signals[] = {SIGCHLD, SIGINT,   SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1, SIGUSR2,
                             SIGALRM, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, 0};

void child_start_monitoring(Child *child, pid_t pid) {
    *child = (Child){.pid = pid, .signal_monitor = group_signal_monitor_new(pid)};
}

/* Updates `child` from waitpid(). Returns whether the child has stopped since the last call. */
static bool poll_wait_status(Child *child) {
    bool has_stopped = false;
    int status;
    while (child->pid && waitpid(child->pid, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0) {
        has_stopped = WIFSTOPPED(status);
        child->stop_signal = has_stopped ? WSTOPSIG(status) : 0;
        if (WIFEXITED(status) || WIFSIGNALED(status)) {
            group_signal_monitor_free(child->signal_monitor);
            *child = (Child){.wait_status = status};
        }
    }
    return has_stopped;
}

static bool should_forward_signal(Child *child, const struct signalfd_siginfo *info) {
    int signal = (int)info->ssi_signo;
    if (signal == SIGCHLD)
        return false;
    if (signal == SIGCONT)
        return child->stop_signal != 0;
    if (group_signal_monitor_consume_signal(child->signal_monitor, signal))
        return false;
    /* A signal that the target sent to its parent is not forwarded back to it. */
    return (pid_t)info->ssi_pid != child->pid;
}

void child_handle_signal(Child *child, const struct signalfd_siginfo *info) {
    bool has_stopped = poll_wait_status(child);
    if (child->pid && should_forward_signal(child, info))
        kill(child->pid, (int)info->ssi_signo);
    if (has_stopped && info->ssi_signo != SIGCONT)
        group_signal_monitor_stop_caller(child->signal_monitor, child->stop_signal);
}
