#include "collector/recording/lifecycle.h"

#include <elf.h>
#include <string.h>

#include "base/procfs.h"
#include "collector/hooks/probe_events.h"
#include "collector/hooks/probe_requests.h"
#include "collector/hooks/probe_setup.h"
#include "collector/recording/data_source.h"
#include "collector/recording/function_scope.h"
#include "collector/shared/lock_table.h"

static bool is_at_first_instruction(const Process *process, const LoadObject *program) {
    const Thread *thread = process->threads->len == 1 ? process->threads->pdata[0] : nullptr;
    /* The C library sets the thread pointer before its first allocation. */
    return program && thread && thread->phase == THREAD_STOPPED && !process->is_forked &&
           !registers_get_thread_pointer(&thread->registers);
}

RecordedProcess *lifecycle_start_process(Recording *recording, Process *process) {
    pid_t tid = process_get_live_tid(process);
    if (!process->is_forked)
        process_refresh_modules(process);
    const LoadObject *program =
        module_map_find_object(process->space->modules, procfs_read_auxv_entry(tid, AT_ENTRY));
    g_autofree char *command_line = procfs_read_command_line(tid);
    RecordedProcess *image = process->user_data = g_new(RecordedProcess, 1);
    *image = (RecordedProcess){recording,
                               process_ref(process),
                               .start_ns = time_get_monotonic_ns(),
                               .threads = g_ptr_array_new(),
                               .is_recorded_from_start = is_at_first_instruction(process, program),
                               .locks = lock_table_new()};
    data_sources_init_process(image);
    uint32_t object_id =
        program ? stack_interner_intern_object(recording->interner, program->module) : 0;
    image->id = RECORD(recording, RECORD_IMAGE,
                       .image = {recording_get_elapsed_ns(recording), process->pid,
                                 process->parent_pid, object_id, command_line ?: ""});
    g_ptr_array_add(recording->images, image);
    FOR_EACH_POINTER (Thread, thread, process->threads) {
        if (thread_is_live(thread))
            lifecycle_start_thread(image, thread);
    }
    CALL_DATA_SOURCES(recording, start_process, image);
    if (process->is_32_bit)
        recorded_process_add_note(
            image, NOTE_WARNING,
            "the program is 32-bit: its times are recorded, but its stacks and its heap are not");
    return image;
}

void lifecycle_add_process(Recording *recording, Process *process) {
    g_autoptr(GError) error = nullptr;
    RecordedProcess *image = lifecycle_start_process(recording, process);
    if (!probe_start(image, &error))
        recorded_process_add_note(image, NOTE_HEAP_UNTRACED, error->message);
    CALL_DATA_SOURCES(recording, finish_process_start, image);
}

void lifecycle_end_process(RecordedProcess *image, EndKind kind, int status) {
    Recording *recording = image->recording;
    probe_drain_rings(image->probe);
    if (kind == END_UNRECORDED)
        CALL_DATA_SOURCES(recording, record_sample_point, image);
    while (image->threads->len)
        lifecycle_end_thread(image->threads->pdata[0]);
    CALL_DATA_SOURCES(recording, end_process, image, kind);
    probe_free(image->probe);
    CALL_DATA_SOURCES(recording, clear_process, image);
    RECORD(recording, RECORD_IMAGE_END,
           .image_end = {recording_get_elapsed_ns(recording), image->id, kind, (unsigned)status});
    g_ptr_array_remove(recording->images, image);
    g_ptr_array_unref(image->threads);
    g_hash_table_unref(image->locks);
    image->process->user_data = nullptr;
    process_unref(image->process);
    data_sources_free_states(image->source_states);
    g_free(image);
}

void lifecycle_start_thread(RecordedProcess *image, Thread *thread) {
    Recording *recording = image->recording;
    RecordedThread *recorded_thread = thread->user_data = g_new(RecordedThread, 1);
    *recorded_thread = (RecordedThread){image, thread_ref(thread)};
    data_sources_init_thread(recorded_thread);
    ProcStat stat;
    if (procfs_read_thread_stat(thread->tid, &stat))
        memcpy(recorded_thread->name, stat.name, sizeof recorded_thread->name);
    recorded_thread->id = RECORD(recording, RECORD_THREAD,
                                 .thread = {recording_get_elapsed_ns(recording), image->id,
                                            thread->tid, recorded_thread->name});
    g_ptr_array_add(image->threads, recorded_thread);
    CALL_DATA_SOURCES(recording, start_thread, recorded_thread);
}

void lifecycle_end_thread(RecordedThread *recorded_thread) {
    RecordedProcess *image = recorded_thread->image;
    Recording *recording = image->recording;
    probe_remove_thread(image->process->space->user_data, recorded_thread);
    CALL_DATA_SOURCES(recording, end_thread, recorded_thread);
    uint64_t end_ns =
        recording_convert_time(recording, recorded_thread->end_ns ?: time_get_monotonic_ns());
    /* The files in /proc/PID become unreadable when the last thread exits. */
    if (!recording->is_closing && image->threads->len == 1)
        CALL_DATA_SOURCES(recording, record_sample_point, image);
    RECORD(recording, RECORD_THREAD_END, .thread_end = {end_ns, recorded_thread->id});
    Thread *thread = recorded_thread->thread;
    thread->user_data = nullptr;
    g_ptr_array_remove(image->threads, recorded_thread);
    function_scope_end_call(recorded_thread);
    thread_unref(thread);
    data_sources_free_states(recorded_thread->source_states);
    g_free(recorded_thread);
}
