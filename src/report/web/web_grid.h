/* The selections that an HTML file supports. Time is partitioned into periods, and threads into
 * groups. The file stores the query responses for each cell of that grid, and the web UI merges
 * those of the selected cells. */
#pragma once

#include "analysis/model/view.h"

typedef struct {
    uint64_t start_ns, end_ns;
    uint32_t sample_interval_id; /* of the first sample interval that the period overlaps */
} Period;

typedef struct {
    GArray *periods;          /* Period: part of one sample interval, or several whole ones */
    GPtrArray *thread_groups; /* arguments for `thread_select`; empty if there is only one thread */
} WebGrid;

/* Returns the finest grid of about `target_cell_count` cells, including the cells for all periods
 * and for all threads. */
WebGrid web_grid_choose_layout(View *view, size_t target_cell_count);

void web_grid_clear(WebGrid *grid);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebGrid, web_grid_clear)
