/* The recording state of a process image and of its threads. These are the `user_data` of the
 * tracer's Process and Thread. Data sources have separate private state: see data_source.h. */
#pragma once

#include "collector/recording/recording.h"

typedef struct Probe Probe;
typedef struct Ring Ring;

/* One process image: it ends at exit, at exec or when the recording closes. */
typedef struct {
    Recording *recording;
    Process *process;
    uint32_t id; /* of its RECORD_IMAGE */
    uint64_t start_ns;
    GPtrArray *threads; /* oldest first; includes exited threads whose events are still queued */
    bool is_recorded_from_start; /* from its first instruction */
    Probe *probe; /* null if nothing is hooked, or if another image owns the address space */
    unsigned module_change_count; /* ModuleMap.change_count at the last poll of the load objects */
    unsigned next_module_poll_ms; /* since `start_ns` */

    /* State that several data sources use; see collector/shared/. */
    struct LiveHeap *live_heap; /* null if the heap is not traced */
    GHashTable *locks;

    void *source_states[MAX_DATA_SOURCES];
} RecordedProcess;

typedef struct {
    RecordedProcess *image;
    Thread *thread;
    uint32_t id; /* of its RECORD_THREAD */
    char name[16];
    uint64_t end_ns; /* set by `end_thread`: the monotonic time up to which it is accounted for */

    Ring *ring;
    Address outer_frame_address; /* with trap hooks: the synthetic frame of its outermost allocator
                                    call */
    Address scope_sp; /* sp at the entry of the function of --during, or 0 if outside it */
    Address scope_return_address;
    struct Lock *awaited_lock; /* the lock of its current traced wait, or null */

    void *source_states[MAX_DATA_SOURCES];
} RecordedThread;

/* Writes a RECORD_NOTE. A warning is also sent to the client immediately. */
void recorded_process_add_note(RecordedProcess *image, NoteKind kind, const char *text);

/* Rereads the load objects of `image`, and inserts hooks and breakpoints in the new ones. */
void recorded_process_update_load_objects(RecordedProcess *image);

/* Writes a RECORD_THREAD_NAME if `name` differs from the thread's recorded name. */
void recorded_thread_update_name(RecordedThread *recorded_thread, const char *name);

#define FOR_EACH_RECORDED_THREAD(recorded_thread, image) \
    FOR_EACH_POINTER (RecordedThread, recorded_thread, (image)->threads)
