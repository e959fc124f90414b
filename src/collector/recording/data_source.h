/* The interface of a data source: one kind of data that a recording collects.
 *
 * A source is a directory that defines a `const DataSource`, and a row in `all_data_sources` in
 * recorder/data_sources.c. Each callback is called for all sources in the order of that array,
 * regardless of the settings, and may be null. A source includes no header of another source;
 * state that two of them need is in collector/shared/. */
#pragma once

#include "collector/hooks/hook_table.h"
#include "collector/recording/recorded_process.h"
#include "collector/rings/drain.h"

struct DataSource {
    /* The sizes of the source's private state, or 0. The state is zeroed before any callback
     * receives its recording, process image or thread, and is freed after the last one. */
    size_t recording_state_size, process_state_size, thread_state_size;

    /* Not null if the source also resolves the stacks of a language runtime. */
    const struct Runtime *runtime;

    /* ---- The recording ---- */

    /* Called before the experiment is created. A failure prevents the recording. */
    bool (*check_settings)(const CollectorSettings *settings, GError **error);
    /* Called before the first process image starts. */
    void (*start_recording)(Recording *recording);
    /* Returns the maximum time in ns that the event loop may sleep, or UINT64_MAX. */
    uint64_t (*get_poll_timeout)(const Recording *recording, uint64_t now_ns);
    /* Called in every iteration of the event loop, after `poll_process`. */
    void (*poll)(Recording *recording, uint64_t now_ns);
    /* Called after `flush_process`, before the experiment is written to disk. */
    void (*flush)(Recording *recording);
    /* Called for client_scan_heap(). May run iterations of the event loop. */
    void (*handle_scan_request)(Recording *recording);
    /* Called while the hooks are still installed. `is_closing` is set if the start has failed. */
    void (*prepare_close)(Recording *recording);
    /* Called after the last process image has ended. May run iterations of the event loop. */
    void (*end_recording)(Recording *recording);

    /* ---- A process image ---- */

    /* Called after `start_thread` for the existing threads, before any hook is installed. */
    void (*start_process)(RecordedProcess *image);
    /* Called once the initial hooks, if any, are installed. */
    void (*finish_process_start)(RecordedProcess *image);
    /* Called in every iteration of the event loop. */
    void (*poll_process)(RecordedProcess *image);
    /* Ends the current slice. The rings have been drained. */
    void (*end_slice)(RecordedProcess *image);
    /* Writes all buffered data, before a sample point or a flush. The rings have been drained. */
    void (*flush_process)(RecordedProcess *image);
    /* Writes the data of a sample point. Also called once before the image ends. */
    void (*record_sample_point)(RecordedProcess *image);
    /* Called when the recording has been paused or resumed, after the POINT_PAUSE or POINT_RESUME
     * sample point. */
    void (*handle_pause_change)(RecordedProcess *image);
    /* Called when a runtime starts to supply stacks, so that cached thread stacks are outdated. */
    void (*invalidate_stacks)(RecordedProcess *image);
    /* Adds the image's contribution to `status`. */
    void (*add_status)(const RecordedProcess *image, ClientStatus *status);
    /* Called after `end_thread` for all threads, while `image->probe` still exists. */
    void (*end_process)(RecordedProcess *image, EndKind kind);
    /* Called after the probe is freed. Releases what the process state owns. */
    void (*clear_process)(RecordedProcess *image);

    /* ---- A thread ---- */

    void (*start_thread)(RecordedThread *recorded_thread);
    /* Called while the thread is stopped for a requested snapshot, and again once it is resumed. */
    void (*capture_snapshot)(RecordedThread *recorded_thread);
    void (*finish_snapshot)(RecordedThread *recorded_thread);
    /* Called at PTRACE_EVENT_EXIT, before `end_thread`. Not every thread reaches that stop. */
    void (*handle_exit_stop)(RecordedThread *recorded_thread);
    /* Called after the thread's ring is drained. Releases what the thread state owns. */
    void (*end_thread)(RecordedThread *recorded_thread);

    /* ---- Hooks ---- */

    /* Returns the functions to hook for `recording`, possibly none. The rows must be static. */
    HookRows (*get_hooks)(const Recording *recording);
    /* Called when `image->probe` has been created, which can be long after `start_process`. */
    void (*start_probe)(RecordedProcess *image);
    /* Sets the source's fields in the shared memory, before the stub is enabled. Not called if the
     * hooks are traps. */
    void (*configure_stub)(RecordedProcess *image, StubSharedMemory *shared);
    /* Called once during a long pause, to reduce the events that the stub sends until the recording
     * resumes. */
    void (*filter_paused_events)(RecordedProcess *image, StubSharedMemory *shared);
    /* The StubEventKinds that `handle_events` receives, one bit each. A kind has one source. */
    unsigned event_kinds;
    /* Handles a prefix of the `event_count` events, and returns its length, at least 1. The kind of
     * the first event is in `event_kinds`. The `owner` of an event is its RecordedThread. */
    size_t (*handle_events)(RecordedProcess *image, const Event *events, size_t event_count);
    /* Called for every HOOK_NOTIFY call, while the thread waits; see probe_handle_notification().
     */
    void (*handle_notification)(RecordedThread *recorded_thread, NotifyKind kind,
                                const Registers *caller);
};

#define FOR_EACH_DATA_SOURCE(source, recording)                                   \
    for (const DataSource *const *source##_entry = (recording)->sources, *source; \
         (source = *source##_entry); source##_entry++)

/* Calls the member `callback` of each source that has one, with the remaining arguments. */
#define CALL_DATA_SOURCES(recording, callback, ...) \
    FOR_EACH_DATA_SOURCE(called_source, recording)  \
    (called_source->callback ? called_source->callback(__VA_ARGS__) : (void)0)

/* Sets the sources of `recording` and allocates their recording states. `sources` is terminated by
 * null, and must outlive the recording. */
void data_sources_init_recording(Recording *recording, const DataSource *const *sources);

/* Each allocates the `source_states` of its argument. */
void data_sources_init_process(RecordedProcess *image);
void data_sources_init_thread(RecordedThread *recorded_thread);

/* Frees the `source_states` of a recording, a process image or a thread. */
void data_sources_free_states(void *states[MAX_DATA_SOURCES]);

/* Returns the index of `source` in each `source_states`. Precondition: `recording` has `source`. */
static inline size_t data_source_get_index(const DataSource *source, const Recording *recording) {
    size_t index = 0;
    while (recording->sources[index] != source)
        index++;
    return index;
}

static inline void *data_source_get_recording_state(const DataSource *source,
                                                    const Recording *recording) {
    return recording->source_states[data_source_get_index(source, recording)];
}

static inline void *data_source_get_process_state(const DataSource *source,
                                                  const RecordedProcess *image) {
    return image->source_states[data_source_get_index(source, image->recording)];
}

static inline void *data_source_get_thread_state(const DataSource *source,
                                                 const RecordedThread *recorded_thread) {
    return recorded_thread
        ->source_states[data_source_get_index(source, recorded_thread->image->recording)];
}
