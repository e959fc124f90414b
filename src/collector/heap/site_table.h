/* A hash table from thread, stack and size to a site. The keys are stored inline, so a lookup reads
 * one cache line, which can be prefetched. */
#pragma once

#include <stddef.h>

#include "stub/abi.h"

typedef struct {
    uint64_t thread_stack_key; /* the thread id in the high half, the stack id in the low half */
    uint32_t size_key;
    uint32_t site_index; /* 0 in a free entry */
} SiteEntry;

typedef struct {
    SiteEntry *entries;
    size_t slot_mask, entry_count;
    unsigned index_bits;
} SiteTable;

void site_table_init(SiteTable *table);
void site_table_clear(SiteTable *table);

/* Precondition: the key of `entry` is not in `table`. */
void site_table_add_entry(SiteTable *table, SiteEntry entry);

static inline size_t site_table_get_home_slot(const SiteTable *table, uint64_t thread_stack_key,
                                              uint32_t size_key) {
    return stub_hash_key(thread_stack_key + size_key * UINT64_C(0x2545f4914f6cdd1d),
                         table->index_bits);
}

/* Returns the entry of the key, or the free entry in which to insert it. */
static inline SiteEntry *site_table_find_entry(const SiteTable *table, uint64_t thread_stack_key,
                                               uint32_t size_key) {
    for (size_t slot = site_table_get_home_slot(table, thread_stack_key, size_key);;
         slot = (slot + 1) & table->slot_mask) {
        SiteEntry *entry = &table->entries[slot];
        if ((entry->thread_stack_key == thread_stack_key && entry->size_key == size_key) ||
            !entry->site_index)
            return entry;
    }
}
