#include "tracer/control/suspend.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>

#include "tracer/patch/trap.h"
#include "tracer/proc/activity.h"
#include "tracer/syscalls/restart.h"

/* If a requested stop takes longer than STOP_TIMEOUT_NS, the thread's state is read: it may be in
 * an uninterruptible sleep. */
constexpr uint64_t STOP_TIMEOUT_NS = MILLISECOND;

/* The time for which SUSPEND_AT_LEAST_ONE waits for a thread that is safe to stop before it stops
 * the others. */
constexpr uint64_t UNSAFE_STOP_DELAY_NS = 2 * SECOND;

static bool is_suspended(const Thread *thread) {
    const Process *process = thread->process;
    return thread->suspend_count || (!thread->is_exiting && (process->space->suspend_count ||
                                                             process->tracer->is_suspended));
}

static void interrupt_thread(Thread *thread) {
    if (thread->is_interrupt_pending || !thread_is_live(thread) || thread->phase == THREAD_STOPPED)
        return;
    thread->is_interrupt_pending = true;
    ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
}

static void prepare_resume(Thread *thread) {
    if (!thread->is_exiting) {
        trap_step_over_breakpoint(thread);
        restart_prepare_continuation(thread);
    }
    if (thread->has_dirty_registers)
        thread_write_registers(thread);
    thread->has_dirty_registers = false;
}

/* A SIGKILL, as from another thread's exit_group(), wakes a stopped thread, which then enters its
 * exit stop. PTRACE_CONT would resume it from that stop before the stop is reported, and its
 * registers would be lost to the leak scan. ESRCH means that the thread is between the two stops.
 */
static bool has_left_reported_stop(const Thread *thread) {
    siginfo_t info;
    if (thread->is_exiting)
        return false;
    if (ptrace(PTRACE_GETSIGINFO, thread->tid, 0, &info) != 0)
        return errno == ESRCH;
    return info.si_code == (SIGTRAP | PTRACE_EVENT_EXIT << 8);
}

static void continue_thread(Thread *thread, int signal_number, bool must_stop_again) {
    prepare_resume(thread);
    thread->stopped_ns += time_get_monotonic_ns() - thread->stop_time_ns;
    thread->phase = thread->is_exiting ? THREAD_EXITING : THREAD_RESUMED;
    thread->activity.kind = ACTIVITY_UNKNOWN;
    if (must_stop_again)
        interrupt_thread(thread);
    if (!has_left_reported_stop(thread))
        ptrace(PTRACE_CONT, thread->tid, 0, signal_number);
}

void suspend_continue_thread(Thread *thread, int signal_number) {
    continue_thread(thread, signal_number,
                    is_suspended(thread) || thread->is_snapshot_pending || !thread->is_reported ||
                        thread->is_group_stopped);
}

void suspend_resume_thread_if_allowed(Thread *thread) {
    if (thread->phase != THREAD_STOPPED || is_suspended(thread))
        return;
    if (thread->is_group_stopped && thread->is_in_event_stop) {
        prepare_resume(thread);
        thread->phase = THREAD_LISTENING;
        ptrace(PTRACE_LISTEN, thread->tid, 0, 0);
    } else {
        continue_thread(thread, 0, thread->is_group_stopped);
    }
}

void suspend_request_snapshot(Thread *thread) {
    thread->is_snapshot_pending = true;
    g_array_append_val(thread->process->tracer->snapshot_tids, thread->tid);
    restart_estimate_syscall_start(thread);
    interrupt_thread(thread);
}

/* An uninterruptible thread need not be waited for: with the interrupt pending, it stops before it
 * returns to user mode. */
static bool is_stop_expected(Thread *thread, bool has_timed_out) {
    if (!thread->is_interrupt_pending || !thread_is_live(thread))
        return false;
    return !has_timed_out || !activity_is_uninterruptible(thread);
}

typedef bool ThreadFilter(const Thread *thread, const void *data);

static GPtrArray *select_threads(const Tracer *tracer, ThreadFilter *thread_filter,
                                 const void *data) {
    GPtrArray *threads = g_ptr_array_new_with_free_func((GDestroyNotify)thread_unref);
    FOR_EACH_POINTER (const Process, process, tracer->processes) {
        FOR_EACH_POINTER (Thread, thread, process->threads) {
            if (thread_filter(thread, data))
                g_ptr_array_add(threads, thread_ref(thread));
        }
    }
    return threads;
}

static bool is_in_space(const Thread *thread, const void *space) {
    return !space || thread->process->space == space;
}

static bool is_same_thread(const Thread *thread, const void *expected_thread) {
    return thread == expected_thread;
}

/* Each iteration selects the threads again, because new ones can be created during the wait. */
static void wait_for_stops(Tracer *tracer, ThreadFilter *thread_filter, const void *data) {
    for (uint64_t start_time_ns = time_get_monotonic_ns();;) {
        g_autoptr(GPtrArray) threads = select_threads(tracer, thread_filter, data);
        bool has_timed_out = time_get_monotonic_ns() - start_time_ns > STOP_TIMEOUT_NS,
             is_waiting = false;
        for (guint i = 0; i < threads->len && !is_waiting; i++)
            is_waiting = is_stop_expected(threads->pdata[i], has_timed_out);
        if (!is_waiting)
            return;
        tracer_collect_statuses(tracer, STOP_TIMEOUT_NS);
    }
}

bool suspend_thread(Thread *thread) {
    thread->suspend_count++;
    if (thread->phase == THREAD_RESUMED && !thread->is_interrupt_pending) {
        activity_update(thread);
        restart_estimate_syscall_start(thread);
    }
    interrupt_thread(thread);
    wait_for_stops(thread->process->tracer, is_same_thread, thread);
    return thread->phase == THREAD_STOPPED;
}

void suspend_resume_thread(Thread *thread) {
    thread->suspend_count--;
    suspend_resume_thread_if_allowed(thread);
}

static bool needs_interrupt(const Thread *thread) {
    return thread_is_live(thread) && thread->phase != THREAD_STOPPED &&
           !thread->is_interrupt_pending;
}

static void stop_threads(Tracer *tracer, const AddressSpace *space, bool only_if_safe) {
    g_autoptr(GPtrArray) threads = select_threads(tracer, is_in_space, space);
    g_autoptr(GPtrArray) running_threads = g_ptr_array_new();
    /* Stop the blocked threads first, because a stop does not reduce their CPU time. */
    FOR_EACH_POINTER (Thread, thread, threads) {
        if (!needs_interrupt(thread))
            continue;
        if (thread->phase == THREAD_RESUMED) {
            activity_update(thread);
            restart_estimate_syscall_start(thread);
        }
        if (thread->phase == THREAD_RESUMED && thread->activity.kind == ACTIVITY_RUNNING)
            g_ptr_array_add(running_threads, thread);
        else if (!only_if_safe || thread->phase == THREAD_LISTENING ||
                 !restart_is_stop_unsafe(thread))
            interrupt_thread(thread);
    }
    if (running_threads->len)
        wait_for_stops(tracer, is_in_space, space);
    FOR_EACH_POINTER (Thread, thread, running_threads) {
        interrupt_thread(thread);
    }
    wait_for_stops(tracer, is_in_space, space);
}

/* Prefers a thread in a system call: it is not in an rseq critical section, which injected code
 * would abort. A thread with an unfinished call has the lowest priority, because its continuation
 * would be lost if the tracer were killed during the injection. */
static int get_injection_priority(const Thread *thread) {
    if (thread->is_syscall_unfinished)
        return 0;
    return registers_get_syscall_number(&thread->registers) < 0 ? 1 : 2;
}

Thread *suspend_find_stopped_thread(const Process *process) {
    Thread *best_thread = nullptr;
    FOR_EACH_POINTER (Thread, thread, process->threads) {
        if (thread->phase == THREAD_STOPPED && !thread->is_exiting &&
            (!best_thread || get_injection_priority(thread) > get_injection_priority(best_thread)))
            best_thread = thread;
    }
    return best_thread;
}

Thread *suspend_find_stopped_thread_in_space(const Process *process) {
    Thread *best_thread = suspend_find_stopped_thread(process);
    FOR_EACH_POINTER (const Process, other_process, process->tracer->processes) {
        if (!best_thread && other_process->space == process->space)
            best_thread = suspend_find_stopped_thread(other_process);
    }
    return best_thread;
}

/* A vfork parent cannot stop while its child is in its exit stop. */
static void continue_exiting_children(const Process *process) {
    FOR_EACH_POINTER (const Process, other_process, process->tracer->processes) {
        FOR_EACH_POINTER (Thread, thread, other_process->threads) {
            if (other_process != process && other_process->space == process->space &&
                thread->is_exiting && thread->phase == THREAD_STOPPED)
                continue_thread(thread, 0, false);
        }
    }
}

void suspend_address_space(Process *process, SuspendMode mode) {
    Tracer *tracer = process->tracer;
    process->space->suspend_count++;
    stop_threads(tracer, process->space, true);
    uint64_t deadline_ns = time_get_monotonic_ns() + UNSAFE_STOP_DELAY_NS;
    while (mode == SUSPEND_AT_LEAST_ONE && !suspend_find_stopped_thread_in_space(process) &&
           !process_is_exiting(process)) {
        bool is_before_deadline = time_get_monotonic_ns() < deadline_ns;
        continue_exiting_children(process);
        tracer_collect_statuses(tracer, 100 * MICROSECOND);
        stop_threads(tracer, process->space, is_before_deadline);
        if (!is_before_deadline)
            break;
    }
}

void suspend_woken_threads(Process *process) {
    stop_threads(process->tracer, process->space, true);
}

static void resume_threads(const Tracer *tracer, const AddressSpace *space) {
    g_autoptr(GPtrArray) threads = select_threads(tracer, is_in_space, space);
    FOR_EACH_POINTER (Thread, thread, threads) {
        suspend_resume_thread_if_allowed(thread);
    }
}

void suspend_resume_address_space(Process *process) {
    if (--process->space->suspend_count == 0)
        resume_threads(process->tracer, process->space);
}

void suspend_all_threads(Tracer *tracer) {
    tracer->is_suspended = true;
    stop_threads(tracer, nullptr, true);
}

void suspend_resume_all_threads(Tracer *tracer) {
    tracer->is_suspended = false;
    resume_threads(tracer, nullptr);
}

void suspend_detach_process(Process *process) {
    FOR_EACH_POINTER (Thread, thread, process->threads) {
        prepare_resume(thread);
        ptrace(PTRACE_DETACH, thread->tid, 0, 0);
    }
    process_unregister(process);
}

void suspend_prepare_detach(Tracer *tracer) {
    wait_for_stops(tracer, is_in_space, nullptr);
    g_autoptr(GPtrArray) threads = select_threads(tracer, is_in_space, nullptr);
    FOR_EACH_POINTER (Thread, thread, threads) {
        if (thread->phase == THREAD_STOPPED)
            prepare_resume(thread);
    }
}
