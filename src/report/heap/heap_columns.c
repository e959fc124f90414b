#include "report/heap/heap_columns.h"

static const Metric COLUMN_METRICS[HEAP_COLUMN_COUNT] = {METRIC_BALLOC, METRIC_ALLOC, METRIC_BINUSE,
                                                         METRIC_BLEAK,  METRIC_BPEAK, METRIC_ALLOC};

GPtrArray *heap_columns_sum_sites(View *view, const uint32_t *keys, uint32_t key_count) {
    const Profile *profile = view->profile;
    GPtrArray *columns = g_ptr_array_new_with_free_func(g_free);
    for (size_t column_index = 0; column_index < HEAP_COLUMN_COUNT; column_index++) {
        const MetricInfo *metric_info = metric_get_info(COLUMN_METRICS[column_index]);
        const Amount *block_counts = heap_get_block_counts(view, metric_info->count_kind);
        Amount *sums = g_new0(Amount, key_count);
        for (uint32_t site_id = 1; site_id < profile->sites->len; site_id++)
            if (block_counts[site_id] && keys[site_id] &&
                !(column_index == HEAP_NATIVE_BLOCKS &&
                  profile_get_site(profile, site_id)->class_name))
                sums[keys[site_id]] += heap_get_site_amount(profile, block_counts, site_id,
                                                            metric_info->unit, SITE_HEAP);
        g_ptr_array_add(columns, sums);
    }
    return columns;
}

GPtrArray *heap_columns_get_trace_amounts(View *view) {
    if (view_has_managed_objects(view))
        return nullptr;
    GPtrArray *columns = g_ptr_array_new();
    for (size_t column_index = 0; column_index < HEAP_COLUMN_COUNT; column_index++)
        g_ptr_array_add(columns, (void *)view_get_amounts(view, COLUMN_METRICS[column_index]));
    return columns;
}

size_t heap_columns_get_sort_column(const Analyzer *analyzer) {
    for (size_t column_index = 0; analyzer->options.has_sort && column_index < HEAP_COLUMN_COUNT;
         column_index++)
        if (COLUMN_METRICS[column_index] == analyzer->options.sort_spec.metric)
            return column_index;
    return HEAP_ALLOCATED_BYTES;
}

void heap_columns_add_to_table(Table *table, const View *view) {
    bool has_heap = view_has_source(view, SOURCE_HEAP);
    TABLE_ADD_COLUMNS(table, {"bytes", "Bytes\nalloc'd"}, {nullptr, "%"}, {"blocks", "Blocks"},
                      {"bpeak", has_heap ? "Peak\nbytes" : nullptr},
                      {"binuse", has_heap ? "Bytes\nin use" : nullptr},
                      {"bleak", view_has_source(view, SOURCE_SCAN) ? "Bytes\nleaked" : nullptr});
}

void heap_columns_add_cells(Table *table, View *view, const Amount *sums) {
    bool has_lifetimes = sums[HEAP_NATIVE_BLOCKS] || !sums[HEAP_ALLOCATED_BLOCKS];
    TABLE_ADD_CELLS(
        table, cell_new_count(sums[HEAP_ALLOCATED_BYTES]),
        cell_new_percent(sums[HEAP_ALLOCATED_BYTES], view_get_total(view, METRIC_BALLOC)),
        cell_new_count(sums[HEAP_ALLOCATED_BLOCKS]),
        cell_new_if_measured(has_lifetimes, cell_new_count(sums[HEAP_PEAK_BYTES])),
        cell_new_if_measured(has_lifetimes, cell_new_count(sums[HEAP_LIVE_BYTES])),
        cell_new_if_measured(has_lifetimes && view_has_source(view, SOURCE_SCAN),
                             cell_new_count(sums[HEAP_LEAKED_BYTES])));
}
