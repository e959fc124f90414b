/* The row order of `functions`, which other reports reuse. */
#pragma once

#include "report/code/metric_columns.h"

/* Returns the MetricRows of `rollup`, which is keyed by function: <Total>, and then the functions
 * with a nonzero value in sort order. The caller frees the array. */
GArray *code_lists_rank_functions(const MetricColumns *columns, const Rollup *rollup);
