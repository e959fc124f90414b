/* The live blocks and mappings of a process image. The heap source maintains them, and other
 * sources read them through `RecordedProcess.live_heap`. */
#pragma once

#include "collector/shared/block_table.h"

typedef struct {
    uint64_t size;
    uint32_t id; /* the id of its RECORD_SITE */
    /* Block counts in the current slice. */
    uint32_t temporary_count, realloc_growth_count;
    uint64_t allocated_count, freed_count;
    int64_t change_since_peak; /* the net change in live blocks since the peak `peak_id` */
    uint64_t peak_id;          /* the heap's `peak_id` at the site's last change */
} HeapSite;

typedef struct {
    Range range;
    Block origin;            /* its site index is 0 if the mapping is not recorded */
    bool is_allocator_owned; /* the allocator has created it, not the program */
} TrackedMapping;

/* The sites and slices of a Block are indexes, from 1, into `sites` and `slice_ids`. */
typedef struct LiveHeap {
    BlockTable blocks;
    uint64_t total_bytes; /* the total size of `blocks` */
    GArray *sites;
    GArray *slice_ids;              /* the record ids of the slices that have ended */
    GTree *mappings;                /* TrackedMappings, each its own key, ordered by address */
    unsigned pending_realloc_count; /* the blocks that are not in `blocks` during a realloc call */
    bool was_paused;                /* allocations may be missing because of a pause */
} LiveHeap;

static inline HeapSite *live_heap_get_site(const LiveHeap *heap, uint32_t site_index) {
    return &g_array_index(heap->sites, HeapSite, site_index);
}
