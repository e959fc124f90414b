#include "collector/heap/site_table.h"

#include <glib.h>

constexpr int INITIAL_INDEX_BITS = 10;
constexpr int MIN_DENSE_INDEX_BITS = 16;

static SiteTable allocate_table(unsigned index_bits) {
    size_t slot_count = (size_t)1 << index_bits;
    return (SiteTable){g_new0(SiteEntry, slot_count), slot_count - 1, .index_bits = index_bits};
}

void site_table_init(SiteTable *table) {
    *table = allocate_table(INITIAL_INDEX_BITS);
}

void site_table_clear(SiteTable *table) {
    g_free(table->entries);
}

static void insert_entry(SiteTable *table, SiteEntry entry) {
    *site_table_find_entry(table, entry.thread_stack_key, entry.size_key) = entry;
    table->entry_count++;
}

void site_table_add_entry(SiteTable *table, SiteEntry entry) {
    insert_entry(table, entry);
    /* A sparse table is faster, so the load factor is high only from MIN_DENSE_INDEX_BITS on. */
    if (table->entry_count < (table->index_bits < MIN_DENSE_INDEX_BITS ? table->slot_mask / 8
                                                                       : table->slot_mask / 8 * 5))
        return;
    SiteTable new_table = allocate_table(table->index_bits + 1);
    for (size_t i = 0; i <= table->slot_mask; i++)
        if (table->entries[i].site_index)
            insert_entry(&new_table, table->entries[i]);
    site_table_clear(table);
    *table = new_table;
}
