#include "collector/heap/heap_source.h"

#include "collector/heap/heap.h"
#include "collector/heap/heap_hooks.h"
#include "collector/heap/mappings.h"

typedef struct {
    Heap *heap; /* null unless the heap is traced and the image has a probe */
} HeapProcess;

static HeapProcess *get_process_state(const RecordedProcess *image) {
    return data_source_get_process_state(&heap_data_source, image);
}

static HookRows get_hooks(const Recording *recording) {
    return recording->settings.is_heap_enabled ? heap_hooks_get_rows() : (HookRows){};
}

static void start_probe(RecordedProcess *image) {
    if (!image->recording->settings.is_heap_enabled)
        return;
    Heap *heap = heap_new(image, data_source_get_index(&heap_data_source, image->recording));
    get_process_state(image)->heap = heap;
    image->live_heap = &heap->live;
}

static void configure_stub(RecordedProcess *image, StubSharedMemory *shared) {
    Heap *heap = get_process_state(image)->heap;
    shared->sample_bytes = settings_get_heap_sample_bytes(&image->recording->settings);
    if (heap && shared->sample_bytes)
        heap->filter = shared->tracked_block_counts;
}

/* During a pause, the stub needs to send only the frees of recorded blocks. */
static void filter_paused_events(RecordedProcess *image, StubSharedMemory *shared) {
    const Heap *heap = get_process_state(image)->heap;
    if (heap && heap_fill_filter(heap, shared->tracked_block_counts))
        shared->filters_frees = true;
}

static size_t handle_events(RecordedProcess *image, const Event *events, size_t event_count) {
    Heap *heap = get_process_state(image)->heap;
    if (heap && (BLOCK_EVENT_KINDS >> events->kind & 1))
        return heap_handle_events(heap, events, event_count);
    if (heap)
        mappings_handle_event(heap, events);
    return 1;
}

static void end_slice(RecordedProcess *image) {
    heap_end_slice(get_process_state(image)->heap);
}

static void add_status(const RecordedProcess *image, ClientStatus *status) {
    status->live_bytes += image->live_heap ? image->live_heap->total_bytes : 0;
}

static void end_thread(RecordedThread *recorded_thread) {
    Heap *heap = get_process_state(recorded_thread->image)->heap;
    if (heap)
        heap_end_thread(heap, recorded_thread);
}

static void end_process(RecordedProcess *image, EndKind) {
    end_slice(image);
}

static void clear_process(RecordedProcess *image) {
    image->live_heap = nullptr;
    g_clear_pointer(&get_process_state(image)->heap, heap_free);
}

const DataSource heap_data_source = {
    .process_state_size = sizeof(HeapProcess),
    .thread_state_size = sizeof(HeapThread),
    .end_slice = end_slice,
    .flush_process = end_slice,
    .add_status = add_status,
    .end_process = end_process,
    .clear_process = clear_process,
    .end_thread = end_thread,
    .get_hooks = get_hooks,
    .start_probe = start_probe,
    .configure_stub = configure_stub,
    .filter_paused_events = filter_paused_events,
    .event_kinds = BLOCK_EVENT_KINDS | MAPPING_EVENT_KINDS,
    .handle_events = handle_events,
};
