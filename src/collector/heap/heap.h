/* Pairs an image's frees with its allocations, and writes counts for each site and slice. */
#pragma once

#include "collector/heap/site_table.h"
#include "collector/recording/recorded_process.h"
#include "collector/rings/drain.h"
#include "collector/shared/live_heap.h"

constexpr int FREE_CACHE_SIZE = 1 << 12;

/* The StubEventKinds of heap_handle_events() and of mappings_handle_event(), one bit each. */
constexpr unsigned BLOCK_EVENT_KINDS =
    1 << STUB_FREE | 1 << STUB_ALLOCATE | 1 << STUB_REALLOCATING | 1 << STUB_REALLOCATED;
constexpr unsigned MAPPING_EVENT_KINDS = 1 << STUB_MAP | 1 << STUB_REMAP | 1 << STUB_UNMAP;

typedef struct {
    Address last_allocated_address;
    Block realloc_block;    /* the old block of its current realloc call */
    bool did_unmap_tracked; /* its last munmap or mremap overlapped a tracked mapping */
} HeapThread;

typedef struct {
    RecordedProcess *image;
    size_t source_index; /* of the HeapThread in `RecordedThread.source_states` */
    LiveHeap live;
    SiteTable site_table;
    PairSet large_sizes; /* the sizes that do not fit in the key of a site */

    /* The current slice. */
    uint32_t slice_index;  /* `live.slice_ids->len`, cached for the event path */
    GArray *changed_sites; /* a bitmap, in uint64_t words, indexed by site */
    GArray *frees;         /* FreeCounts */
    uint64_t peak_bytes;
    uint64_t peak_id; /* incremented at each new peak and at the start of each slice */
    uint64_t slice_start_peak_id;

    _Atomic uint16_t *filter;             /* the stub's counts of sampled blocks, or null */
    uint32_t free_cache[FREE_CACHE_SIZE]; /* by hash of the origin, a likely index into `frees` */
} Heap;

Heap *heap_new(RecordedProcess *image, size_t source_index);

/* heap_free() and heap_end_slice() do nothing if `heap` is null. */
void heap_free(Heap *heap);
void heap_end_slice(Heap *heap);

/* Discards the pending realloc call of a thread that ends. */
void heap_end_thread(Heap *heap, const RecordedThread *recorded_thread);

/* Handles the leading `events` that are in BLOCK_EVENT_KINDS, and returns their count. */
size_t heap_handle_events(Heap *heap, const Event *events, size_t event_count);

/* Marks the live blocks in the stub's `filter`. Returns false, changing nothing, if there are too
 * many for the filter to be useful. */
bool heap_fill_filter(const Heap *heap, _Atomic uint16_t *filter);

/* Accounts for a mapping as `page_count` blocks of one page. heap_add_pages() returns their site
 * and slice, which the caller passes to heap_remove_pages() as `origin`. */
Block heap_add_pages(Heap *heap, const RecordedThread *recorded_thread, uint32_t stack_id,
                     uint64_t page_count);
void heap_remove_pages(Heap *heap, Block origin, uint64_t page_count);

static inline HeapThread *heap_get_thread(const Heap *heap, const RecordedThread *recorded_thread) {
    return recorded_thread->source_states[heap->source_index];
}
