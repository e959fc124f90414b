/* Distributions of the selected heap: over time, by block size and by lifetime. */
#pragma once

#include "analysis/model/catalog.h"
#include "analysis/model/view.h"

typedef struct {
    Amount block_count;
    Amount bytes;
} HistogramBin;

/* Bin N counts the allocated blocks whose size is greater than 2^(N-1) and at most 2^N. */
constexpr int SIZE_BIN_COUNT = 65;
void heap_distribution_bin_sizes(View *view, HistogramBin bins[SIZE_BIN_COUNT]);

/* Bin N counts the freed blocks with a lifetime of less than 10^N times profile_get_slice_ns(), and
 * the second-to-last bin all longer lifetimes. The last bin counts the blocks that were not freed.
 */
constexpr int LIFETIME_BIN_COUNT = 7;
void heap_distribution_bin_lifetimes(View *view, HistogramBin bins[LIFETIME_BIN_COUNT]);

typedef struct {
    uint64_t start_ns, end_ns;
    Amount peak_bytes, end_bytes; /* of all threads of the selected processes */
    Amount resident_bytes;        /* 0 if no sample interval ends in the period */
} HeapPeriod;

/* Divides the selection into at most `period_count` HeapPeriods of equal length, and returns them
 * in a new array. */
GArray *heap_distribution_list_periods(const View *view, unsigned period_count);

/* Returns a new array of the live bytes by line and by period of allocation. `frames`, indexed by
 * trace id, determines the line. Period P of line L is at index L * `period_count` + P. */
Amount *heap_distribution_sum_by_allocation_time(View *view, const Frame *const *frames,
                                                 unsigned period_count);

/* Returns a new array, indexed by trace id, of the number of times that realloc enlarged a block; 0
 * unless the count is at least MIN_GROWTH_STEPS per buffer. */
Amount *heap_distribution_count_small_growths(View *view);
