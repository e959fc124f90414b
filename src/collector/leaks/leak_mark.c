#include "collector/leaks/leak_mark.h"

#include <stdlib.h>

#include "base/pair_set.h"
#include "collector/shared/radix_sort.h"
#include "experiment/record.h"
#include "stub/hook.h"
#include "tracer/proc/maps.h"

/* When marking is complete, the blocks that are still MARK_UNREACHED are the direct leaks. */
typedef enum : uint8_t { MARK_UNREACHED, MARK_REACHABLE, MARK_INDIRECT_LEAK } Mark;

typedef struct {
    const HeapSnapshot *snapshot;
    size_t first_pooled_index;  /* pooled blocks sort after all others, and may lie inside them */
    size_t *first_word_indexes; /* for each block, its first word at or after its start */
    Mark *marks;
    GArray *mark_stack; /* the indexes of the marked blocks whose words have not been scanned */
    size_t last_found_index; /* the latest result of find_block() */
} Marker;

constexpr size_t NO_BLOCK = SIZE_MAX;

/* Orders Ranges by their start, and LeakRecords by their site. */
static int compare_first_members(const void *left, const void *right) {
    Address left_key = *(const Address *)left, right_key = *(const Address *)right;
    return (left_key > right_key) - (left_key < right_key);
}

/* A block of size 0 has one byte, so that a pointer to it makes it reachable. */
static Range get_block_range(const HeapSnapshot *snapshot, size_t block_index) {
    Address start = snapshot->blocks[block_index].address & ~HOOK_POOL_BIT;
    return (Range){start,
                   start + MAX(snapshot->sites[snapshot->blocks[block_index].site_index].size, 1)};
}

/* Returns the last index in [`low_index`, `high_index`) of a block that starts at or before `key`,
 * or NO_BLOCK. */
static size_t find_preceding_block(const Block *blocks, size_t low_index, size_t high_index,
                                   Address key) {
    if (low_index == high_index || blocks[low_index].address > key)
        return NO_BLOCK;
    for (size_t remaining_count = high_index - low_index; remaining_count > 1;
         remaining_count -= remaining_count / 2)
        low_index +=
            blocks[low_index + remaining_count / 2].address <= key ? remaining_count / 2 : 0;
    return low_index;
}

/* Returns the index of the block that contains `address`, or NO_BLOCK. Searches only the pooled
 * blocks if `is_pooled`, and otherwise only the unpooled blocks. */
static size_t find_block(Marker *marker, Address address, bool is_pooled) {
    /* Most pointers point to a nearby block, and a short binary search has fewer cache misses. */
    constexpr int NEIGHBOR_COUNT = 32;
    const HeapSnapshot *snapshot = marker->snapshot;
    size_t low_index = is_pooled ? marker->first_pooled_index : 0,
           high_index = is_pooled ? snapshot->block_count : marker->first_pooled_index;
    if (!is_pooled && marker->last_found_index >= NEIGHBOR_COUNT &&
        marker->last_found_index + NEIGHBOR_COUNT < high_index &&
        range_contains_address(
            (Range){snapshot->blocks[marker->last_found_index - NEIGHBOR_COUNT].address,
                    snapshot->blocks[marker->last_found_index + NEIGHBOR_COUNT].address},
            address)) {
        low_index = marker->last_found_index - NEIGHBOR_COUNT;
        high_index = marker->last_found_index + NEIGHBOR_COUNT;
    }
    size_t block_index = find_preceding_block(snapshot->blocks, low_index, high_index,
                                              address | (is_pooled ? HOOK_POOL_BIT : 0));
    if (block_index == NO_BLOCK ||
        !range_contains_address(get_block_range(snapshot, block_index), address))
        return NO_BLOCK;
    return marker->last_found_index = block_index;
}

/* glibc's bins and top pointer point to the header of a free chunk, which can overlap the last 8
 * bytes of the preceding block. A `word` that points to that header does not make the block
 * reachable. */
static bool is_free_chunk_pointer(const HeapSnapshot *snapshot, const CapturedWord *word,
                                  size_t block_index) {
    Range range = get_block_range(snapshot, block_index);
    bool is_next_block_live = block_index + 1 < snapshot->block_count &&
                              snapshot->blocks[block_index + 1].address == word->value + 16;
    return range_contains_address(snapshot->allocator_range, word->address) &&
           !is_next_block_live && word->value > range.start &&
           word->value == range.start + ((range.end - range.start + 8 + 15) & ~(Address)15) - 16;
}

/* Marks and pushes the blocks that `word` points to: at most one pooled block and one other.
 * `leader_index` is the leak from which the traversal started, or NO_BLOCK for a root. */
static void mark_pointee(Marker *marker, const CapturedWord *word, Mark mark, size_t leader_index) {
    int pass_count = marker->first_pooled_index < marker->snapshot->block_count ? 2 : 1;
    for (int pass = 0; pass < pass_count; pass++) {
        size_t block_index = find_block(marker, word->value, pass == 1);
        if (block_index == NO_BLOCK || block_index == leader_index ||
            marker->marks[block_index] != MARK_UNREACHED ||
            is_free_chunk_pointer(marker->snapshot, word, block_index))
            continue;
        marker->marks[block_index] = mark;
        /* An unmarked block below the leader is an earlier leader, whose words have been scanned.
         */
        if (leader_index == NO_BLOCK || block_index > leader_index)
            g_array_append_val(marker->mark_stack, block_index);
    }
}

/* A word inside a pooled block belongs to that block, not to the chunk that contains it. */
static void drain_mark_stack(Marker *marker, Mark mark, size_t leader_index) {
    const HeapSnapshot *snapshot = marker->snapshot;
    bool has_pools = marker->first_pooled_index < snapshot->block_count;
    while (marker->mark_stack->len) {
        size_t block_index = g_array_index(marker->mark_stack, size_t, --marker->mark_stack->len);
        Address end = get_block_range(snapshot, block_index).end;
        for (size_t i = marker->first_word_indexes[block_index];
             i < snapshot->word_count && snapshot->words[i].address + sizeof(Address) <= end; i++)
            if (!has_pools || block_index >= marker->first_pooled_index ||
                find_block(marker, snapshot->words[i].address, true) == NO_BLOCK)
                mark_pointee(marker, &snapshot->words[i], mark, leader_index);
    }
}

static void find_first_words(Marker *marker) {
    const HeapSnapshot *snapshot = marker->snapshot;
    for (size_t block_index = 0, word_index = 0; block_index < snapshot->block_count;
         block_index++) {
        if (block_index == marker->first_pooled_index)
            word_index = 0;
        while (word_index < snapshot->word_count &&
               snapshot->words[word_index].address <
                   (snapshot->blocks[block_index].address & ~HOOK_POOL_BIT))
            word_index++;
        marker->first_word_indexes[block_index] = word_index;
    }
}

/* An allocator can map an arena outside any traced call. A range in `arena_candidates` is an arena
 * if it contains a block. */
static void exclude_arenas(const Marker *marker) {
    const HeapSnapshot *snapshot = marker->snapshot;
    for (guint i = 0; i < snapshot->arena_candidates->len; i++) {
        Range arena = g_array_index(snapshot->arena_candidates, Range, i);
        size_t block_index =
            find_preceding_block(snapshot->blocks, 0, marker->first_pooled_index, arena.end - 1);
        if (block_index != NO_BLOCK && snapshot->blocks[block_index].address >= arena.start)
            g_array_append_val(snapshot->excluded_ranges, arena);
    }
    g_array_sort(snapshot->excluded_ranges, compare_first_members);
}

static void mark_from_roots(Marker *marker) {
    const HeapSnapshot *snapshot = marker->snapshot;
    const Range *excluded_ranges = (const Range *)snapshot->excluded_ranges->data;
    size_t next_range_index = 0, next_block_index = 0;
    /* The highest end of the blocks and excluded ranges that start at or before `word`. */
    Address non_root_end = 0;
    for (const CapturedWord *word = snapshot->words; word < snapshot->words + snapshot->word_count;
         word++) {
        for (; next_range_index < snapshot->excluded_ranges->len &&
               excluded_ranges[next_range_index].start <= word->address;
             next_range_index++)
            non_root_end = MAX(non_root_end, excluded_ranges[next_range_index].end);
        for (; next_block_index < marker->first_pooled_index &&
               snapshot->blocks[next_block_index].address <= word->address;
             next_block_index++)
            non_root_end = MAX(non_root_end, get_block_range(snapshot, next_block_index).end);
        if (word->address < non_root_end || (marker->first_pooled_index < snapshot->block_count &&
                                             find_block(marker, word->address, true) != NO_BLOCK))
            continue;
        mark_pointee(marker, word, MARK_REACHABLE, NO_BLOCK);
        drain_mark_stack(marker, MARK_REACHABLE, NO_BLOCK);
    }
}

/* Each unmarked block, in index order, is the leader of a traversal that marks all other leaks that
 * are reachable from it. The leader itself is skipped, so the lowest block of a leaked cycle is a
 * direct leak. */
static void mark_indirect_leaks(Marker *marker) {
    for (size_t block_index = 0; block_index < marker->snapshot->block_count; block_index++)
        if (marker->marks[block_index] == MARK_UNREACHED) {
            g_array_append_val(marker->mark_stack, block_index);
            drain_mark_stack(marker, MARK_INDIRECT_LEAK, block_index);
        }
}

static void count_leaks(const Marker *marker, GArray *leaks) {
    const HeapSnapshot *snapshot = marker->snapshot;
    PairSet site_slice_pairs = {};
    for (size_t i = 0; i < snapshot->block_count; i++) {
        Block block = snapshot->blocks[i];
        if (marker->marks[i] == MARK_REACHABLE)
            continue;
        uint32_t pair_id = pair_set_intern(&site_slice_pairs, block.site_index, block.slice_index);
        if (pair_id > leaks->len)
            g_array_append_vals(leaks,
                                &(LeakRecord){snapshot->sites[block.site_index].id,
                                              snapshot->slice_ids[block.slice_index]},
                                1);
        LeakRecord *leak = &g_array_index(leaks, LeakRecord, pair_id - 1);
        ++*(marker->marks[i] == MARK_UNREACHED ? &leak->direct_count : &leak->indirect_count);
    }
    pair_set_clear(&site_slice_pairs);
    g_array_sort(leaks, compare_first_members);
}

static void count_vtables(const Marker *marker, GArray *vtables) {
    const HeapSnapshot *snapshot = marker->snapshot;
    PairSet vtable_addresses = {}, site_vtable_pairs = {};
    for (size_t i = 0; i < snapshot->block_count && snapshot->read_only_ranges->len; i++) {
        const CapturedWord *word = &snapshot->words[marker->first_word_indexes[i]];
        if (marker->first_word_indexes[i] == snapshot->word_count ||
            word->address != get_block_range(snapshot, i).start || word->value % 8 != 0 ||
            !bsearch(&word->value, snapshot->read_only_ranges->data,
                     snapshot->read_only_ranges->len, sizeof(Range), range_compare_address))
            continue;
        uint32_t site_index = snapshot->blocks[i].site_index;
        uint32_t pair_id =
            pair_set_intern(&site_vtable_pairs, site_index,
                            pair_set_intern(&vtable_addresses, (uint32_t)(word->value >> 32),
                                            (uint32_t)word->value));
        if (pair_id > vtables->len)
            g_array_append_vals(vtables,
                                &(VtableRecord){snapshot->sites[site_index].id, word->value}, 1);
        g_array_index(vtables, VtableRecord, pair_id - 1).block_count++;
    }
    pair_set_clear(&vtable_addresses);
    pair_set_clear(&site_vtable_pairs);
}

void leak_mark_classify_blocks(HeapSnapshot *snapshot, GArray *leaks, GArray *vtables) {
    static_assert(sizeof(Block) == sizeof(RadixSortItem));
    radix_sort_items(snapshot->blocks, snapshot->block_count);
    g_autofree size_t *first_word_indexes = g_new(size_t, snapshot->block_count);
    g_autofree Mark *marks = g_new0(Mark, snapshot->block_count);
    g_autoptr(GArray) mark_stack = g_array_new(FALSE, FALSE, sizeof(size_t));
    Marker marker = {
        snapshot,
        find_preceding_block(snapshot->blocks, 0, snapshot->block_count, HOOK_POOL_BIT - 1) + 1,
        first_word_indexes, marks, mark_stack};
    find_first_words(&marker);
    exclude_arenas(&marker);
    mark_from_roots(&marker);
    mark_indirect_leaks(&marker);
    count_leaks(&marker, leaks);
    count_vtables(&marker, vtables);
}
