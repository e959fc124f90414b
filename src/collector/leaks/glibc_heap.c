#include "collector/leaks/glibc_heap.h"

#include <string.h>

/* The heap of a non-main arena is aligned to MAX_THREAD_HEAP_BYTES, and starts with a HeapHeader.
 */
constexpr int MAX_THREAD_HEAP_BYTES = 64 << 20;
constexpr int ARENA_BYTES = 0x898; /* sizeof(struct malloc_state) */
constexpr int MIN_CHUNK_BYTES = 32;
constexpr int CHUNK_FLAG_MASK = 7;
constexpr int PREVIOUS_IN_USE = 1;
constexpr int MAX_TCACHE_CHUNK_BYTES = 0x410;

/* The first chunk of the main heap is the main thread's tcache. These are the values of its size
 * field in different glibc versions. */
static const uint64_t tcache_size_fields[] = {0x291, 0x251, 0x301};

/* glibc's heap_info. */
typedef struct {
    Address arena, previous_heap;
    uint64_t size, writable_bytes;
} HeapHeader;

typedef struct {
    Range range;
    Address first_chunk;
} Segment;

struct GlibcHeapParser {
    GArray *segments;
    GHashTable *tcache_keys; /* the high-entropy words in glibc's data; one is tcache_key */
    GArray *excluded_ranges;
    bool tracks_all_blocks;
    guint segment_index;
    Address chunk;            /* the next chunk to parse */
    Address previous_chunk;   /* the chunk before `chunk`; 0 at the start of a segment */
    Address tcache_candidate; /* a chunk whose first two words have yet to be checked, or 0 */
};

Range glibc_heap_find_library_range(const ModuleMap *modules) {
    Range library_range = {};
    FOR_EACH_LOAD_OBJECT(object, modules) {
        if (!library_range.end || load_object_is_libc(object))
            library_range = (Range){object->start, object->end};
    }
    return library_range;
}

/* A statically linked program allocates the main thread's TLS with brk() before malloc does, so the
 * first chunk is not always at the start of `range`. */
static Address find_first_main_chunk(const Memory *memory, Range range) {
    uint64_t words[2 * PAGE_BYTES];
    size_t word_count = memory_read_partial(memory, range.start, words,
                                            MIN(sizeof words, range.end - range.start)) /
                        8;
    for (size_t i = 1; i < word_count; i += 2)
        for (size_t j = 0; j < G_N_ELEMENTS(tcache_size_fields); j++)
            if (words[i] == tcache_size_fields[j] && !words[i - 1])
                return range.start + 8 * (i - 1);
    return range.start;
}

static void find_thread_heaps(GlibcHeapParser *parser, const Memory *memory, Range range) {
    constexpr int MAX_THREAD_HEAPS = 1 << 14;
    Address heap_start =
        (range.start + MAX_THREAD_HEAP_BYTES - 1) & -(Address)MAX_THREAD_HEAP_BYTES;
    for (unsigned i = 0; heap_start < range.end && i < MAX_THREAD_HEAPS;
         i++, heap_start += MAX_THREAD_HEAP_BYTES) {
        HeapHeader header;
        if (!memory_read(memory, heap_start, &header, sizeof header))
            continue;
        uint64_t header_bytes = header.arena % MAX_THREAD_HEAP_BYTES;
        if (header_bytes < sizeof header || header_bytes > 256 ||
            header.previous_heap % MAX_THREAD_HEAP_BYTES || !header.size ||
            header.size % PAGE_BYTES || header.size > header.writable_bytes ||
            header.writable_bytes > range.end - heap_start)
            continue;
        Address chunks_start = heap_start + header_bytes +
                               (header.arena == heap_start + header_bytes ? ARENA_BYTES : 0);
        g_array_append_vals(
            parser->segments,
            &(Segment){{heap_start, heap_start + header.size}, (chunks_start + 15) & ~(Address)15},
            1);
        g_array_append_vals(parser->excluded_ranges, &(Range){heap_start, chunks_start}, 1);
    }
}

static void find_tcache_keys(GlibcHeapParser *parser, const Memory *memory, Range range) {
    constexpr int MAX_SEARCH_BYTES = 1 << 20;
    size_t size = MIN(range.end - range.start, MAX_SEARCH_BYTES);
    g_autofree uint64_t *words = g_malloc(size);
    size = memory_read_partial(memory, range.start, words, size);
    for (size_t i = 0; i < size / 8; i++)
        if (__builtin_popcountll(words[i]) >= 16 && __builtin_popcountll(words[i]) <= 48 &&
            words[i] >> 48)
            g_hash_table_add(parser->tcache_keys, GSIZE_TO_POINTER(words[i]));
}

static void begin_segment(GlibcHeapParser *parser, guint segment_index) {
    parser->segment_index = segment_index;
    parser->previous_chunk = parser->tcache_candidate = 0;
    parser->chunk = segment_index < parser->segments->len
                        ? g_array_index(parser->segments, Segment, segment_index).first_chunk
                        : UINT64_MAX - 64;
}

GlibcHeapParser *glibc_heap_parser_new(const Memory *memory, const Maps *maps, Range library_range,
                                       bool tracks_all_blocks, GArray *excluded_ranges) {
    GlibcHeapParser *parser = g_new(GlibcHeapParser, 1);
    *parser =
        (GlibcHeapParser){g_array_new(FALSE, FALSE, sizeof(Segment)),
                          g_hash_table_new(nullptr, nullptr), excluded_ranges, tracks_all_blocks};
    for (const Mapping *mapping = maps->mappings; mapping < maps->mappings + maps->mapping_count;
         mapping++) {
        bool is_brk_heap = strcmp(mapping->name, "[heap]") == 0;
        /* After fork(), the part that brk() adds is a separate mapping. */
        if (is_brk_heap && mapping > maps->mappings && strcmp(mapping[-1].name, "[heap]") == 0 &&
            parser->segments->len)
            g_array_index(parser->segments, Segment, parser->segments->len - 1).range.end =
                mapping->range.end;
        else if (is_brk_heap)
            g_array_append_vals(
                parser->segments,
                &(Segment){mapping->range, find_first_main_chunk(memory, mapping->range)}, 1);
        else if (mapping->is_writable &&
                 range_contains_address(library_range, mapping->range.start) && !tracks_all_blocks)
            find_tcache_keys(
                parser, memory,
                (Range){mapping->range.start, MIN(mapping->range.end, library_range.end)});
        if (!is_brk_heap && mapping->is_writable && !mapping->inode)
            find_thread_heaps(parser, memory, mapping->range);
    }
    begin_segment(parser, 0);
    return parser;
}

static void exclude_from_roots(GlibcHeapParser *parser, Address start, Address end) {
    Range *last_range =
        parser->excluded_ranges->len
            ? &g_array_index(parser->excluded_ranges, Range, parser->excluded_ranges->len - 1)
            : nullptr;
    if (last_range && last_range->start <= start && last_range->end + 16 >= start)
        last_range->end = MAX(last_range->end, end);
    else
        g_array_append_vals(parser->excluded_ranges, &(Range){start, end}, 1);
}

/* A chunk in a tcache is free, but its in-use bit is set. Its first word is the next pointer,
 * mangled with its own address (safe-linking), and its second is tcache_key. */
static bool is_in_tcache(const GlibcHeapParser *parser, Address chunk,
                         const uint64_t *first_words) {
    Address next_entry = first_words[0] ^ (chunk + 16) >> 12;
    return next_entry % 16 == 0 && !(next_entry >> 47) && first_words[1] >> 48 &&
           g_hash_table_contains(parser->tcache_keys, GSIZE_TO_POINTER(first_words[1]));
}

/* Parses the header of `parser->chunk`, and advances to the next chunk or segment. The data of a
 * chunk overlaps the first word of the next chunk's header. */
static void parse_chunk_header(GlibcHeapParser *parser, uint64_t size_field) {
    const Segment *segment = &g_array_index(parser->segments, Segment, parser->segment_index);
    Address chunk = parser->chunk;
    uint64_t size = size_field & ~(uint64_t)CHUNK_FLAG_MASK;
    bool is_valid = size >= MIN_CHUNK_BYTES && size % 16 == 0 && size <= segment->range.end - chunk;
    /* A heap whose top chunk is exhausted ends with fencepost chunks of 16 bytes. */
    if (parser->previous_chunk && (parser->tracks_all_blocks ||
                                   ((is_valid || size == 16) && !(size_field & PREVIOUS_IN_USE))))
        exclude_from_roots(parser, parser->previous_chunk + 16, chunk + 8);
    bool is_top = is_valid && segment->range.end - (chunk + size) < MIN_CHUNK_BYTES;
    if (is_top)
        exclude_from_roots(parser, chunk + 16, chunk + size);
    parser->previous_chunk = chunk;
    parser->tcache_candidate =
        size <= MAX_TCACHE_CHUNK_BYTES && !parser->tracks_all_blocks ? chunk : 0;
    parser->chunk += size;
    if (!is_valid || is_top || parser->chunk + 16 > segment->range.end)
        begin_segment(parser, parser->segment_index + 1);
}

bool glibc_heap_is_excluded(const GlibcHeapParser *parser, Range range) {
    Range last_range =
        parser->excluded_ranges->len
            ? g_array_index(parser->excluded_ranges, Range, parser->excluded_ranges->len - 1)
            : (Range){};
    return (parser->tracks_all_blocks && parser->previous_chunk &&
            parser->previous_chunk < range.start && range.end <= parser->chunk) ||
           (last_range.start <= range.start && range.end <= last_range.end);
}

void glibc_heap_parse_pages(GlibcHeapParser *parser, Address address, const uint64_t *words,
                            size_t size) {
    for (;;) {
        if (parser->tcache_candidate && parser->tcache_candidate + 16 < address + size) {
            if (parser->tcache_candidate + 16 >= address &&
                is_in_tcache(parser, parser->tcache_candidate,
                             &words[(parser->tcache_candidate + 16 - address) / 8]))
                exclude_from_roots(parser, parser->tcache_candidate + 16, parser->chunk + 8);
            parser->tcache_candidate = 0;
        }
        if (parser->chunk >= address + size)
            return;
        parse_chunk_header(parser,
                           parser->chunk >= address ? words[(parser->chunk - address) / 8 + 1] : 0);
    }
}

void glibc_heap_parser_free(GlibcHeapParser *parser) {
    g_array_unref(parser->segments);
    g_hash_table_unref(parser->tcache_keys);
    g_free(parser);
}
