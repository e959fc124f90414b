/* Detaches from all tracees by exiting the tracing thread, which, unlike PTRACE_DETACH, needs no
 * stop. */
#include <linux/futex.h>
#include <pthread.h>
#include <unistd.h>

#include "arch/x86_64/syscall_numbers.h"
#include "base/procfs.h"
#include "tracer/control/suspend.h"

/* The timeout of the wait for exiting processes and for pending signals. */
constexpr uint64_t PENDING_SIGNAL_TIMEOUT_NS = 200 * MILLISECOND;

/* A traced thread is woken even by a signal that it ignores, such as the SIGCHLD of an exiting
 * child. The tracer must handle that signal to restart the interrupted call. */
static bool is_signal_expected(const Process *process) {
    g_autofree char *status = procfs_read_file(process_get_live_tid(process), "status");
    uint64_t pending_mask = 0, blocked_mask = 0;
    procfs_parse_field(status, "ShdPnd", 16, &pending_mask);
    procfs_parse_field(status, "SigBlk", 16, &blocked_mask);
    const Thread *thread = tracer_find_thread(process->tracer, process_get_live_tid(process));
    return process_is_exiting(process) ||
           ((pending_mask & ~blocked_mask) && thread && thread->phase == THREAD_RESUMED);
}

static void wait_for_pending_signals(Tracer *tracer) {
    for (uint64_t deadline_ns = time_get_monotonic_ns() + PENDING_SIGNAL_TIMEOUT_NS;
         time_get_monotonic_ns() < deadline_ns;) {
        guint process_count = tracer->processes->len;
        tracer_collect_statuses(tracer, 0);
        for (TraceEvent event; tracer_pop_event(tracer, &event);)
            tracer_finish_event(&event);
        bool is_event_expected = process_count != tracer->processes->len;
        FOR_EACH_POINTER (const Process, process, tracer->processes) {
            is_event_expected = is_event_expected || is_signal_expected(process);
        }
        if (!is_event_expected)
            return;
        tracer_collect_statuses(tracer, MILLISECOND);
    }
}

/* The kernel clears `is_tracer_thread_alive` and wakes its futex when the tracing thread exits.
 * pthread_join() does the same, but AddressSanitizer rejects a join of the main thread. */
static _Atomic int is_tracer_thread_alive = 1;

static void *exit_process_after_tracer_thread(void *) {
    while (is_tracer_thread_alive)
        syscall(SYSCALL_FUTEX, &is_tracer_thread_alive, FUTEX_WAIT, 1, nullptr);
    _exit(0);
}

void tracer_detach_and_exit(Tracer *tracer) {
    syscall(SYSCALL_SET_TID_ADDRESS, &is_tracer_thread_alive);
    pthread_t exit_thread;
    /* The kernel detaches the tracees when the tracing thread exits. The exit of a whole process
     * takes milliseconds, during which no stop would be handled, so only the tracing thread exits
     * first, and a second thread exits the process. */
    bool has_exit_thread =
        pthread_create(&exit_thread, nullptr, exit_process_after_tracer_thread, nullptr) == 0;
    wait_for_pending_signals(tracer);
    tracer_collect_statuses(tracer, 0);
    suspend_prepare_detach(tracer);
    syscall(has_exit_thread ? SYSCALL_EXIT : SYSCALL_EXIT_GROUP, 0);
    __builtin_unreachable();
}
