#include "report/code/listing.h"

Listing listing_begin_table(const MetricColumns *columns, const Rollup *rollup, Table *table) {
    Amount max_weight = 0;
    for (uint32_t key = 1; key < rollup->key_count; key++) {
        MetricRow row = metric_row_create_from_rollup(rollup, key, nullptr);
        max_weight = MAX(max_weight, metric_columns_get_weight(columns, &row));
    }
    TABLE_ADD_COLUMNS(table, {"hot", nullptr}, {nullptr, ""});
    metric_columns_add_to_table(columns, table);
    return (Listing){columns, rollup, table,
                     (double)max_weight * columns->analyzer->options.rows.hot_percent / 100};
}

bool listing_has_events(const Listing *listing, uint32_t key) {
    return key && key < listing->rollup->key_count &&
           series_has_nonzero_sum(&listing->columns->series,
                                  rollup_get_inclusive_sums(listing->rollup, key));
}

void listing_begin_row(const Listing *listing, uint32_t key) {
    MetricRow row = {};
    if (listing_has_events(listing, key))
        row = metric_row_create_from_rollup(listing->rollup, key, nullptr);
    Amount weight = metric_columns_get_weight(listing->columns, &row);
    bool is_hot = weight && (double)weight >= listing->hot_weight;
    TABLE_ADD_CELLS(listing->table, cell_new_flag(is_hot),
                    is_hot ? cell_add_style(cell_new_text("##"), STYLE_HIGHLIGHT)
                           : cell_new_empty());
    metric_columns_add_cells(listing->columns, listing->table, &row);
}
