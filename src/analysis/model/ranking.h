/* Sorts amounts in descending order, optionally retaining only the largest. */
#pragma once

#include "analysis/model/profile.h"

/* Returns a new array of the uint32_t indices below `key_count` at which `primary_keys` or
 * `secondary_keys` is not 0, in descending order of `primary_keys` and then `secondary_keys`, which
 * may be null. If `max_count` is not 0, returns at most `max_count` indices, without sorting the
 * rest. `nonzero_count`, if not null, is set to the length before truncation. */
GArray *ranking_select_top_indices(const Amount *primary_keys, const Amount *secondary_keys,
                                   size_t key_count, size_t max_count, size_t *nonzero_count);

/* A comparison function for descending order. */
static inline int ranking_compare_descending(Amount left, Amount right) {
    return (left < right) - (left > right);
}
