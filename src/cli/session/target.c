#include "cli/session/target.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/for_each.h"
#include "base/time.h"
#include "cli/session/events.h"
#include "cli/session/session_experiment.h"

typedef struct {
    Session *session;
    int stdin_fd;  /* -1 if not redirected */
    int stdout_fd; /* -1 if not redirected */
} ChildSetup;

bool target_set_program(Session *session, const char *program_name, GError **error) {
    g_autofree char *resolved_path = g_find_program_in_path(program_name);
    if (!resolved_path && !g_file_test(program_name, G_FILE_TEST_EXISTS))
        return FAIL(error, "cannot find the program '%s'; %s", program_name,
                    g_ascii_isdigit(*program_name)
                        ? "to attach to a process, use -p PID or `attach PID`"
                        : "specify its path, or see `perfdbg --help`");
    /* As in other debuggers, a program in the current directory does not need "./". */
    g_autofree char *path =
        g_strconcat(resolved_path || strchr(program_name, '/') ? "" : "./", program_name, nullptr);
    if (!resolved_path && (access(path, X_OK) < 0 || g_file_test(path, G_FILE_TEST_IS_DIR)))
        return FAIL(error, "'%s' is not an executable file%s", program_name,
                    g_file_test(path, G_FILE_TEST_IS_DIR) ? ", nor an experiment named X.er" : "");
    g_free(session->program_path);
    session->program_path = g_steal_pointer(&path);
    return true;
}

bool target_check_exists(const Session *session, GError **error) {
    return session->target.client || FAIL(error, "there is no process; use `run` or `attach PID`");
}

static bool kill_previous_target(Session *session, GError **error) {
    if (session->target.client && !session->target.is_launched)
        return FAIL(error, "process %d is attached; `detach` first", session->target.pid);
    return !session->target.client || target_kill(session, error);
}

static bool insert_breakpoints(Session *session, GError **error) {
    FOR_EACH_POINTER (const UserBreakpoint, breakpoint, session->breakpoints)
        if (!user_breakpoint_insert(breakpoint, session->target.client,
                                    session->frontend.message_stream, error))
            return false;
    return true;
}

/* Takes ownership of `client`, which is null after a failed launch or attach. Inserts the
 * breakpoints and, if the collector is enabled, opens an experiment. */
static bool initialize_target(Session *session, Client *client, bool is_launched, GError **error) {
    if (!client)
        return false;
    pid_t pid = client_get_main_pid(client);
    session->target =
        (Target){client, pid, pid, .is_launched = is_launched, .is_halted = is_launched};
    session->had_target = true;
    if (insert_breakpoints(session, error) &&
        (!session->is_collector_enabled || session_experiment_open(session, error)))
        return true;
    if (is_launched)
        kill(pid, SIGKILL);
    target_release_client(session);
    return false;
}

static void prepare_child(void *data) {
    const ChildSetup *setup = data;
    const Frontend *frontend = &setup->session->frontend;
    if (frontend->set_foreground_group)
        setpgid(0, 0);
    if (frontend->prepare_target)
        frontend->prepare_target(frontend->data);
    if (setup->stdin_fd >= 0)
        dup2(setup->stdin_fd, STDIN_FILENO);
    if (setup->stdout_fd >= 0)
        dup2(setup->stdout_fd, STDOUT_FILENO);
    inherited_state_restore(setup->session->inherited_state);
}

static bool open_redirection(const char *path, int flags, int *fd, GError **error) {
    if (path && (*fd = open(path, flags | O_CLOEXEC, 0666)) < 0)
        return FAIL(error, "cannot open %s: %s", path, g_strerror(errno));
    return true;
}

static Client *launch_program(Session *session, GError **error) {
    const RunArguments *run_arguments = &session->run_arguments;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, session->program_path);
    if (run_arguments->arguments)
        g_strv_builder_addv(builder, (const char **)run_arguments->arguments);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    ChildSetup setup = {session, -1, -1};
    int output_flags = O_WRONLY | O_CREAT | (run_arguments->appends_stdout ? O_APPEND : O_TRUNC);
    Client *client = nullptr;
    if (open_redirection(run_arguments->stdin_path, O_RDONLY, &setup.stdin_fd, error) &&
        open_redirection(run_arguments->stdout_path, output_flags, &setup.stdout_fd, error))
        client = client_launch_program(
            &(LaunchOptions){arguments, session->inherited_state->environment, prepare_child,
                             &setup, session->frontend.set_foreground_group != nullptr},
            error);
    if (setup.stdin_fd >= 0)
        close(setup.stdin_fd);
    if (setup.stdout_fd >= 0)
        close(setup.stdout_fd);
    return client;
}

static const char *get_recording_hint(const Session *session) {
    return session->is_collector_enabled ? "" : " (not recorded until `collector enable`)";
}

bool target_launch_program(Session *session, bool is_background, GError **error) {
    if (!session->program_path)
        return FAIL(error, "there is no program to run; set one with `debug PROGRAM`");
    if (!kill_previous_target(session, error) ||
        !initialize_target(session, launch_program(session, error), true, error))
        return false;
    g_autofree char *arguments = run_arguments_format(&session->run_arguments);
    session_print_message(session, "running %s%s as process %d%s", session->program_path, arguments,
                          session->target.pid, get_recording_hint(session));
    return target_continue(session, is_background, error);
}

bool target_attach(Session *session, const pid_t *pids, size_t pid_count, bool includes_descendants,
                   GError **error) {
    if (session->target.client)
        return FAIL(error, "process %d is still traced; `detach` or `kill` first",
                    session->target.pid);
    if (!initialize_target(session,
                           client_attach_processes(pids, pid_count, includes_descendants, error),
                           false, error))
        return false;
    session_print_message(session, "attached to process %d, which keeps running%s",
                          session->target.pid, get_recording_hint(session));
    return true;
}

static void move_target_to_foreground(Session *session) {
    Target *target = &session->target;
    if (!session->frontend.set_foreground_group || !target->is_launched || target->has_exited)
        return;
    session->frontend.set_foreground_group(session->frontend.data, target->pid);
    target->is_foreground = true;
}

static void move_shell_to_foreground(Session *session) {
    Target *target = &session->target;
    if (session->frontend.set_foreground_group)
        session->frontend.set_foreground_group(session->frontend.data, 0);
    /* The kernel checks the foreground process group only on entry to read(). A read() that is
     * already blocked would consume the next key typed at the prompt, so restart it. */
    if (target->is_foreground)
        client_restart_syscalls(target->client);
    target->is_foreground = false;
}

bool target_continue(Session *session, bool is_background, GError **error) {
    /* Precedes the resume: otherwise an immediate read() of the terminal would raise SIGTTIN. */
    if (!is_background)
        move_target_to_foreground(session);
    if (!client_continue_target(session->target.client, error)) {
        move_shell_to_foreground(session);
        return false;
    }
    session->target.is_halted = false;
    return is_background || target_wait_until(session, NO_DEADLINE, error);
}

/* Returns the poll() timeout for `deadline_ns`, rounded up. */
static int get_timeout_ms(uint64_t deadline_ns) {
    if (deadline_ns == NO_DEADLINE)
        return -1;
    uint64_t now_ns = time_get_monotonic_ns();
    uint64_t remaining_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
    return (int)MIN((remaining_ns + MILLISECOND - 1) / MILLISECOND, INT_MAX);
}

bool target_wait_once(Session *session, int input_fd, int timeout_ms, GError **error) {
    /* Events are not handled inside a `when` body, so they must not end its wait. */
    int fds[] = {session->is_in_when_body ? -1 : session_get_event_fd(session), input_fd};
    if (session->may_have_queued_events && !session->is_in_when_body)
        timeout_ms = 0;
    if (session->frontend.wait_for_input(session->frontend.data, fds, timeout_ms))
        return true;
    g_set_error(error, CLI_ERROR, CLI_ERROR_INTERRUPTED, "interrupted");
    return false;
}

static bool wait_for_stop(Session *session, uint64_t deadline_ns, GError **error) {
    session->should_end_wait = false;
    while (events_handle_pending(session, error)) {
        int timeout_ms = get_timeout_ms(deadline_ns);
        if (session->should_end_wait || session->is_quitting || !session->target.client ||
            session->target.is_halted || timeout_ms == 0)
            return true;
        if (!target_wait_once(session, -1, timeout_ms, error))
            return false;
    }
    return false;
}

bool target_wait_until(Session *session, uint64_t deadline_ns, GError **error) {
    move_target_to_foreground(session);
    bool has_succeeded = wait_for_stop(session, deadline_ns, error);
    move_shell_to_foreground(session);
    return has_succeeded;
}

void target_release_client(Session *session) {
    client_detach(session->target.client);
    if (session->target.is_launched)
        g_array_append_val(session->detached_children, session->target.pid);
    session->target = (Target){};
    session_experiment_mark_closed(session);
    target_reap_children(session);
}

static void wait_until_finished(Client *client) {
    for (;;) {
        ClientEvent event;
        while (client_pop_event(client, &event))
            if (event.kind == EVENT_FINISHED)
                return;
        poll(&(struct pollfd){client_get_fd(client), POLLIN}, 1, -1);
    }
}

bool target_kill(Session *session, GError **error) {
    /* Close the experiment first, since closing performs the leak scan. */
    g_autoptr(GError) close_error = nullptr;
    if (session->experiment.is_open && !session_experiment_close(session, &close_error))
        session_print_message(session, "%s", close_error->message);
    if (!client_kill_target(session->target.client, error))
        return false;
    wait_until_finished(session->target.client);
    session_print_message(session, "killed process %d", session->target.pid);
    target_release_client(session);
    return true;
}

void target_detach(Session *session) {
    pid_t pid = session->target.pid;
    target_release_client(session);
    session_print_message(session, "detached from process %d", pid);
}

void target_kill_or_detach(Session *session) {
    if (session->target.client && !(session->target.is_launched && target_kill(session, nullptr)))
        target_detach(session);
}

void target_reap_children(Session *session) {
    for (unsigned i = session->detached_children->len; i-- > 0;)
        if (waitpid(g_array_index(session->detached_children, pid_t, i), nullptr, WNOHANG) != 0)
            g_array_remove_index_fast(session->detached_children, i);
}
