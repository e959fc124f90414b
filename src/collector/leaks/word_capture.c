#include "collector/leaks/word_capture.h"

#include <string.h>

#include "collector/leaks/glibc_heap.h"
#include "collector/shared/live_heap.h"
#include "stub/abi.h"
#include "tracer/proc/pagemap.h"

constexpr int BATCH_BYTES = 256 << 10;
constexpr int BATCH_WORDS = BATCH_BYTES / sizeof(Address);
constexpr int MAX_READER_THREADS = 4;

/* Reading less than MIN_BYTES_PER_READER takes less time than starting a thread. */
constexpr int MIN_BYTES_PER_READER = 2 << 20;

/* A mapping of at least SMAPS_CHECK_THRESHOLD_BYTES is skipped if smaps shows no resident page,
 * because searching an unused reservation page by page is too slow. */
constexpr uint64_t SMAPS_CHECK_THRESHOLD_BYTES = UINT64_C(16) << 30;

/* A Bloom filter, with one hash function, of the pages that contain a block. It rejects most words,
 * which point to no block. */
typedef struct {
    uint64_t *bits;
    unsigned hash_bits;
} PageFilter;

typedef struct {
    HeapSnapshot *snapshot;
    const Memory *memory;
    pid_t tid;
    PageFilter filter;
    Range read_only_span; /* spans all read-only ranges, and so all vtables */

    GMutex lock; /* protects `snapshot` and the members below */
    GCond batch_appended;
    GArray *ranges; /* the Ranges from `range_index` on have not been read */
    guint range_index;
    unsigned claimed_batch_count, appended_batch_count;
    GlibcHeapParser *heap_parser;
} WordCapture;

static inline uint64_t get_page_bit_index(PageFilter filter, Address address) {
    return stub_hash_key(address / PAGE_BYTES, filter.hash_bits);
}

static inline bool can_contain_block(PageFilter filter, Address address) {
    return filter.bits[get_page_bit_index(filter, address) / 64] >>
               get_page_bit_index(filter, address) % 64 &
           1;
}

static PageFilter build_page_filter(const HeapSnapshot *snapshot, uint64_t heap_bytes) {
    uint64_t page_count = MIN(heap_bytes / PAGE_BYTES + snapshot->block_count / 16, 1 << 24);
    unsigned hash_bits = CLAMP(g_bit_storage(page_count) + 6, 17, 25);
    PageFilter filter = {g_new0(uint64_t, (size_t)1 << (hash_bits - 6)), hash_bits};
    for (size_t i = 0; i < snapshot->block_count; i++) {
        Address start = snapshot->blocks[i].address & ~HOOK_POOL_BIT;
        uint64_t size = MIN(snapshot->sites[snapshot->blocks[i].site_index].size,
                            SMAPS_CHECK_THRESHOLD_BYTES << 6);
        for (Address page = page_align_down(start); page <= start + size; page += PAGE_BYTES)
            filter.bits[get_page_bit_index(filter, page) / 64] |=
                UINT64_C(1) << get_page_bit_index(filter, page) % 64;
    }
    return filter;
}

static bool can_contain_pointers(const Mapping *mapping) {
    bool is_device = g_str_has_prefix(mapping->name, "/dev/") &&
                     !g_str_has_prefix(mapping->name, "/dev/zero") &&
                     !g_str_has_prefix(mapping->name, "/dev/shm/");
    return mapping->is_readable &&
           (mapping->is_writable || !(mapping->is_shared || mapping->is_executable)) &&
           !is_device && !g_str_has_prefix(mapping->name, "[v") &&
           !mapping_is_injected(mapping, INJECTED_MAPPING_PREFIX);
}

/* Returns the Ranges of the populated pages that can contain pointers, or null if the search would
 * take too long. */
static GArray *find_populated_ranges(const Maps *maps, pid_t tid) {
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    g_auto(Pagemap) pagemap = pagemap_open(tid);
    g_autoptr(Maps) detailed_maps = nullptr;
    for (const Mapping *mapping = maps->mappings; mapping < maps->mappings + maps->mapping_count;
         mapping++) {
        if (!can_contain_pointers(mapping))
            continue;
        if (mapping->range.end - mapping->range.start >= SMAPS_CHECK_THRESHOLD_BYTES) {
            detailed_maps = detailed_maps ?: maps_read_detailed(tid);
            const Mapping *detailed_mapping =
                maps_find_mapping(detailed_maps, mapping->range.start);
            if (detailed_mapping && !detailed_mapping->resident_bytes)
                continue;
        }
        if (!pagemap_find_populated_ranges(&pagemap, mapping->range, mapping->is_shared, ranges))
            return nullptr;
    }
    return g_steal_pointer(&ranges);
}

static bool is_batch_needed(const WordCapture *capture, Range batch) {
    if (!glibc_heap_is_excluded(capture->heap_parser, batch))
        return true;
    while (batch.start < batch.end && !can_contain_block(capture->filter, batch.start))
        batch.start += PAGE_BYTES;
    return batch.start < batch.end;
}

/* Returns false if no batch remains. Precondition: the caller holds `capture->lock`. */
static bool claim_next_batch(WordCapture *capture, Range *batch) {
    while (capture->range_index < capture->ranges->len) {
        Range *range = &g_array_index(capture->ranges, Range, capture->range_index);
        *batch = (Range){range->start, MIN(range->end, range->start + BATCH_BYTES)};
        range->start = batch->end;
        capture->range_index += range->start == range->end;
        if (is_batch_needed(capture, *batch))
            return true;
    }
    return false;
}

/* An unreadable page is filled with zeros. */
static void read_batch(const WordCapture *capture, Range batch, char *buffer) {
    for (Address address = batch.start, read_bytes; address < batch.end;
         address += read_bytes ?: PAGE_BYTES) {
        read_bytes = memory_read_bulk(capture->memory, capture->tid, address,
                                      buffer + (address - batch.start), batch.end - address);
        if (!read_bytes)
            memset(buffer + (address - batch.start), 0, PAGE_BYTES);
    }
}

/* Stores the `values` that may point to a block or a vtable in `candidates`, and returns their
 * count. The inner loop is branchless, because pointers and other values alternate unpredictably.
 */
static size_t filter_pointer_candidates(const WordCapture *capture, Range batch,
                                        const Address *values, CapturedWord *candidates) {
    const PageFilter filter = capture->filter;
    const Range read_only_span = capture->read_only_span;
    CapturedWord *next_candidate = candidates;
    for (Address page = batch.start; page < batch.end; page += PAGE_BYTES) {
        /* A vtable pointer is relevant only if it is stored in a block. */
        uint64_t vtable_span_bytes =
            can_contain_block(filter, page) ? read_only_span.end - read_only_span.start : 0;
        for (Address address = page; address < page + PAGE_BYTES;
             address += sizeof *values, values++) {
            *next_candidate = (CapturedWord){address, *values};
            next_candidate += (can_contain_block(filter, *values) & (*values >= PAGE_BYTES)) |
                              (*values - read_only_span.start < vtable_span_bytes);
        }
    }
    return (size_t)(next_candidate - candidates);
}

/* Batches are read and filtered in parallel, but appended in ascending order of address. */
static void *run_reader_thread(void *data) {
    WordCapture *capture = data;
    g_autofree Address *values = g_new0(Address, BATCH_WORDS);
    g_autofree CapturedWord *candidates = g_new(CapturedWord, BATCH_WORDS);
    g_mutex_lock(&capture->lock);
    for (Range batch; claim_next_batch(capture, &batch);) {
        unsigned batch_index = capture->claimed_batch_count++;
        g_mutex_unlock(&capture->lock);
        read_batch(capture, batch, (char *)values);
        size_t candidate_count = filter_pointer_candidates(capture, batch, values, candidates);
        g_mutex_lock(&capture->lock);
        while (capture->appended_batch_count != batch_index)
            g_cond_wait(&capture->batch_appended, &capture->lock);
        heap_snapshot_append_words(capture->snapshot, candidates, candidate_count);
        glibc_heap_parse_pages(capture->heap_parser, batch.start, values, batch.end - batch.start);
        capture->appended_batch_count++;
        g_cond_broadcast(&capture->batch_appended);
    }
    g_mutex_unlock(&capture->lock);
    return nullptr;
}

static size_t choose_reader_count(const GArray *ranges) {
    uint64_t total_bytes = 0;
    for (guint i = 0; i < ranges->len; i++)
        total_bytes += g_array_index(ranges, Range, i).end - g_array_index(ranges, Range, i).start;
    return MIN(total_bytes / MIN_BYTES_PER_READER + 1,
               MIN(g_get_num_processors(), MAX_READER_THREADS));
}

bool word_capture_read_memory(HeapSnapshot *snapshot, const RecordedProcess *image,
                              const Maps *maps, bool tracks_all_blocks) {
    const Range *read_only_ranges = (const Range *)snapshot->read_only_ranges->data;
    pid_t tid = process_get_live_tid(image->process);
    g_autoptr(GArray) ranges = find_populated_ranges(maps, tid);
    if (!ranges)
        return false;
    WordCapture capture = {snapshot, &image->process->space->memory, tid,
                           build_page_filter(snapshot, image->live_heap->total_bytes),
                           .ranges = ranges};
    if (snapshot->read_only_ranges->len)
        capture.read_only_span = (Range){read_only_ranges[0].start,
                                         read_only_ranges[snapshot->read_only_ranges->len - 1].end};
    capture.heap_parser = glibc_heap_parser_new(capture.memory, maps, snapshot->allocator_range,
                                                tracks_all_blocks, snapshot->excluded_ranges);
    GThread *reader_threads[MAX_READER_THREADS] = {};
    for (size_t i = choose_reader_count(capture.ranges); --i > 0;)
        reader_threads[i] = g_thread_try_new("scan", run_reader_thread, &capture, nullptr);
    run_reader_thread(&capture);
    for (size_t i = 0; i < MAX_READER_THREADS; i++)
        if (reader_threads[i])
            g_thread_join(reader_threads[i]);
    glibc_heap_parser_free(capture.heap_parser);
    g_free(capture.filter.bits);
    return true;
}
