#include "tracer/control/wait.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static WaitStatus classify_status(const siginfo_t *info) {
    WaitStatus status = {
        .tid = info->si_pid, .kind = WAIT_TERMINATED, .value = info->si_status & 0xff};
    if (info->si_code == CLD_EXITED)
        status.value = W_EXITCODE(info->si_status, 0);
    if (info->si_code != CLD_TRAPPED)
        return status;
    switch (info->si_status >> 8) {
    case 0:
        status.kind = status.value == (SIGTRAP | 0x80) ? WAIT_SYSCALL_STOP : WAIT_SIGNAL_STOP;
        return status;
    case PTRACE_EVENT_STOP:
        status.kind = status.value == SIGTRAP ? WAIT_EVENT_STOP : WAIT_GROUP_STOP;
        return status;
    case PTRACE_EVENT_EXEC:
        status.kind = WAIT_EXEC_STOP;
        break;
    case PTRACE_EVENT_EXIT:
        status.kind = WAIT_EXIT_STOP;
        break;
    default:
        status.kind = WAIT_CLONE_STOP;
    }
    return status;
}

static bool poll_status(idtype_t id_type, pid_t tid, int flags, siginfo_t *info) {
    info->si_pid = 0;
    return waitid(id_type, (id_t)tid, info, flags | WEXITED | __WALL | WNOHANG) == 0 &&
           info->si_pid;
}

bool wait_poll_any_thread(WaitStatus *status) {
    return wait_poll_thread(0, status);
}

bool wait_poll_thread(pid_t tid, WaitStatus *status) {
    siginfo_t info;
    while (poll_status(tid ? P_PID : P_ALL, tid, WNOWAIT, &info)) {
        *status = classify_status(&info);
        if (status->kind == WAIT_SIGNAL_STOP)
            return true;
        /* A SIGKILL can change the status after the WNOWAIT call, so classify the consumed one. */
        if (!poll_status(P_PID, info.si_pid, 0, &info))
            continue;
        *status = classify_status(&info);
        if (status->kind == WAIT_CLONE_STOP || status->kind == WAIT_EXEC_STOP ||
            status->kind == WAIT_EXIT_STOP) {
            unsigned long event_message = 0;
            ptrace(PTRACE_GETEVENTMSG, status->tid, 0, &event_message);
            status->value = (int)event_message;
        }
        return true;
    }
    return false;
}

void wait_consume_stop(pid_t tid) {
    siginfo_t info;
    /* WEXITED is omitted so that a termination remains for wait_poll_any_thread(). */
    waitid(P_PID, (id_t)tid, &info, WSTOPPED | __WALL | WNOHANG);
}

int wait_open_signalfd(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    signal(SIGCHLD, SIG_DFL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

void wait_for_sigchld(int signal_fd, uint64_t timeout_ns) {
    struct timespec timeout = time_convert_to_timespec(timeout_ns);
    struct signalfd_siginfo info;
    if (timeout_ns == 0 || ppoll(&(struct pollfd){signal_fd, POLLIN, 0}, 1, &timeout, nullptr) > 0)
        (void)!read(signal_fd, &info, sizeof info);
}

void wait_for_child(pid_t child_pid) {
    while (waitpid(child_pid, nullptr, 0) < 0 && errno == EINTR)
        continue;
}
