/* `perfdbg collect`: records an experiment non-interactively. */
#include <poll.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/time.h"
#include "cli/collect/child.h"
#include "cli/commands/help.h"
#include "cli/options/collect_flags.h"
#include "cli/options/value.h"
#include "cli/recording.h"
#include "cli/signals.h"
#include "cli/subcommands.h"
#include "report/heap/leak_check.h"

enum {
    STATUS_LEAKS_FOUND = 23,
    STATUS_COLLECT_FAILED = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127
};

typedef struct {
    CollectOptions options;
    Suppressions *suppressions;
    int signal_fd;
    Client *client; /* null after the detach */
    bool is_launched;
    Child child;
    int attached_exit_status;
    uint64_t alarm_ns; /* the end time of -t if SIGALRM enforces it instead of the recorder, or 0 */
    char *experiment_path;
} CollectState;

static int convert_wait_status_to_exit_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? STATUS_SIGNAL_BASE + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

static int convert_launch_error_to_exit_status(const GError *error) {
    if (g_error_matches(error, CLIENT_ERROR, CLIENT_ERROR_NOT_FOUND))
        return STATUS_NOT_FOUND;
    if (g_error_matches(error, CLIENT_ERROR, CLIENT_ERROR_CANNOT_EXECUTE))
        return STATUS_CANNOT_EXECUTE;
    return STATUS_COLLECT_FAILED;
}

static void detach_target(CollectState *state) {
    g_clear_pointer(&state->client, client_detach);
}

static bool open_experiment(CollectState *state, GError **error) {
    bool ends_automatically =
        state->is_launched || state->options.settings.end_ns || state->alarm_ns;
    state->experiment_path = recording_open_experiment(state->client, &state->options, error);
    if (state->experiment_path)
        message_print(stderr, "recording process %d into %s%s", client_get_main_pid(state->client),
                      state->experiment_path, ends_automatically ? "" : "; press Ctrl-C to stop");
    return state->experiment_path != nullptr;
}

static bool launch_target(CollectState *state, char **program_arguments,
                          InheritedState *inherited_state, GError **error) {
    state->is_launched = true;
    state->signal_fd = signals_open_fd(child_signals, error);
    if (state->signal_fd < 0)
        return false;
    state->client =
        client_launch_program(&(LaunchOptions){program_arguments, inherited_state->environment,
                                               inherited_state_restore, inherited_state},
                              error);
    if (!state->client)
        return false;
    pid_t pid = client_get_main_pid(state->client);
    if (open_experiment(state, error)) {
        child_start_monitoring(&state->child, pid);
        if (client_continue_target(state->client, error))
            return true;
        group_signal_monitor_free(state->child.signal_monitor);
    }
    kill(pid, SIGKILL);
    detach_target(state);
    waitpid(pid, nullptr, 0);
    return false;
}

static void schedule_alarm(uint64_t delay_ns) {
    uint64_t delay_us = (delay_ns + MICROSECOND - 1) / MICROSECOND;
    struct timeval delay = {(time_t)(delay_us / G_USEC_PER_SEC),
                            (suseconds_t)(delay_us % G_USEC_PER_SEC)};
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = delay}, nullptr);
}

static bool attach_target(CollectState *state, GError **error) {
    CollectOptions *options = &state->options;
    /* When `end_ns` expires, the recorder detaches from an attached process without a leak scan, so
     * with --fail-on-leak a SIGALRM ends the recording instead. */
    if (options->should_fail_on_leak) {
        state->alarm_ns = options->settings.end_ns;
        options->settings.end_ns = 0;
    }
    state->signal_fd =
        signals_open_fd((int[]){SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, 0}, error);
    if (state->signal_fd < 0)
        return false;
    state->client = client_attach_processes(options->pids, options->pid_count,
                                            options->includes_descendants, error);
    if (state->client && !open_experiment(state, error))
        detach_target(state);
    if (state->client && state->alarm_ns)
        schedule_alarm(state->alarm_ns);
    return state->client != nullptr;
}

static void handle_event(CollectState *state, const ClientEvent *event) {
    switch (event->kind) {
    case EVENT_MESSAGE:
        message_print(stderr, "%s", event->text);
        break;
    case EVENT_CLOSED:
        /* `event->value` is not 0 if tracing ended. `event->text` is then empty, and EVENT_EXITED
         * follows. */
        if (!event->value) {
            message_print(stderr, "%s", event->text);
            detach_target(state);
        }
        break;
    case EVENT_EXITED:
        state->attached_exit_status = convert_wait_status_to_exit_status(event->value);
        break;
    case EVENT_DESCENDANTS_REMAIN:
        message_print(stderr, "the program has exited; recording its %d %s until exit or Ctrl-C",
                      event->value, event->value == 1 ? "descendant" : "descendants");
        break;
    case EVENT_FINISHED:
        if (event->value) {
            message_print(
                stderr, "the recorder terminated unexpectedly; %s contains the data written so far",
                state->experiment_path);
            state->attached_exit_status = STATUS_COLLECT_FAILED;
        }
        detach_target(state);
        break;
    case EVENT_INTERRUPT:
    case EVENT_JOB_STOP: /* handled through waitpid(), which also reports stops after a detach */
    case EVENT_BREAKPOINT:
        break;
    }
}

static void end_recording(CollectState *state) {
    g_autoptr(GError) error = nullptr;
    if (state->client && state->options.should_fail_on_leak &&
        !client_scan_heap(state->client, &error))
        message_print(stderr, "%s", error->message);
    detach_target(state);
}

static void handle_signal(CollectState *state, const struct signalfd_siginfo *info) {
    int signal = (int)info->ssi_signo;
    if (state->child.pid)
        child_handle_signal(&state->child, info);
    else if (signal == SIGTSTP)
        signals_stop_self(signal);
    else if (signal == SIGINT || signal == SIGTERM || signal == SIGQUIT ||
             (signal == SIGALRM && state->alarm_ns) ||
             (signal == SIGHUP && !signals_is_ignored(SIGHUP)))
        end_recording(state);
}

static void run_event_loop(CollectState *state) {
    for (;;) {
        ClientEvent event;
        struct signalfd_siginfo info;
        while (signals_read_next(state->signal_fd, &info))
            handle_signal(state, &info);
        while (state->client && client_pop_event(state->client, &event))
            handle_event(state, &event);
        if (!state->client && !state->child.pid)
            return;
        struct pollfd poll_fds[] = {{state->signal_fd, POLLIN},
                                    {state->client ? client_get_fd(state->client) : -1, POLLIN}};
        poll(poll_fds, G_N_ELEMENTS(poll_fds), -1);
    }
}

static int check_leaks(const CollectState *state, int target_status) {
    g_autoptr(Analyzer) analyzer = analyzer_new();
    g_autoptr(GError) error = nullptr;
    LeakCheckResult check_result = LEAKS_UNCHECKED;
    if (analyzer_load_experiment(analyzer, state->experiment_path, LOAD_REPLACE, &error))
        check_result = leak_check_report_leaks(analyzer, state->suppressions, stderr, &error);
    switch (check_result) {
    case LEAKS_NONE:
        return target_status;
    case LEAKS_FOUND:
        return STATUS_LEAKS_FOUND;
    case LEAKS_UNCHECKED:
        break;
    }
    message_print(stderr, "--fail-on-leak: %s", error->message);
    return STATUS_COLLECT_FAILED;
}

static bool start_recording(CollectState *state, char **program_arguments,
                            InheritedState *inherited_state, GError **error) {
    if (*state->options.suppressions_path) {
        state->suppressions = suppressions_read(state->options.suppressions_path, error);
        if (!state->suppressions)
            return false;
    }
    return *program_arguments ? launch_target(state, program_arguments, inherited_state, error)
                              : attach_target(state, error);
}

/* Returns the suffix for the error message when `program_name` failed to launch with `exit_status`.
 */
static const char *get_launch_hint(const char *program_name, int exit_status) {
    bool is_file = g_file_test(program_name, G_FILE_TEST_IS_REGULAR);
    if (exit_status == STATUS_COLLECT_FAILED)
        return "";
    bool is_executable = access(program_name, X_OK) == 0;
    if (is_file && exit_status == STATUS_NOT_FOUND && !strchr(program_name, '/'))
        return is_executable ? "; prefix a program in the current directory with ./"
                             : "; prefix a program in the current directory with ./, and a script "
                               "with its interpreter";
    if (is_file && !is_executable)
        return "; it is not executable, so compile it or prefix it with its interpreter";
    if (is_file || exit_status != STATUS_NOT_FOUND)
        return "";
    if (strchr(program_name, '='))
        return "; set environment variables before `perfdbg`, or with `env`";
    return strchr(program_name, ' ') ? "; pass its arguments outside the quotes" : "";
}

int collect_main(char **arguments, InheritedState *inherited_state) {
    CollectState state = {.options = OPTIONS_DEFAULTS};
    g_autoptr(GError) error = nullptr;
    char **program_arguments = collect_flags_parse_arguments(arguments, &state.options, &error);
    /* A --help after the program name is an argument of the program. */
    if (!program_arguments && (!*arguments || help_is_requested(arguments))) {
        help_print_collect_usage(stdout);
        return 0;
    }
    int exit_status;
    if (program_arguments && start_recording(&state, program_arguments, inherited_state, &error)) {
        run_event_loop(&state);
        exit_status = state.is_launched
                          ? convert_wait_status_to_exit_status(state.child.wait_status)
                          : state.attached_exit_status;
        if (state.options.should_fail_on_leak)
            exit_status = check_leaks(&state, exit_status);
    } else {
        exit_status =
            state.is_launched ? convert_launch_error_to_exit_status(error) : STATUS_COLLECT_FAILED;
        message_print(stderr, "%s%s", error->message,
                      program_arguments && *program_arguments
                          ? get_launch_hint(*program_arguments, exit_status)
                          : "");
    }
    g_clear_pointer(&state.suppressions, suppressions_free);
    g_free(state.experiment_path);
    return exit_status;
}
