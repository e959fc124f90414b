#include "tracer/control/tracer.h"

#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "arch/x86_64/syscall_numbers.h"
#include "base/procfs.h"
#include "tracer/control/suspend.h"
#include "tracer/patch/trap.h"
#include "tracer/syscalls/restart.h"

/* Bounds one collection, so that a high signal rate cannot starve the client's other work. */
constexpr int MAX_STATUSES_PER_BATCH = 256;

Tracer *tracer_new(GBytes *injected_elf_file) {
    Tracer *tracer = g_new0(Tracer, 1);
    tracer->processes = g_ptr_array_new();
    tracer->threads = g_hash_table_new(nullptr, nullptr);
    tracer->pending_stops = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    tracer->snapshot_tids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    tracer->module_cache = module_map_new(nullptr);
    tracer->module_cache->injected_elf_file = injected_elf_file;
    tracer->signal_fd = wait_open_signalfd();
    return tracer;
}

Thread *tracer_find_thread(const Tracer *tracer, pid_t tid) {
    return g_hash_table_lookup(tracer->threads, GINT_TO_POINTER(tid));
}

static void queue_event(Process *process, Thread *thread, TraceEventKind kind, int value) {
    if (thread ? !thread->is_reported : !process->is_reported)
        return;
    TraceEvent event = {kind, process_ref(process), thread ? thread_ref(thread) : nullptr, value};
    if (thread)
        thread->suspend_count++;
    g_queue_push_tail(&process->tracer->events, g_memdup2(&event, sizeof event));
}

bool tracer_pop_event(Tracer *tracer, TraceEvent *event) {
    g_autofree TraceEvent *oldest_event = g_queue_pop_head(&tracer->events);
    if (oldest_event)
        *event = *oldest_event;
    return oldest_event != nullptr;
}

void tracer_finish_event(TraceEvent *event) {
    if (event->thread) {
        suspend_resume_thread(event->thread);
        thread_unref(event->thread);
    }
    process_unref(event->process);
}

static void end_thread(Thread *thread) {
    queue_event(thread->process, thread, TRACE_THREAD_END, 0);
    thread_unregister(thread);
}

static void handle_pending_stop(Tracer *tracer, pid_t tid) {
    g_autofree WaitStatus *status = nullptr;
    if (g_hash_table_steal_extended(tracer->pending_stops, GINT_TO_POINTER(tid), nullptr,
                                    (void **)&status))
        tracer_handle_status(tracer, status);
}

static void add_child(Process *parent, pid_t tid, uint64_t flags) {
    Process *process = parent;
    if (!(flags & CLONE_THREAD)) {
        AddressSpace *space = flags & CLONE_VM ? address_space_ref(parent->space)
                                               : address_space_fork(parent->space, tid);
        process = process_new(parent->tracer, tid, parent->pid, space);
        process->shares_memory = flags & CLONE_VM;
        process->is_forked = true;
        process->is_32_bit = parent->is_32_bit;
    }
    thread_new(process, tid)->is_interrupt_pending = true;
    handle_pending_stop(parent->tracer, tid);
}

/* A parent that is killed during a fork never reports the clone event for its child. */
static void add_unreported_children(Process *parent) {
    Tracer *tracer = parent->tracer;
    g_autoptr(GList) pending_tids = g_hash_table_get_keys(tracer->pending_stops);
    for (const GList *link = pending_tids; link; link = link->next) {
        pid_t tid = GPOINTER_TO_INT(link->data);
        const Thread *current_parent =
            tracer_find_thread(tracer, (pid_t)procfs_read_status_field(tid, "PPid"));
        if ((pid_t)procfs_read_status_field(tid, "Tgid") == tid &&
            (!current_parent || current_parent->process == parent))
            add_child(parent, tid, 0);
    }
}

static void end_process(Process *process, TraceEventKind kind, int exit_status) {
    add_unreported_children(process);
    while (process->threads->len)
        end_thread(process->threads->pdata[process->threads->len - 1]);
    queue_event(process, nullptr, kind, exit_status);
    process_unregister(process);
}

/* The ptrace event does not show what the child shares, so the flags come from the system call's
 * arguments, or from /proc if those are unavailable. */
static uint64_t get_clone_flags(const Thread *parent, pid_t child_tid) {
    long syscall_number = registers_get_syscall_number(&parent->registers);
    uint64_t first_argument = registers_get_syscall_argument(&parent->registers, 0);
    uint64_t flags = 0;
    if (parent->process->is_32_bit || parent->phase != THREAD_STOPPED ||
        (syscall_number == SYSCALL_CLONE3 &&
         !memory_read(&parent->process->space->memory, first_argument, &flags, sizeof flags)))
        return (pid_t)procfs_read_status_field(child_tid, "Tgid") == child_tid ? 0 : CLONE_THREAD;
    if (syscall_is_vfork(syscall_number))
        return CLONE_VM;
    return syscall_number == SYSCALL_CLONE ? first_argument : flags;
}

static Thread *start_process_image(Tracer *tracer, pid_t pid, pid_t former_tid) {
    Thread *exec_thread = tracer_find_thread(tracer, former_tid);
    if (!exec_thread)
        exec_thread = tracer_find_thread(tracer, pid);
    pid_t parent_pid = exec_thread ? exec_thread->process->parent_pid : 0;
    if (exec_thread)
        end_process(exec_thread->process, TRACE_PROCESS_EXEC, 0);
    return thread_new(
        process_new(tracer, pid, parent_pid, address_space_new(pid, tracer->module_cache)), pid);
}

static void record_stop(Thread *thread, const WaitStatus *status) {
    uint64_t now_ns = time_get_monotonic_ns();
    if (thread->phase == THREAD_LISTENING || thread->phase == THREAD_STOPPED)
        thread->stopped_ns += now_ns - thread->stop_time_ns;
    thread->stop_time_ns = now_ns;
    thread->is_interrupt_pending = thread->has_dirty_registers = thread->is_syscall_unfinished =
        false;
    thread->trap_address = 0;
    thread->is_in_event_stop = status->kind == WAIT_EVENT_STOP || status->kind == WAIT_GROUP_STOP;
    /* PTRACE_GETREGS fails only after a SIGKILL, and then another status follows. */
    bool has_registers = ptrace(PTRACE_GETREGS, thread->tid, 0, &thread->registers) == 0;
    thread->phase = has_registers ? THREAD_STOPPED : THREAD_RESUMED;
    thread->process->is_32_bit |= has_registers && !thread->process->is_reported &&
                                  thread->is_in_event_stop &&
                                  !registers_are_64_bit(&thread->registers);
}

/* Queues the pending start and snapshot events. Precondition: `thread` is in a stop in which it can
 * be suspended and its registers can be changed. */
static void queue_stop_events(Thread *thread) {
    Process *process = thread->process;
    if (!thread->is_reported) {
        thread->is_reported = true;
        bool is_first_thread = !process->is_reported;
        process->is_reported = true;
        queue_event(process, thread, is_first_thread ? TRACE_PROCESS_START : TRACE_THREAD_START, 0);
    }
    if (thread->is_snapshot_pending)
        queue_event(process, thread, TRACE_SNAPSHOT, 0);

    thread->is_snapshot_pending = false;
}

static void handle_event_stop(Thread *thread, const WaitStatus *status) {
    bool is_new_group_stop = status->kind == WAIT_GROUP_STOP && !thread->is_group_stopped;
    thread->is_group_stopped = status->kind == WAIT_GROUP_STOP;
    if (trap_is_signal_pending(thread)) {
        /* The event stop was reported before the SIGTRAP of an executed trap. Resume: the kernel
         * reports that signal before the thread executes another instruction. */
        thread->phase = THREAD_RESUMED;
        thread->is_interrupt_pending = true;
        ptrace(PTRACE_CONT, thread->tid, 0, 0);
        return;
    }
    restart_handle_stop(thread);
    if (thread->process->space->suspend_count || thread->process->tracer->is_suspended)
        restart_commit_continuation(thread);
    queue_stop_events(thread);
    if (is_new_group_stop)
        queue_event(thread->process, thread, TRACE_JOB_STOP, status->value);
    suspend_resume_thread_if_allowed(thread);
}

static bool is_signal_caught(const Tracer *tracer, int signal_number, const siginfo_t *info) {
    return (tracer->caught_signals >> (signal_number - 1) & 1) ||
           (tracer->catches_interrupt && signal_number == SIGINT && info->si_code == SI_KERNEL);
}

static void handle_signal_stop(Thread *thread, int signal_number) {
    Process *process = thread->process;
    siginfo_t info = {};
    if (signal_number == SIGTRAP || signal_number == SIGINT)
        ptrace(PTRACE_GETSIGINFO, thread->tid, 0, &info);
    bool is_trap =
        signal_number == SIGTRAP && info.si_code == SI_KERNEL && trap_rewind_thread(thread);
    if (!is_trap && (signal_number == thread->injected_signal ||
                     !is_signal_caught(process->tracer, signal_number, &info))) {
        if (signal_number == thread->injected_signal)
            thread->injected_signal = 0;
        else
            process->handled_signal_count += restart_handle_signal(thread, signal_number);
        suspend_continue_thread(thread, signal_number);
        return;
    }
    wait_consume_stop(thread->tid);
    restart_handle_stop(thread);
    queue_stop_events(thread);
    queue_event(process, thread, is_trap ? TRACE_TRAP : TRACE_SIGNAL, signal_number);
    suspend_resume_thread_if_allowed(thread);
}

static void handle_unknown_thread(Tracer *tracer, const WaitStatus *status) {
    switch (status->kind) {
    case WAIT_EVENT_STOP:
    case WAIT_GROUP_STOP:
        g_hash_table_insert(tracer->pending_stops, GINT_TO_POINTER(status->tid),
                            g_memdup2(status, sizeof *status));
        break;
    case WAIT_TERMINATED:
        g_hash_table_remove(tracer->pending_stops, GINT_TO_POINTER(status->tid));
        break;
    case WAIT_SIGNAL_STOP:
        ptrace(PTRACE_CONT, status->tid, 0, status->value);
        break;
    case WAIT_CLONE_STOP:
    case WAIT_EXEC_STOP:
    case WAIT_EXIT_STOP:
    case WAIT_SYSCALL_STOP:
        ptrace(PTRACE_CONT, status->tid, 0, 0);
        break;
    }
}

static void handle_termination(Thread *thread, int exit_status) {
    Process *process = thread->process;
    /* The leader's termination is reported last, or never if it exited before the attach. */
    if (thread->tid == process->pid || process->threads->len == 1)
        end_process(process, TRACE_PROCESS_END, exit_status);
    else
        end_thread(thread);
}

void tracer_handle_status(Tracer *tracer, const WaitStatus *status) {
    Thread *thread = status->kind == WAIT_EXEC_STOP
                         ? start_process_image(tracer, status->tid, status->value)
                         : tracer_find_thread(tracer, status->tid);
    if (!thread) {
        handle_unknown_thread(tracer, status);
        return;
    }
    if (status->kind == WAIT_TERMINATED) {
        handle_termination(thread, status->value);
        return;
    }
    record_stop(thread, status);
    if (status->kind == WAIT_CLONE_STOP && status->value > 0 &&
        !tracer_find_thread(tracer, status->value) &&
        procfs_read_status_field(status->value, "TracerPid"))
        add_child(thread->process, status->value, get_clone_flags(thread, status->value));
    if (thread->phase != THREAD_STOPPED)
        return;
    switch (status->kind) {
    case WAIT_EVENT_STOP:
    case WAIT_GROUP_STOP:
        handle_event_stop(thread, status);
        break;
    case WAIT_SIGNAL_STOP:
        handle_signal_stop(thread, status->value);
        break;
    case WAIT_EXIT_STOP:
        thread->is_exiting = true;
        queue_event(thread->process, thread, TRACE_THREAD_EXIT, status->value);
        suspend_resume_thread_if_allowed(thread);
        break;
    case WAIT_CLONE_STOP:
    case WAIT_EXEC_STOP:
    case WAIT_SYSCALL_STOP:
        suspend_continue_thread(thread, 0);
        break;
    case WAIT_TERMINATED: /* handled above */
        break;
    }
}

static unsigned collect_ready_statuses(Tracer *tracer) {
    unsigned status_count = 0;
    for (WaitStatus status; status_count < MAX_STATUSES_PER_BATCH &&
                            !tracer->has_injection_status && wait_poll_any_thread(&status);
         status_count++) {
        if (tracer->injection_thread && status.tid == tracer->injection_thread->tid) {
            tracer->injection_status = status;
            tracer->has_injection_status = true;
        } else {
            tracer_handle_status(tracer, &status);
        }
    }
    /* Statuses may remain, and their SIGCHLD has been consumed. Raise another SIGCHLD so that the
     * next poll returns. */
    if (status_count == MAX_STATUSES_PER_BATCH || tracer->has_injection_status)
        kill(getpid(), SIGCHLD);
    return status_count;
}

void tracer_collect_snapshots(Tracer *tracer) {
    WaitStatus status;
    for (guint i = tracer->snapshot_tids->len; i-- > 0;)
        if (wait_poll_thread(g_array_index(tracer->snapshot_tids, pid_t, i), &status)) {
            g_array_remove_index_fast(tracer->snapshot_tids, i);
            tracer_handle_status(tracer, &status);
        }
}

void tracer_collect_statuses(Tracer *tracer, uint64_t timeout_ns) {
    wait_for_sigchld(tracer->signal_fd, 0);
    if (collect_ready_statuses(tracer) == 0 && timeout_ns > 0) {
        wait_for_sigchld(tracer->signal_fd, timeout_ns);
        collect_ready_statuses(tracer);
    }
}
