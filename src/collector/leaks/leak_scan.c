#include "collector/leaks/leak_scan.h"

#include "arch/x86_64/syscall_numbers.h"
#include "collector/hooks/probe_events.h"
#include "collector/leaks/leak_mark.h"
#include "collector/leaks/leak_state.h"
#include "collector/leaks/scan.h"
#include "collector/shared/live_heap.h"
#include "tracer/control/suspend.h"
#include "tracer/proc/activity.h"

/* The timeout for the other threads of an exiting process to reach their exit stops. */
constexpr uint64_t EXIT_TIMEOUT_NS = SECOND;

static void write_empty_scan(const RecordedProcess *image) {
    RECORD(image->recording, RECORD_SCAN,
           .scan = {recording_get_elapsed_ns(image->recording), image->id});
}

static void run_mark_job(void *data) {
    Scan *scan = data;
    leak_mark_classify_blocks(&scan->snapshot, scan->leaks, scan->vtables);
}

/* Precondition: no thread of `image` is running. */
static void start_scan(RecordedProcess *image) {
    Recording *recording = image->recording;
    probe_drain_rings(image->probe);
    CALL_DATA_SOURCES(recording, end_slice, image);
    if (!image->live_heap->blocks.block_count) {
        write_empty_scan(image);
        return;
    }
    Scan *scan = scan_capture_process(image);
    if (!scan)
        return;
    scan->mark_job = job_start(run_mark_job, scan, recording->host.wakeup_fd);
    g_queue_push_tail(&leak_state_get_recording(recording)->scans, scan);
}

static bool can_scan(const RecordedProcess *image) {
    return image->live_heap && image->probe->has_allocator && !image->probe->is_stopped &&
           !leak_state_get_process(image)->was_scanned_at_exit;
}

static void scan_all_processes(Recording *recording) {
    FOR_EACH_POINTER (RecordedProcess, image, recording->images) {
        if (!can_scan(image))
            continue;
        suspend_address_space(image->process, SUSPEND_IF_RESTARTABLE);
        start_scan(image);
        suspend_resume_address_space(image->process);
    }
}

static bool is_execing(Thread *thread) {
    activity_update(thread);
    return syscall_is_exec(thread->activity.syscall_number);
}

/* Returns true once all threads of `process` are at their exit stops. Returns false on timeout, or
 * if the process continues: a thread also exits with exit(2) (`is_thread_exit`), or because another
 * thread calls execve(). */
static bool wait_for_process_exit(Process *process, bool is_thread_exit) {
    for (uint64_t deadline_ns = time_get_monotonic_ns() + EXIT_TIMEOUT_NS;
         time_get_monotonic_ns() < deadline_ns;) {
        bool has_live_threads = false;
        FOR_EACH_POINTER (Thread, thread, process->threads) {
            if (thread_is_live(thread) && (is_thread_exit || is_execing(thread)))
                return false;
            has_live_threads |= thread_is_live(thread);
        }
        if (!has_live_threads)
            return !process->has_ended;
        tracer_collect_statuses(process->tracer, MILLISECOND);
    }
    return false;
}

/* Scans a launched process if the exit of `recorded_thread` terminates it. */
static void handle_exit_stop(RecordedThread *recorded_thread) {
    RecordedProcess *image = recorded_thread->image;
    const Thread *thread = recorded_thread->thread;
    if (!image->recording->host.is_launched || !can_scan(image) ||
        !wait_for_process_exit(image->process,
                               registers_get_syscall_number(&thread->registers) == SYSCALL_EXIT))
        return;
    start_scan(image);
    leak_state_get_process(image)->was_scanned_at_exit = true;
}

/* An image that ends without live blocks has no leaks, so an empty scan is recorded for it. */
static void end_process(RecordedProcess *image, EndKind kind) {
    bool has_no_blocks = image->live_heap ? can_scan(image) && !image->live_heap->blocks.block_count
                                          : image->process->shares_memory;
    if (kind != END_UNRECORDED && has_no_blocks && image->recording->settings.is_heap_enabled &&
        image->recording->host.is_launched)
        write_empty_scan(image);
}

static void write_results(Recording *recording, const Scan *scan) {
    /* Interning can write records, so it is done first: the results must directly follow
     * RECORD_SCAN. */
    for (guint i = 0; i < scan->vtables->len; i++) {
        VtableRecord *vtable = &g_array_index(scan->vtables, VtableRecord, i);
        vtable->location_id =
            scan_is_vtable(scan, vtable->location_id)
                ? stack_interner_intern_address(recording->interner, scan->modules, LOCATION_PC,
                                                vtable->location_id)
                : 0;
    }
    RECORD(recording, RECORD_SCAN, .scan = scan->record);
    for (guint i = 0; i < scan->leaks->len; i++)
        RECORD(recording, RECORD_LEAK, .leak = g_array_index(scan->leaks, LeakRecord, i));
    for (guint i = 0; i < scan->vtables->len; i++)
        if (g_array_index(scan->vtables, VtableRecord, i).location_id)
            RECORD(recording, RECORD_VTABLE,
                   .vtable = g_array_index(scan->vtables, VtableRecord, i));
}

static void collect_finished_scans(Recording *recording) {
    GQueue *scans = &leak_state_get_recording(recording)->scans;
    for (Scan *scan; (scan = g_queue_peek_head(scans)) && job_is_done(scan->mark_job);) {
        job_finish(scan->mark_job);
        write_results(recording, scan);
        scan_free(g_queue_pop_head(scans));
    }
}

static void poll_scans(Recording *recording, uint64_t) {
    collect_finished_scans(recording);
}

static void wait_for_scans(Recording *recording) {
    const GQueue *scans = &leak_state_get_recording(recording)->scans;
    for (collect_finished_scans(recording); scans->length; collect_finished_scans(recording))
        recording->host.run_iteration(recording->host.data);
}

static void handle_scan_request(Recording *recording) {
    scan_all_processes(recording);
    wait_for_scans(recording);
}

static bool is_final_scan_enabled(const Recording *recording) {
    return recording->host.is_launched && recording->settings.is_heap_enabled;
}

static void prepare_close(Recording *recording) {
    if (is_final_scan_enabled(recording) && !recording->is_closing)
        scan_all_processes(recording);
}

static HookRows get_hooks(const Recording *recording) {
    static const HookRow exit_row = {"exit", GROUP_LIBC_AUXILIARY, {{HOOK_NOTIFY, NOTIFY_EXIT}}};
    return is_final_scan_enabled(recording) ? (HookRows){&exit_row, 1} : (HookRows){};
}

static void handle_notification(RecordedThread *recorded_thread, NotifyKind kind,
                                const Registers *caller) {
    LeaksThread *state = leak_state_get_thread(recorded_thread);
    /* A vfork child runs its parent's hooks, but has no probe and is never scanned. */
    if (kind == NOTIFY_EXIT && !state->exit_registers && recorded_thread->image->probe)
        state->exit_registers = g_memdup2(caller, sizeof *caller);
}

static void start_probe(RecordedProcess *image) {
    leak_state_get_process(image)->exited_thread_sps = g_hash_table_new(nullptr, nullptr);
}

static void end_thread(RecordedThread *recorded_thread) {
    const Thread *thread = recorded_thread->thread;
    /* For a vfork child, `probe` is that of its parent. */
    const Probe *probe = recorded_thread->image->process->space->user_data;
    if (probe && thread->is_exiting)
        g_hash_table_insert(leak_state_get_process(probe->image)->exited_thread_sps,
                            GSIZE_TO_POINTER(registers_get_thread_pointer(&thread->registers)),
                            GSIZE_TO_POINTER(registers_get_sp(&thread->registers)));
    g_clear_pointer(&leak_state_get_thread(recorded_thread)->exit_registers, g_free);
}

static void clear_process(RecordedProcess *image) {
    g_clear_pointer(&leak_state_get_process(image)->exited_thread_sps, g_hash_table_unref);
}

const DataSource leaks_data_source = {
    .recording_state_size = sizeof(LeaksRecording),
    .process_state_size = sizeof(LeaksProcess),
    .thread_state_size = sizeof(LeaksThread),
    .poll = poll_scans,
    .handle_scan_request = handle_scan_request,
    .prepare_close = prepare_close,
    .end_recording = wait_for_scans,
    .end_process = end_process,
    .clear_process = clear_process,
    .handle_exit_stop = handle_exit_stop,
    .end_thread = end_thread,
    .get_hooks = get_hooks,
    .start_probe = start_probe,
    .handle_notification = handle_notification,
};
