/* Exclusive and inclusive sums, grouped by function, line or any other key of a frame. */
#pragma once

#include "analysis/model/catalog.h"
#include "analysis/model/series.h"

/* Returns the key of the group that `frame` belongs to, or 0 for none. */
typedef uint32_t FrameKeyFunction(const Profile *profile, const Frame *frame, const void *data);

FrameKeyFunction rollup_get_function_key;
FrameKeyFunction rollup_get_name_key; /* Function.name_id, which ignores the load object */
FrameKeyFunction rollup_get_line_key;
FrameKeyFunction rollup_get_equivalent_line_key; /* Line.equivalent_line_id */
FrameKeyFunction rollup_get_file_key;            /* the file id plus 1 */
FrameKeyFunction rollup_get_object_key;          /* LoadObject.canonical_object_id plus 1 */

typedef struct {
    size_t column_count; /* the number of sums for each key; see Series */
    uint32_t key_count;  /* the highest key plus 1; key 0 has the totals */
    Amount *exclusive_sums;
    Amount *inclusive_sums;
} Rollup;

/* Sums `series` by key. An event counts inclusively once for each distinct key on its stack, and
 * exclusively for the key of its innermost frame. `get_key` is called with `data` once for each
 * distinct frame. */
Rollup *rollup_new(Profile *profile, const Series *series, FrameKeyFunction *get_key,
                   const void *data);
Rollup *rollup_ref(Rollup *rollup);
void rollup_unref(Rollup *rollup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rollup, rollup_unref)

/* Each returns the `rollup->column_count` sums of `key`. */
static inline Amount *rollup_get_exclusive_sums(const Rollup *rollup, uint32_t key) {
    return &rollup->exclusive_sums[key * rollup->column_count];
}

static inline Amount *rollup_get_inclusive_sums(const Rollup *rollup, uint32_t key) {
    return &rollup->inclusive_sums[key * rollup->column_count];
}

/* Returns a new array of keys, indexed like Catalog.frames, and sets `key_count` as in a Rollup. */
uint32_t *rollup_compute_frame_keys(Profile *profile, FrameKeyFunction *get_key, const void *data,
                                    uint32_t *key_count);
