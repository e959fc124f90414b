/* Several arrays of amounts that one traversal of the stack tree sums together. */
#pragma once

#include "analysis/model/profile.h"

typedef struct {
    const Amount *const
        *amounts; /* `column_count` arrays indexed by trace id; null means all zeros */
    size_t column_count;
} Series;

/* Adds the amounts of `trace_id` to the `series->column_count` elements of `sums`. */
static inline void series_add_trace(const Series *series, uint32_t trace_id,
                                    Amount *restrict sums) {
    for (size_t i = 0; i < series->column_count; i++)
        if (series->amounts[i])
            sums[i] += series->amounts[i][trace_id];
}

/* Returns whether any amount of `trace_id` is not 0. */
static inline bool series_has_trace(const Series *series, uint32_t trace_id) {
    for (size_t i = 0; i < series->column_count; i++)
        if (series->amounts[i] && series->amounts[i][trace_id])
            return true;
    return false;
}

/* A traversal maintains running sums of all traces visited. Subtracting them from `sums` on entry
 * to a frame and adding them on exit adds the amounts of the frame's subtree to `sums`. */
static inline void series_subtract_sums(const Series *series, const Amount *running_sums,
                                        Amount *restrict sums) {
    for (size_t i = 0; i < series->column_count; i++)
        sums[i] -= running_sums[i];
}

static inline void series_add_sums(const Series *series, const Amount *running_sums,
                                   Amount *restrict sums) {
    for (size_t i = 0; i < series->column_count; i++)
        sums[i] += running_sums[i];
}

/* Returns whether any of the `series->column_count` elements of `sums` is not 0. */
static inline bool series_has_nonzero_sum(const Series *series, const Amount *sums) {
    for (size_t i = 0; i < series->column_count; i++)
        if (sums[i])
            return true;
    return false;
}
