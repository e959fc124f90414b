#include "cli/collect/group_signal_monitor.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/procfs.h"
#include "cli/signals.h"

/* A request is a REQUEST_* value, or the number of a signal to dequeue. */
enum { REQUEST_POLL_TARGET = -1, REQUEST_IDLE = 0 };
constexpr int TARGET_POLL_INTERVAL_MS = 100;

struct GroupSignalMonitor {
    pid_t pid;
    int socket_fd;
};

static bool is_process_stopped(pid_t pid) {
    ProcStat stat;
    return procfs_read_thread_stat(pid, &stat) && g_ascii_tolower(stat.state) == 't';
}

static void serve_requests(int socket_fd, pid_t parent_pid, pid_t target_pid) {
    int request = REQUEST_IDLE;
    for (;;) {
        struct pollfd poll_fd = {socket_fd, POLLIN};
        while (request == REQUEST_POLL_TARGET && poll(&poll_fd, 1, TARGET_POLL_INTERVAL_MS) == 0)
            if (!is_process_stopped(target_pid))
                kill(parent_pid, SIGCONT);
        if (recv(socket_fd, &request, sizeof request, 0) != sizeof request)
            return;
        bool was_pending = request > 0 && signals_consume_pending(request);
        send(socket_fd, &was_pending, sizeof was_pending, MSG_NOSIGNAL);
    }
}

GroupSignalMonitor *group_signal_monitor_new(pid_t target_pid) {
    int socket_fds[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, socket_fds) < 0)
        return nullptr;
    pid_t parent_pid = getpid();
    pid_t pid = fork();
    if (pid == 0) {
        /* If the monitor were named perfdbg, a signal sent to every process of that name would be
         * mistaken for a group signal and not be forwarded. */
        prctl(PR_SET_NAME, "signal-monitor");
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        /* Inherited descriptors would keep the user's pipes and the recorder's socket open. */
        dup2(socket_fds[1], STDIN_FILENO);
        closefrom(STDIN_FILENO + 1);
        serve_requests(STDIN_FILENO, parent_pid, target_pid);
        _exit(0);
    }
    close(socket_fds[1]);
    if (pid < 0) {
        close(socket_fds[0]);
        return nullptr;
    }
    return g_memdup2(&(GroupSignalMonitor){pid, socket_fds[0]}, sizeof(GroupSignalMonitor));
}

void group_signal_monitor_free(GroupSignalMonitor *monitor) {
    if (!monitor)
        return;
    kill(monitor->pid, SIGKILL);
    waitpid(monitor->pid, nullptr, 0);
    close(monitor->socket_fd);
    g_free(monitor);
}

/* Returns the monitor's response, or false if there is none. */
static bool send_request(GroupSignalMonitor *monitor, int request) {
    if (!monitor)
        return false;
    /* A SIGSTOP sent to the group also stops the monitor, which then could not respond. */
    if (is_process_stopped(monitor->pid))
        kill(monitor->pid, SIGCONT);
    bool response = false;
    if (send(monitor->socket_fd, &request, sizeof request, MSG_NOSIGNAL) == sizeof request)
        recv(monitor->socket_fd, &response, sizeof response, 0);
    return response;
}

/* Linux signals the newest member of a process group first, so a group signal is pending in the
 * monitor before the caller receives it. */
bool group_signal_monitor_consume_signal(GroupSignalMonitor *monitor, int signal) {
    return send_request(monitor, signal);
}

void group_signal_monitor_stop_caller(GroupSignalMonitor *monitor, int signal) {
    send_request(monitor, REQUEST_POLL_TARGET);
    signals_stop_self(signal);
    send_request(monitor, REQUEST_IDLE);
}
