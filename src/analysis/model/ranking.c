#include "analysis/model/ranking.h"

typedef struct {
    const Amount *primary_keys;
    const Amount *secondary_keys;
} SortKeys;

static int compare_indices(const void *left, const void *right, void *data) {
    const SortKeys *keys = data;
    uint32_t left_index = *(const uint32_t *)left, right_index = *(const uint32_t *)right;
    int order =
        ranking_compare_descending(keys->primary_keys[left_index], keys->primary_keys[right_index]);
    if (order == 0 && keys->secondary_keys)
        order = ranking_compare_descending(keys->secondary_keys[left_index],
                                           keys->secondary_keys[right_index]);
    return order ? order : ranking_compare_descending(right_index, left_index);
}

static void sort_and_truncate_indices(GArray *indices, size_t max_count, SortKeys *keys) {
    g_array_sort_with_data(indices, compare_indices, keys);
    if (max_count && indices->len > max_count)
        g_array_set_size(indices, max_count);
}

GArray *ranking_select_top_indices(const Amount *primary_keys, const Amount *secondary_keys,
                                   size_t key_count, size_t max_count, size_t *nonzero_count) {
    SortKeys keys = {primary_keys, secondary_keys};
    GArray *indices = g_array_new(false, false, sizeof(uint32_t));
    size_t candidate_count = 0;
    bool is_pruned = false;
    uint32_t cutoff_index = 0; /* the last entry retained by the latest pruning */
    for (uint32_t index = 0; index < key_count; index++) {
        if (!primary_keys[index] && !(secondary_keys && secondary_keys[index]))
            continue;
        candidate_count++;
        /* On equal keys, the lower index ranks first. */
        if (is_pruned &&
            (primary_keys[index] != primary_keys[cutoff_index]
                 ? primary_keys[index] < primary_keys[cutoff_index]
                 : !secondary_keys || secondary_keys[index] <= secondary_keys[cutoff_index]))
            continue;
        g_array_append_val(indices, index);
        if (max_count && indices->len / 2 > max_count) {
            sort_and_truncate_indices(indices, max_count, &keys);
            is_pruned = true;
            cutoff_index = g_array_index(indices, uint32_t, max_count - 1);
        }
    }
    sort_and_truncate_indices(indices, max_count, &keys);
    if (nonzero_count)
        *nonzero_count = candidate_count;
    return indices;
}
