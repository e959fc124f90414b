/* The recorder process: its setup, its main loop and its exit. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "arch/x86_64/syscall_numbers.h"
#include "collector/hooks/install.h"
#include "collector/recorder/event_loop.h"
#include "collector/recorder/open_close.h"
#include "collector/recorder/requests.h"
#include "collector/recorder/user_breakpoints.h"
#include "tracer/control/suspend.h"
#include "tracer/patch/breakpoint.h"

/* Closes the recording without a request from the client. `reason` is "" if tracing has ended. */
static void close_recording_and_notify(Recorder *recorder, const char *reason) {
    /* `reason` can be the recording's `end_reason`, which the close frees. */
    g_autofree char *reason_copy = g_strdup(reason);
    g_autoptr(GError) error = nullptr;
    /* A write error that is already the reason is not reported twice. */
    if (!recorder_close_recording(recorder, &error) &&
        !g_str_has_prefix(reason_copy, error->message))
        send_queue_push_message(&recorder->send_queue, "%s", error->message);
    send_queue_push_event(&recorder->send_queue, EVENT_CLOSED, *reason_copy == '\0', 0,
                          reason_copy);
}

static void check_end_conditions(Recorder *recorder) {
    const Tracer *tracer = recorder->tracer;
    bool has_tracing_ended =
        recorder->main_pid && !tracer->processes->len && !tracer->events.length;
    if (recorder->recording && (has_tracing_ended || recorder->recording->end_reason))
        close_recording_and_notify(recorder,
                                   has_tracing_ended ? "" : recorder->recording->end_reason);
    if (has_tracing_ended && !recorder->is_finished)
        send_queue_push_event(&recorder->send_queue, EVENT_FINISHED, 0, 0, "");
    recorder->is_finished = has_tracing_ended;
}

static Process *find_patched_process(const Tracer *tracer) {
    FOR_EACH_POINTER (Process, process, tracer->processes) {
        if (breakpoint_is_any_inserted(process->space, false))
            return process;
    }
    return nullptr;
}

/* Removes all patches and exits. The kernel detaches the tracees when the tracer exits, which needs
 * no further ptrace-stop. */
[[noreturn]] static void detach_and_exit(Recorder *recorder) {
    if (recorder->recording)
        close_recording_and_notify(recorder, "");
    recorder->is_detaching = true;
    /* The search restarts in each iteration, because a process can fork concurrently, and the child
     * inherits its patches. */
    for (Process *process; (process = find_patched_process(recorder->tracer));) {
        process_ref(process);
        suspend_address_space(process, SUSPEND_IF_RESTARTABLE);
        breakpoint_remove_all(process);
        suspend_resume_address_space(process);
        process_unref(process);
    }
    if (recorder->should_exit && !recorder->is_finished) {
        send_queue_push_message(
            &recorder->send_queue,
            "the recorder received a termination signal; process %d continues untraced",
            recorder->main_pid);
        send_queue_push_event(&recorder->send_queue, EVENT_FINISHED, 0, 0, "");
    }
    tracer_detach_and_exit(recorder->tracer);
}

/* Starts a new session, so that the recorder does not receive terminal signals, and closes all file
 * descriptors inherited from the client except `socket_fd`. Returns the new number of `socket_fd`.
 */
static int daemonize_recorder(int socket_fd) {
    constexpr int SOCKET_FD = 3;
    setsid();
    prctl(PR_SET_NAME, "perfdbg-record");
    dup2(socket_fd, SOCKET_FD);
    closefrom(SOCKET_FD + 1);
    int null_fd = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < SOCKET_FD; fd++)
        dup2(null_fd, fd);
    struct rlimit fd_limit;
    if (getrlimit(RLIMIT_NOFILE, &fd_limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){fd_limit.rlim_max, fd_limit.rlim_max});
    return SOCKET_FD;
}

/* Since Linux 6.12, a waking task with a short timeslice preempts the task on its CPU. With the
 * default timeslice, a clock tick on a shared CPU would be delayed until each short burst of the
 * target had ended, and would never sample one. */
static void request_short_timeslice(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {};
    if (syscall(SYSCALL_SCHED_GETATTR, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = 100 * MICROSECOND;
    syscall(SYSCALL_SCHED_SETATTR, 0, &attributes, 0);
}

static int open_termination_signalfd(void) {
    static const int termination_signals[] = {SIGTERM, SIGHUP, SIGINT, SIGQUIT};
    sigset_t signal_set;
    sigemptyset(&signal_set);
    for (size_t i = 0; i < G_N_ELEMENTS(termination_signals); i++)
        sigaddset(&signal_set, termination_signals[i]);
    return signalfd(-1, &signal_set, SFD_CLOEXEC | SFD_NONBLOCK);
}

void recorder_main(int socket_fd, bool catches_interrupt) {
    Recorder recorder = {.send_queue.socket_fd = daemonize_recorder(socket_fd)};
    request_short_timeslice();
    recorder.tracer = tracer_new(install_get_stub_file());
    recorder.tracer->catches_interrupt = catches_interrupt;
    recorder.wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    recorder.signal_fd = open_termination_signalfd();
    recorder.followed_pids = g_hash_table_new(nullptr, nullptr);
    recorder.user_breakpoints = user_breakpoints_new();
    for (ClientRequest request; !recorder.should_exit; check_end_conditions(&recorder)) {
        if (!event_loop_poll_request(&recorder))
            continue;
        if (recv(recorder.send_queue.socket_fd, &request, sizeof request, 0) != sizeof request ||
            request.kind == CLIENT_REQUEST_DETACH)
            break;
        requests_execute_request(&recorder, &request);
    }
    detach_and_exit(&recorder);
}
