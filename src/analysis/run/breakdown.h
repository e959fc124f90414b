/* Sums the selected events by thread, process image or sample interval, instead of by stack. */
#pragma once

#include "analysis/model/view.h"

typedef enum { BREAKDOWN_BY_THREAD, BREAKDOWN_BY_IMAGE, BREAKDOWN_BY_SAMPLE_INTERVAL } Breakdown;

/* Returns the amounts of `metric`, indexed by the id that `grouping` selects. Returns null if the
 * metric was not measured, and for memory metrics by sample interval. Free the result with
 * g_free(). */
Amount *breakdown_sum_amounts(View *view, Metric metric, Breakdown grouping);
