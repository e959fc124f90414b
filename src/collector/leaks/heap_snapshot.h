/* The input of the leak scan's mark phase: the live blocks of a process, and those of its words
 * that may be pointers. A snapshot does not refer to the process, which can run or exit. */
#pragma once

#include "collector/shared/block_table.h"

/* A word of the process that may be a pointer. */
typedef struct {
    Address address; /* where the word is stored; 0 for a register */
    Address value;
} CapturedWord;

typedef struct {
    uint64_t size; /* of each of the site's blocks, in bytes */
    uint32_t id;   /* of its RECORD_SITE */
} SnapshotSite;

/* A word is a root unless it is in a block or in an excluded range. The snapshot owns all of its
 * arrays. */
typedef struct {
    Block *blocks; /* in any order */
    size_t block_count;
    SnapshotSite *sites; /* indexed by Block.site_index */
    uint32_t *slice_ids; /* indexed by Block.slice_index */
    CapturedWord *words; /* in ascending order of address */
    size_t word_count, word_capacity;
    GArray *excluded_ranges;  /* in any order; they may overlap */
    GArray *read_only_ranges; /* the read-only mappings of load objects, in ascending order */
    GArray *arena_candidates; /* Ranges that the program mapped; excluded if they contain a block */
    Range allocator_range;    /* the load object that contains glibc's malloc */
} HeapSnapshot;

/* Initializes `snapshot` as empty. */
void heap_snapshot_init(HeapSnapshot *snapshot);
void heap_snapshot_clear(HeapSnapshot *snapshot);

/* Precondition: `words` are in ascending order of address, and none is below a previous word. */
void heap_snapshot_append_words(HeapSnapshot *snapshot, const CapturedWord *words,
                                size_t word_count);
