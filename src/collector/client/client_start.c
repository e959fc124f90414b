/* Creates a client, by launching a program or by attaching to processes. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collector/client/protocol.h"
#include "tracer/control/wait.h"

/* Runs in the child. Writes a byte to `sync_fd` when it can be seized, and waits for a byte in
 * reply before the exec. If the exec fails, writes its errno to `sync_fd`. */
[[noreturn]] static void exec_target(const LaunchOptions *options, pid_t recorder_pid,
                                     int sync_fd) {
    /* With ptrace_scope 1, Yama permits only an ancestor or the declared ptracer to attach. */
    prctl(PR_SET_PTRACER, recorder_pid);
    char sync_byte = 0;
    if (TEMP_FAILURE_RETRY(write(sync_fd, &sync_byte, 1)) == 1 &&
        TEMP_FAILURE_RETRY(read(sync_fd, &sync_byte, 1)) == 1) {
        options->prepare_child(options->data);
        execvpe(options->arguments[0], options->arguments, options->environment);
        (void)!write(sync_fd, &errno, sizeof errno);
    }
    _exit(EXIT_FAILURE);
}

static bool set_exec_error(const char *program, int exec_errno, GError **error) {
    g_autofree char *program_path = g_find_program_in_path(program);
    if (exec_errno == ENOENT && !program_path)
        g_set_error(error, CLIENT_ERROR, CLIENT_ERROR_NOT_FOUND, "cannot find the program '%s'",
                    program);
    else
        g_set_error(error, CLIENT_ERROR, CLIENT_ERROR_CANNOT_EXECUTE, "cannot run '%s': %s",
                    program,
                    exec_errno == ENOENT ? "its interpreter is missing (execve returned ENOENT)"
                                         : g_strerror(exec_errno));
    return false;
}

/* The parent's side of exec_target(). A successful exec closes the child's end of `sync_fd`. */
static bool seize_and_await_exec(Client *client, const LaunchOptions *options, pid_t child_pid,
                                 int sync_fd, GError **error) {
    char sync_byte = 0;
    int exec_errno = 0;
    (void)!TEMP_FAILURE_RETRY(read(sync_fd, &sync_byte, 1));
    if (!client_send_request(client, CLIENT_REQUEST_SEIZE, child_pid, error))
        return false;
    send(sync_fd, &sync_byte, 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(sync_fd, &exec_errno, sizeof exec_errno)) == sizeof exec_errno)
        return set_exec_error(options->arguments[0], exec_errno, error);
    return client_send_request(client, CLIENT_REQUEST_AWAIT_EXEC, 0, error);
}

Client *client_launch_program(const LaunchOptions *options, GError **error) {
    Client *client = client_new(options->catches_interrupt, error);
    if (!client)
        return nullptr;
    int sync_fds[2] = {-1, -1};
    pid_t child_pid =
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sync_fds) == 0 ? fork() : -1;
    if (child_pid == 0) {
        close(sync_fds[0]);
        exec_target(options, client_get_recorder_pid(client), sync_fds[1]);
    }
    if (child_pid < 0)
        g_set_error(error, CLIENT_ERROR, CLIENT_ERROR_FAILED,
                    "cannot create a process for '%s': %s", options->arguments[0],
                    g_strerror(errno));
    close(sync_fds[1]);
    bool is_started =
        child_pid > 0 && seize_and_await_exec(client, options, child_pid, sync_fds[0], error);
    close(sync_fds[0]);
    if (is_started)
        return client;
    if (child_pid > 0)
        kill(child_pid, SIGKILL);
    client_detach(client);
    if (child_pid > 0)
        wait_for_child(child_pid);
    return nullptr;
}

Client *client_attach_processes(const pid_t *pids, size_t pid_count, bool includes_descendants,
                                GError **error) {
    Client *client = client_new(false, error);
    bool is_attached = client != nullptr;
    for (size_t i = 0; is_attached && i < pid_count; i++)
        is_attached = client_send_request(client, CLIENT_REQUEST_ATTACH, pids[i], error);
    if (is_attached && (!includes_descendants ||
                        client_send_request(client, CLIENT_REQUEST_ATTACH_DESCENDANTS, 0, error)))
        return client;
    if (client)
        client_detach(client);
    return nullptr;
}
