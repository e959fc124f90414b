/* The columns that `source` and `disasm` share: each line's metrics, and the marker '##' on lines
 * whose weight is at least `hot_weight`. */
#pragma once

#include "report/code/metric_columns.h"

typedef struct {
    const MetricColumns *columns;
    const Rollup *rollup;
    Table *table;
    double hot_weight; /* the minimum weight of a hot line */
} Listing;

/* Adds the marker and metric columns to `table`. The caller adds its own columns after them. */
Listing listing_begin_table(const MetricColumns *columns, const Rollup *rollup, Table *table);

/* Returns whether `key` of the rollup has a nonzero inclusive value. False for key 0. */
bool listing_has_events(const Listing *listing, uint32_t key);

/* Starts a row with the marker and metric cells for `key` of the rollup. They are blank if `key` is
 * 0 or has no events. */
void listing_begin_row(const Listing *listing, uint32_t key);
