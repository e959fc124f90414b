/* The columns that `types` and `blame` share: allocated, live, leaked and peak amounts. */
#pragma once

#include "analysis/heap/heap.h"
#include "report/core/analyzer_internal.h"

/* HEAP_NATIVE_BLOCKS is not shown. It counts the blocks whose deallocation is traced, which
 * excludes a managed runtime's objects. */
enum {
    HEAP_ALLOCATED_BYTES,
    HEAP_ALLOCATED_BLOCKS,
    HEAP_LIVE_BYTES,
    HEAP_LEAKED_BYTES,
    HEAP_PEAK_BYTES,
    HEAP_NATIVE_BLOCKS,
    HEAP_COLUMN_COUNT
};

/* Returns, for each column, an array of amounts indexed by key; the result owns them. `keys` maps
 * each site id to a key below `key_count`. Sites with key 0 are skipped. */
GPtrArray *heap_columns_sum_sites(View *view, const uint32_t *keys, uint32_t key_count);

/* Returns, for each column, the view's cached amounts indexed by trace id. Returns null if the view
 * has managed objects, which require heap_columns_sum_sites(). */
GPtrArray *heap_columns_get_trace_amounts(View *view);

/* Returns the column of the `sort` metric, or HEAP_ALLOCATED_BYTES if it has none. */
size_t heap_columns_get_sort_column(const Analyzer *analyzer);

/* Appends the columns to `table`. Text output omits those that `view` has no data for. */
void heap_columns_add_to_table(Table *table, const View *view);

/* Appends the cells for the columns of heap_columns_add_to_table() to `table`. `sums` has
 * HEAP_COLUMN_COUNT amounts. */
void heap_columns_add_cells(Table *table, View *view, const Amount *sums);
