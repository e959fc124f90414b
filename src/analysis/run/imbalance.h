/* Load imbalance: how evenly the threads of an OpenMP team divide the work of each region. */
#pragma once

#include "analysis/model/view.h"

typedef struct {
    uint32_t function_id;
    uint32_t thread_count; /* the OpenMP threads of its processes, including idle ones */
    Amount work_ns;        /* time in the region, excluding waits in the OpenMP runtime */
    Amount max_work_ns;    /* of one thread */
    Amount min_work_ns;
} Imbalance;

/* Returns a new array with an Imbalance for each region, in descending order of work. */
GArray *imbalance_list_regions(View *view);

/* Returns the nanoseconds by which the elapsed time of `region` would decrease if its work were
 * evenly distributed. */
static inline Amount imbalance_get_cost(const Imbalance *region) {
    return region->max_work_ns - region->work_ns / MAX(region->thread_count, 1);
}
