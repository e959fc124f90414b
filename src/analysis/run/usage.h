/* The kernel's per-process resource usage statistics, for a view's sample intervals and processes.
 */
#pragma once

#include "analysis/model/view.h"

typedef struct {
    bool is_measured[USAGE_KIND_COUNT];
    Amount values[USAGE_KIND_COUNT];
} Usage;

/* Returns the statistics of the selection of `view`. Counters are summed. A gauge, such as the
 * resident size, is the maximum of the total over an experiment's concurrent processes, summed over
 * the experiments. */
Usage usage_sum_selection(const View *view);

/* Returns a new array, indexed by sample interval id, of the gauge `kind` at the end of each
 * interval; 0 where it is unknown. */
Amount *usage_get_gauge_values(const View *view, UsageKind kind);

/* Finds the selected process whose last recorded resident size is the largest, and returns its
 * statistics at that time. Sets `image_id`, to 0 if there is none, and `sample_interval_id`. */
Usage usage_find_largest_process(const View *view, uint32_t *image_id,
                                 uint32_t *sample_interval_id);
