#include "collector/recorder/recorder_events.h"

#include <signal.h>
#include <sys/wait.h>

#include "collector/hooks/probe_setup.h"
#include "collector/hooks/traps.h"
#include "collector/recorder/user_breakpoints.h"
#include "collector/recording/control.h"
#include "collector/recording/data_source.h"
#include "collector/recording/function_scope.h"
#include "collector/recording/lifecycle.h"
#include "collector/recording/trap_purpose.h"
#include "tracer/control/privilege.h"
#include "tracer/control/suspend.h"
#include "tracer/patch/breakpoint.h"

void recorder_update_load_objects(Recorder *recorder, Process *process) {
    if (recorder->is_detaching || process->has_ended)
        return;
    process_refresh_modules(process);
    if (process->user_data)
        probe_update_hooks(process->user_data);
    user_breakpoints_update_traps(recorder, process, nullptr);
}

/* A vfork child shares its parent's memory. If that memory contains traps, SIGTRAP would terminate
 * the untraced child, so it remains traced until its exec. */
static void detach_process(Process *process) {
    if (process->shares_memory && breakpoint_is_any_inserted(process->space, true))
        return;
    if (!process->shares_memory)
        breakpoint_remove_all(process);
    suspend_detach_process(process);
}

/* If the kernel ignored the setuid bit of the new program of `thread` because it is traced, sends a
 * message and tries to repeat the exec untraced. Returns whether the process was detached. */
static bool detach_if_privileged(Recorder *recorder, Thread *thread) {
    if (thread->process->is_forked || !privilege_was_dropped(thread))
        return false;
    pid_t pid = thread->tid;
    bool is_detached = !recorder->is_awaiting_exec && privilege_repeat_exec_untraced(thread);
    send_queue_push_message(
        &recorder->send_queue,
        is_detached ? "process %d executes a setuid program; it is not recorded, so that it keeps "
                      "its privileges"
                    : "process %d executes a setuid program, which has no privileges while it is "
                      "traced; run perfdbg as root to keep them",
        pid);
    return is_detached;
}

static void handle_process_start(Recorder *recorder, Process *process, Thread *thread) {
    Recording *recording = recorder->recording;
    void *pid_key = GINT_TO_POINTER(process->pid);
    if (thread->phase != THREAD_STOPPED || detach_if_privileged(recorder, thread))
        return;
    if (recording && !recording->settings.follows_descendants &&
        !g_hash_table_contains(recorder->followed_pids, pid_key)) {
        detach_process(process);
        return;
    }
    g_hash_table_add(recorder->followed_pids, pid_key);
    if (!process->is_forked)
        process_refresh_modules(process);
    if (recorder->is_awaiting_exec)
        suspend_all_threads(recorder->tracer);
    recorder->is_awaiting_exec = false;
    if (recording && !process->user_data)
        lifecycle_add_process(recording, process);
    else if (!recording && process->is_forked && !process->shares_memory)
        breakpoint_remove_hooks(process);
    user_breakpoints_update_traps(recorder, process, nullptr);
}

static void handle_process_end(Recorder *recorder, Process *process, int wait_status) {
    g_hash_table_remove(recorder->followed_pids, GINT_TO_POINTER(process->pid));
    if (process->user_data)
        lifecycle_end_process(process->user_data, WIFSIGNALED(wait_status) ? END_SIGNAL : END_EXIT,
                              WIFSIGNALED(wait_status) ? WTERMSIG(wait_status)
                                                       : WEXITSTATUS(wait_status));
    if (process->pid != recorder->main_pid)
        return;
    send_queue_push_event(&recorder->send_queue, EVENT_EXITED, wait_status, 0, "");
    unsigned remaining_count = 0;
    FOR_EACH_POINTER (const Process, other_process, recorder->tracer->processes) {
        remaining_count += other_process->threads->len &&
                           thread_is_live(g_ptr_array_index(other_process->threads,
                                                            other_process->threads->len - 1));
    }
    if (remaining_count)
        send_queue_push_event(&recorder->send_queue, EVENT_DESCENDANTS_REMAIN, (int)remaining_count,
                              0, "");
}

static void handle_trap(Recorder *recorder, Thread *thread) {
    const Breakpoint *inserted_breakpoint =
        address_space_find_breakpoint(thread->process->space, thread->trap_address);
    if (!inserted_breakpoint || thread->phase != THREAD_STOPPED)
        return;
    /* Copied, because updating the load objects frees the breakpoints of an unloaded library. */
    Breakpoint breakpoint = *inserted_breakpoint;
    if (breakpoint.trap_purposes & TRAP_LOADER)
        recorder_update_load_objects(recorder, thread->process);
    if (thread->user_data)
        function_scope_handle_trap(thread->user_data, &breakpoint);
    if (breakpoint.trap_purposes & TRAP_USER_BREAKPOINT)
        user_breakpoints_handle_hit(recorder, thread);
    traps_handle_hit(thread, &breakpoint);
}

static void handle_signal(Recorder *recorder, int signal) {
    Recording *recording = recorder->recording;
    if (recording && signal == recording->settings.pause_signal)
        recording_set_pause(recording, PAUSE_REQUESTED,
                            !(recording->pause_reasons & PAUSE_REQUESTED));
    else if (recording && signal == recording->settings.sample_signal)
        recording_add_sample_point(recording, POINT_MANUAL, "");
    else if (signal == SIGINT)
        send_queue_push_event(&recorder->send_queue, EVENT_INTERRUPT, 0, 0, "");
}

static void handle_snapshot(const Thread *thread) {
    RecordedThread *recorded_thread = thread->user_data;
    if (!recorded_thread || thread->phase != THREAD_STOPPED)
        return;
    function_scope_check_stack_pointer(recorded_thread, registers_get_sp(&thread->registers));
    CALL_DATA_SOURCES(recorded_thread->image->recording, capture_snapshot, recorded_thread);
}

static void handle_exit_stop(RecordedThread *recorded_thread) {
    CALL_DATA_SOURCES(recorded_thread->image->recording, handle_exit_stop, recorded_thread);
    lifecycle_end_thread(recorded_thread);
}

static void handle_event(Recorder *recorder, const TraceEvent *event) {
    Process *process = event->process;
    Thread *thread = event->thread;
    switch (event->kind) {
    case TRACE_PROCESS_START:
        handle_process_start(recorder, process, thread);
        break;
    case TRACE_PROCESS_END:
        handle_process_end(recorder, process, event->value);
        break;
    case TRACE_PROCESS_EXEC:
        if (process->user_data)
            lifecycle_end_process(process->user_data, END_EXEC, 0);
        break;
    case TRACE_THREAD_START:
        if (process->user_data && !thread->user_data)
            lifecycle_start_thread(process->user_data, thread);
        break;
    case TRACE_THREAD_EXIT:
        if (thread->user_data)
            handle_exit_stop(thread->user_data);
        break;
    case TRACE_THREAD_END:
        if (thread->user_data)
            lifecycle_end_thread(thread->user_data);
        break;
    case TRACE_SNAPSHOT:
        handle_snapshot(thread);
        break;
    case TRACE_TRAP:
        handle_trap(recorder, thread);
        break;
    case TRACE_SIGNAL:
        handle_signal(recorder, event->value);
        break;
    case TRACE_JOB_STOP:
        /* Every thread reports the group-stop, but the client receives only one event. */
        if (process->pid == recorder->main_pid && thread->tid == process_get_live_tid(process))
            send_queue_push_event(&recorder->send_queue, EVENT_JOB_STOP, event->value, 0, "");
        break;
    }
}

void recorder_handle_events(Recorder *recorder) {
    for (TraceEvent event; tracer_pop_event(recorder->tracer, &event);) {
        handle_event(recorder, &event);
        Thread *sampled_thread = event.kind == TRACE_SNAPSHOT ? thread_ref(event.thread) : nullptr;
        tracer_finish_event(&event);
        RecordedThread *recorded_thread = sampled_thread ? sampled_thread->user_data : nullptr;
        if (recorded_thread)
            CALL_DATA_SOURCES(recorded_thread->image->recording, finish_snapshot, recorded_thread);
        if (sampled_thread)
            thread_unref(sampled_thread);
    }
}
