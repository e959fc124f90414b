#include "collector/recorder/event_loop.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "collector/recorder/recorder_events.h"
#include "collector/recording/schedule.h"
#include "tracer/control/suspend.h"

/* A halt does not stop a thread whose blocked system call cannot be restarted. The thread is
 * suspended at most HALT_POLL_INTERVAL_NS after the call returns. */
constexpr uint64_t HALT_POLL_INTERVAL_NS = 10 * MILLISECOND;

constexpr uint64_t SNAPSHOT_TIMEOUT_NS = 80 * MICROSECOND;

enum { POLL_INDEX_CLIENT, POLL_INDEX_TRACER, POLL_INDEX_WAKEUP, POLL_INDEX_SIGNALS, POLL_FD_COUNT };

/* Busy-waits for the requested snapshot stops. A thread stops within microseconds of
 * PTRACE_INTERRUPT, which is shorter than a sleep and wakeup of the recorder, and it must not
 * remain stopped while the recorder does other work. */
static void await_snapshots(Recorder *recorder) {
    Tracer *tracer = recorder->tracer;
    for (uint64_t deadline_ns = time_get_monotonic_ns() + SNAPSHOT_TIMEOUT_NS;
         tracer->snapshot_tids->len && time_get_monotonic_ns() < deadline_ns;) {
        tracer_collect_snapshots(tracer);
        recorder_handle_events(recorder);
    }
    g_array_set_size(tracer->snapshot_tids, 0);
}

static bool run_iteration(Recorder *recorder, bool accepts_requests) {
    SendQueue *send_queue = &recorder->send_queue;
    Tracer *tracer = recorder->tracer;
    short client_events =
        (short)((accepts_requests ? POLLIN : 0) | (send_queue->packets.length ? POLLOUT : 0));
    struct pollfd poll_fds[POLL_FD_COUNT] = {
        [POLL_INDEX_CLIENT] = {client_events ? send_queue->socket_fd : -1, client_events},
        [POLL_INDEX_TRACER] = {tracer->signal_fd, POLLIN},
        [POLL_INDEX_WAKEUP] = {recorder->wakeup_fd, POLLIN},
        [POLL_INDEX_SIGNALS] = {recorder->should_exit ? -1 : recorder->signal_fd, POLLIN}};
    uint64_t timeout_ns =
        recorder->recording ? schedule_get_poll_timeout(recorder->recording) : 3600 * SECOND;
    struct timespec timeout =
        time_convert_to_timespec(tracer->events.length  ? 0
                                 : tracer->is_suspended ? MIN(timeout_ns, HALT_POLL_INTERVAL_NS)
                                                        : timeout_ns);
    ppoll(poll_fds, POLL_FD_COUNT, &timeout, nullptr);

    recorder->should_exit |= poll_fds[POLL_INDEX_SIGNALS].revents != 0;
    if (poll_fds[POLL_INDEX_WAKEUP].revents)
        eventfd_read(recorder->wakeup_fd, &(eventfd_t){0});
    if (poll_fds[POLL_INDEX_TRACER].revents)
        tracer_collect_statuses(tracer, 0);
    if (tracer->is_suspended)
        suspend_all_threads(tracer);
    recorder_handle_events(recorder);
    if (recorder->recording)
        schedule_poll_recording(recorder->recording);
    await_snapshots(recorder);
    send_queue_flush(send_queue);
    return poll_fds[POLL_INDEX_CLIENT].revents & ~POLLOUT;
}

bool event_loop_poll_request(Recorder *recorder) {
    return run_iteration(recorder, true);
}

void event_loop_run_iteration(Recorder *recorder) {
    run_iteration(recorder, false);
}

void event_loop_await_job(Recorder *recorder, Job *job) {
    while (!job_is_done(job))
        event_loop_run_iteration(recorder);
    job_finish(job);
}
