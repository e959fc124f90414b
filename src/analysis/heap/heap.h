/* Heap metrics for the selection of a view.
 *
 * A block is selected if its allocation is, and is live if it is not freed by the end of the
 * selection. The peak is the selected time at which an experiment's processes had the most live
 * bytes. Every block that is live at that time counts toward it, regardless of its allocation time.
 */
#pragma once

#include "analysis/model/view.h"

/* Returns the recorded block counts of `count_kind`, indexed by site id. `view` owns the result. */
const Amount *heap_get_block_counts(View *view, BlockCountKind count_kind);

/* Converts `block_counts[site_id]` to estimated blocks or bytes, according to `unit`. If `kind` is
 * SITE_MAPPING, returns 0 for all sites except mappings; otherwise returns 0 for mappings. */
static inline Amount heap_get_site_amount(const Profile *profile, const Amount *block_counts,
                                          uint32_t site_id, Unit unit, SiteKind kind) {
    const Site *site = profile_get_site(profile, site_id);
    if (block_counts[site_id] == 0 || site->is_mapping != (kind == SITE_MAPPING))
        return 0;
    return profile_get_site_amount(profile, site, block_counts[site_id], unit == UNIT_BYTES);
}

/* Returns the sum of `count_kind`, in `unit`, over all sites except mappings. */
Amount heap_get_total(View *view, BlockCountKind count_kind, Unit unit);

/* Returns the allocated blocks or bytes, according to `unit`, excluding managed objects. */
Amount heap_get_native_total(View *view, Unit unit);

/* Returns the sums of heap_get_site_amount() for `count_kind`, `unit` and `kind`, indexed by trace
 * id. `view` owns the result. */
const Amount *heap_get_trace_amounts(View *view, BlockCountKind count_kind, Unit unit,
                                     SiteKind kind);

/* Returns the id of the slice with the peak of `experiment_id`, or 0 if none of its slices is
 * selected. */
uint32_t heap_find_peak_slice(View *view, uint32_t experiment_id);

/* The flags of a slice, which select the metrics that include its changes. */
enum { SLICE_SELECTED = 1, SLICE_BEFORE_END = 2, SLICE_UP_TO_PEAK = 4, SLICE_IS_PEAK = 8 };

/* Returns a new array of the SLICE_* flags, indexed by slice id. */
uint8_t *heap_classify_slices(View *view);

/* Returns whether the blocks of `change` were allocated in the selected time, and `change` occurred
 * before the end of the selection. `slice_flags` is from heap_classify_slices(). */
static inline bool heap_is_change_selected(const uint8_t *slice_flags, const HeapChange *change) {
    return slice_flags[change->slice_id] & SLICE_BEFORE_END &&
           slice_flags[change->allocation_slice_id] & SLICE_SELECTED;
}

/* The total live bytes of an experiment's selected processes. */
typedef struct {
    uint32_t slice_id;
    Amount peak_bytes; /* during the slice */
    Amount end_bytes;
} HeapSize;

/* Returns a new array with a HeapSize for each slice of the selected processes, regardless of the
 * selected time. */
GArray *heap_list_sizes(const View *view);
