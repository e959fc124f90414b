#include "collector/heap/heap.h"

#include <string.h>

#include "collector/heap/mappings.h"
#include "collector/shared/radix_sort.h"

/* The blocks of an earlier slice that were freed in the current slice. */
typedef struct {
    uint64_t origin; /* the site index in the high half, the slice index in the low half */
    uint64_t block_count;
} FreeCount;

static_assert(sizeof(FreeCount) == sizeof(RadixSortItem));

/* A size of at least MIN_LARGE_SIZE is interned in `large_sizes`. Its size key is its id in
 * `large_sizes` | MIN_LARGE_SIZE. */
constexpr uint32_t MIN_LARGE_SIZE = UINT32_C(1) << 31;
constexpr uint32_t MAPPING_SIZE_KEY = UINT32_MAX;

/* With more than MAX_CACHED_SITES sites, the site table exceeds the CPU cache. */
constexpr size_t MAX_CACHED_SITES = 8192;

#define ALWAYS_INLINE inline __attribute__((always_inline))

Heap *heap_new(RecordedProcess *image, size_t source_index) {
    Heap *heap = g_new(Heap, 1);
    *heap = (Heap){image,
                   source_index,
                   .live = {.sites = g_array_new(FALSE, TRUE, sizeof(HeapSite)),
                            .slice_ids = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
                            .mappings = mappings_new()},
                   .slice_index = 1,
                   .peak_id = 1,
                   .slice_start_peak_id = 1,
                   .changed_sites = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
                   .frees = g_array_new(FALSE, FALSE, sizeof(FreeCount))};
    g_array_set_size(heap->live.sites, 1);
    g_array_set_size(heap->live.slice_ids, 1);
    block_table_init(&heap->live.blocks);
    site_table_init(&heap->site_table);
    return heap;
}

void heap_free(Heap *heap) {
    if (!heap)
        return;
    block_table_clear(&heap->live.blocks);
    site_table_clear(&heap->site_table);
    pair_set_clear(&heap->large_sizes);
    g_array_unref(heap->live.sites);
    g_array_unref(heap->live.slice_ids);
    g_array_unref(heap->changed_sites);
    g_array_unref(heap->frees);
    g_tree_unref(heap->live.mappings);
    g_free(heap);
}

static uint64_t get_thread_stack_key(const RecordedThread *recorded_thread, uint32_t stack_id) {
    return (uint64_t)recorded_thread->id << 32 | stack_id;
}

static uint32_t intern_site(Heap *heap, const RecordedThread *recorded_thread, uint32_t stack_id,
                            uint64_t size, bool is_mapping) {
    uint32_t size_key = is_mapping ? MAPPING_SIZE_KEY : (uint32_t)size;
    if (size >= MIN_LARGE_SIZE)
        size_key = MIN_LARGE_SIZE |
                   pair_set_intern(&heap->large_sizes, (uint32_t)(size >> 32), (uint32_t)size);
    uint64_t thread_stack_key = get_thread_stack_key(recorded_thread, stack_id);
    uint32_t site_index =
        site_table_find_entry(&heap->site_table, thread_stack_key, size_key)->site_index;
    if (site_index)
        return site_index;
    site_index = heap->live.sites->len;
    HeapSite site = {size, RECORD(heap->image->recording, RECORD_SITE,
                                  .site = {is_mapping ? SITE_MAPPING : SITE_HEAP,
                                           recorded_thread->id, stack_id, size})};
    g_array_append_val(heap->live.sites, site);
    g_array_set_size(heap->changed_sites, site_index / 64 + 1);
    site_table_add_entry(&heap->site_table, (SiteEntry){thread_stack_key, size_key, site_index});
    return site_index;
}

/* Like intern_site() for a heap block, with the common case inline. */
static ALWAYS_INLINE uint32_t intern_block_site(Heap *heap, const RecordedThread *recorded_thread,
                                                uint32_t stack_id, uint64_t size) {
    uint64_t thread_stack_key = get_thread_stack_key(recorded_thread, stack_id);
    uint32_t site_index =
        size < MIN_LARGE_SIZE
            ? site_table_find_entry(&heap->site_table, thread_stack_key, (uint32_t)size)->site_index
            : 0;
    return G_LIKELY(site_index) ? site_index
                                : intern_site(heap, recorded_thread, stack_id, size, false);
}

static ALWAYS_INLINE HeapSite *mark_site_changed(Heap *heap, uint32_t site_index) {
    HeapSite *site = live_heap_get_site(&heap->live, site_index);
    if (G_UNLIKELY(site->peak_id < heap->slice_start_peak_id))
        g_array_index(heap->changed_sites, uint64_t, site_index / 64) |= UINT64_C(1)
                                                                         << site_index % 64;
    return site;
}

/* Branch-free, because new peaks of a growing heap are unpredictable. */
static ALWAYS_INLINE void adjust_live_blocks(Heap *heap, HeapSite *site, int64_t block_delta) {
    site->change_since_peak =
        (site->change_since_peak & -(int64_t)(site->peak_id == heap->peak_id)) + block_delta;
    site->peak_id = heap->peak_id;
    heap->live.total_bytes += (uint64_t)block_delta * site->size;
    if (block_delta > 0) {
        heap->peak_id += heap->live.total_bytes > heap->peak_bytes;
        heap->peak_bytes = MAX(heap->peak_bytes, heap->live.total_bytes);
    }
}

static ALWAYS_INLINE HeapSite *count_frees(Heap *heap, Block block, uint64_t block_count) {
    HeapSite *site = mark_site_changed(heap, block.site_index);
    if (block.slice_index == heap->slice_index) {
        site->freed_count += block_count;
        return site;
    }
    uint64_t origin = (uint64_t)block.site_index << 32 | block.slice_index;
    uint32_t *free_index = &heap->free_cache[stub_hash_key(origin, __builtin_ctz(FREE_CACHE_SIZE))];
    if (G_UNLIKELY(*free_index >= heap->frees->len ||
                   g_array_index(heap->frees, FreeCount, *free_index).origin != origin)) {
        *free_index = heap->frees->len;
        g_array_append_vals(heap->frees, &(FreeCount){origin}, 1);
    }
    g_array_index(heap->frees, FreeCount, *free_index).block_count += block_count;
    return site;
}

static ALWAYS_INLINE void remove_from_filter(Heap *heap, Address address) {
    if (G_UNLIKELY(heap->filter))
        heap->filter[stub_hash_key(address, STUB_FILTER_BITS)]--;
}

/* Returns the size of `block`, or 0 if its address is 0. `recorded_thread` is the freeing thread,
 * or null if the block must not count as temporary. */
static ALWAYS_INLINE uint64_t record_free(Heap *heap, RecordedThread *recorded_thread,
                                          Block block) {
    if (!block.address)
        return 0;
    remove_from_filter(heap, block.address);
    HeapSite *site = count_frees(heap, block, 1);
    adjust_live_blocks(heap, site, -1);
    site->temporary_count +=
        recorded_thread &&
        heap_get_thread(heap, recorded_thread)->last_allocated_address == block.address;
    return site->size;
}

/* Returns the site, or null if the allocation is not recorded. */
static ALWAYS_INLINE HeapSite *record_allocation(Heap *heap, RecordedThread *recorded_thread,
                                                 const Event *event, uint64_t hash) {
    Recording *recording = heap->image->recording;
    if (G_UNLIKELY(!event->address || !event->has_stack))
        return nullptr;
    if (G_UNLIKELY(recording->pause_reasons)) {
        remove_from_filter(heap, event->address);
        return nullptr;
    }
    uint32_t site_index = intern_block_site(heap, recorded_thread, event->stack_id, event->size);
    /* If the address is already live, its free was not traced, as when a whole pool is reset. */
    Block block = {event->address, site_index, heap->slice_index};
    record_free(heap, nullptr, block_table_insert_block(&heap->live.blocks, block, hash));
    HeapSite *site = mark_site_changed(heap, site_index);
    adjust_live_blocks(heap, site, 1);
    site->allocated_count++;
    recording->counters.allocation_count++;
    heap_get_thread(heap, recorded_thread)->last_allocated_address = event->address;
    return site;
}

/* Sets the old block of the thread's realloc call, and returns the previous one. */
static ALWAYS_INLINE Block replace_realloc_block(Heap *heap, const RecordedThread *recorded_thread,
                                                 Block block) {
    HeapThread *thread = heap_get_thread(heap, recorded_thread);
    Block previous_block = thread->realloc_block;
    heap->live.pending_realloc_count += (block.address != 0) - (previous_block.address != 0);
    thread->realloc_block = block;
    return previous_block;
}

void heap_end_thread(Heap *heap, const RecordedThread *recorded_thread) {
    replace_realloc_block(heap, recorded_thread, (Block){});
}

static void finish_realloc(Heap *heap, RecordedThread *recorded_thread, const Event *event,
                           uint64_t hash) {
    Block old_block = replace_realloc_block(heap, recorded_thread, (Block){});
    /* A failed realloc leaves the old block allocated. */
    if (!event->address && event->size) {
        if (old_block.address)
            record_free(heap, nullptr,
                        block_table_insert_block_slow_path(&heap->live.blocks, old_block));
        return;
    }
    uint64_t old_size = record_free(heap, recorded_thread, old_block);
    HeapSite *site = record_allocation(heap, recorded_thread, event, hash);
    if (site && old_block.address && old_size < site->size)
        site->realloc_growth_count++;
}

/* Precondition: the kind of `event` is in BLOCK_EVENT_KINDS. */
static ALWAYS_INLINE void handle_block_event(Heap *heap, const Event *event, uint64_t hash) {
    RecordedThread *recorded_thread = event->owner;
    switch (event->kind) {
    case STUB_FREE:
        record_free(heap, recorded_thread,
                    block_table_remove_block(&heap->live.blocks, event->address, hash));
        break;
    case STUB_ALLOCATE:
        record_allocation(heap, recorded_thread, event, hash);
        break;
    case STUB_REALLOCATING:
        record_free(heap, nullptr, heap_get_thread(heap, recorded_thread)->realloc_block);
        replace_realloc_block(heap, recorded_thread,
                              block_table_remove_block(&heap->live.blocks, event->address, hash));
        break;
    case STUB_REALLOCATED:
        finish_realloc(heap, recorded_thread, event, hash);
        break;
    case STUB_WRAP:
    case STUB_CACHE_STACK:
    case STUB_MAP:
    case STUB_REMAP:
    case STUB_UNMAP:
    case STUB_WAIT:
    case STUB_WAIT_END:
    case STUB_RELEASE:
    case STUB_EVENT_KIND_COUNT:
        break;
    }
}

static ALWAYS_INLINE void prefetch_site(const Heap *heap, const Event *event) {
    const SiteTable *table = &heap->site_table;
    size_t slot = site_table_get_home_slot(
        table, get_thread_stack_key(event->owner, event->stack_id), (uint32_t)event->size);
    __builtin_prefetch(&table->entries[slot]);
}

size_t heap_handle_events(Heap *heap, const Event *events, size_t event_count) {
    /* PREFETCH_DISTANCE is small, because the CPU drops prefetches when its fill buffers are full.
     */
    constexpr int PREFETCH_DISTANCE = 8;
    bool should_prefetch_sites = heap->site_table.entry_count > MAX_CACHED_SITES;
    uint64_t hashes[PREFETCH_DISTANCE];
    for (size_t i = 0; i < MIN(event_count, PREFETCH_DISTANCE); i++)
        block_table_prefetch_bucket(&heap->live.blocks,
                                    hashes[i] = block_table_hash_address(events[i].address));
    size_t i = 0;
    for (; i < event_count && (BLOCK_EVENT_KINDS >> events[i].kind & 1); i++) {
        uint64_t hash = hashes[i % PREFETCH_DISTANCE];
        if (i + PREFETCH_DISTANCE < event_count)
            block_table_prefetch_bucket(&heap->live.blocks,
                                        hashes[i % PREFETCH_DISTANCE] = block_table_hash_address(
                                            events[i + PREFETCH_DISTANCE].address));
        if (should_prefetch_sites && i + PREFETCH_DISTANCE < event_count)
            prefetch_site(heap, &events[i + PREFETCH_DISTANCE]);
        handle_block_event(heap, &events[i], hash);
    }
    return i;
}

Block heap_add_pages(Heap *heap, const RecordedThread *recorded_thread, uint32_t stack_id,
                     uint64_t page_count) {
    Block origin = {0, intern_site(heap, recorded_thread, stack_id, PAGE_BYTES, true),
                    heap->slice_index};
    mark_site_changed(heap, origin.site_index)->allocated_count += page_count;
    return origin;
}

void heap_remove_pages(Heap *heap, Block origin, uint64_t page_count) {
    count_frees(heap, origin, page_count);
}

bool heap_fill_filter(const Heap *heap, _Atomic uint16_t *filter) {
    if (heap->live.blocks.block_count > 2 << STUB_FILTER_BITS)
        return false;
    memset(filter, 0, sizeof *filter << STUB_FILTER_BITS);
    g_autofree Block *blocks = block_table_copy_blocks(&heap->live.blocks);
    for (size_t i = 0; i < heap->live.blocks.block_count; i++)
        filter[stub_hash_key(blocks[i].address, STUB_FILTER_BITS)] = 1;
    FOR_EACH_RECORDED_THREAD(recorded_thread, heap->image) {
        filter[stub_hash_key(heap_get_thread(heap, recorded_thread)->realloc_block.address,
                             STUB_FILTER_BITS)] = 1;
    }
    return true;
}

static void write_site(Heap *heap, HeapSite *site) {
    int64_t peak_extra_count = site->peak_id == heap->peak_id ? -site->change_since_peak : 0;
    if (site->allocated_count || site->temporary_count || peak_extra_count)
        RECORD(heap->image->recording, RECORD_HEAP,
               .heap = {site->id, site->allocated_count, site->freed_count, site->temporary_count,
                        site->realloc_growth_count, peak_extra_count});
    site->allocated_count = site->freed_count = site->temporary_count = site->realloc_growth_count =
        0;
}

static void write_frees(Heap *heap) {
    FreeCount *frees = (FreeCount *)heap->frees->data;
    radix_sort_items(frees, heap->frees->len);
    for (guint i = 0; i < heap->frees->len; i++) {
        if (i + 1 < heap->frees->len && frees[i + 1].origin == frees[i].origin)
            frees[i + 1].block_count += frees[i].block_count;
        else
            RECORD(
                heap->image->recording, RECORD_FREE,
                .free = {live_heap_get_site(&heap->live, frees[i].origin >> 32)->id,
                         g_array_index(heap->live.slice_ids, uint32_t, (uint32_t)frees[i].origin),
                         frees[i].block_count});
    }
    g_array_set_size(heap->frees, 0);
}

void heap_end_slice(Heap *heap) {
    if (!heap)
        return;
    Recording *recording = heap->image->recording;
    heap->live.was_paused |= recording->pause_reasons != 0;
    uint64_t *changed_sites = (uint64_t *)heap->changed_sites->data;
    guint word_index = 0;
    while (word_index < heap->changed_sites->len && !changed_sites[word_index])
        word_index++;
    if (word_index == heap->changed_sites->len)
        return;
    uint32_t slice_id =
        RECORD(recording, RECORD_SLICE,
               .slice = {recording_get_elapsed_ns(recording), heap->image->id, heap->peak_bytes});
    /* Sites are written in index order, because the file stores their ids as deltas. */
    for (; word_index < heap->changed_sites->len; word_index++)
        for (; changed_sites[word_index];
             changed_sites[word_index] &= changed_sites[word_index] - 1)
            write_site(heap, live_heap_get_site(&heap->live,
                                                64 * word_index +
                                                    __builtin_ctzll(changed_sites[word_index])));
    write_frees(heap);
    g_array_append_val(heap->live.slice_ids, slice_id);
    heap->slice_index++;
    heap->peak_bytes = heap->live.total_bytes;
    heap->slice_start_peak_id = ++heap->peak_id;
}
