#include "analysis/heap/blame.h"

#include <string.h>

#include "analysis/model/ranking.h"
#include "analysis/model/walk.h"

/* Returns the name of the class, source file or load object of `frame`; null if it is unknown. */
static const char *get_group_name(Profile *profile, const Frame *frame, BlameGrouping grouping) {
    const Function *function = catalog_get_function(profile, frame->function_id);
    switch (grouping) {
    case BLAME_FILE:
        return catalog_get_file_path(profile, catalog_get_line(profile, frame->line_id).file_id);
    case BLAME_OBJECT:
        return profile_get_object(profile, function->object_id)->path;
    case BLAME_CLASS:
    case BLAME_FUNCTION:
        break;
    }
    g_autofree char *class_name =
        language_get_traits(function->language)->get_class_name(function->short_name);
    return profile_intern_string(profile, class_name);
}

static bool is_grouped_by_path(BlameGrouping grouping) {
    return grouping == BLAME_FILE || grouping == BLAME_OBJECT;
}

static bool matches_any_prefix(const Function *function, const char *path, char **prefixes) {
    const char *name = function->short_name + strspn(function->short_name, "<&");
    const char *last_slash = path ? strrchr(path, '/') : nullptr;
    for (; prefixes && *prefixes; prefixes++)
        if (**prefixes &&
            (g_str_has_prefix(name, *prefixes) || g_str_has_prefix(function->name, *prefixes) ||
             (path && g_str_has_prefix(path, *prefixes)) ||
             (last_slash && g_str_has_prefix(last_slash + 1, *prefixes))))
            return true;
    return false;
}

/* The attribution properties of one frame of the catalog. */
typedef struct {
    uint32_t keys[2]; /* the group id and the function's name id; 0 if the frame is ignored */
    bool is_target;
} FrameKeys;

/* One frame of the current path. */
typedef struct {
    uint32_t saved_open_depth;   /* the previous value of `open_depths` for its key */
    uint32_t saved_target_depth; /* the previous value of `target_depth` */
} PathEntry;

typedef struct {
    const Series *series;
    const FrameKeys *all_frame_keys;
    unsigned key_index;    /* into FrameKeys.keys */
    Amount *sums;          /* indexed by key */
    uint32_t *open_depths; /* indexed by key: the depth of the frame that started its sums, or 0 */
    uint32_t target_depth; /* the depth of the innermost target, or 0 */
    GArray *path;
    GArray *running_sums; /* one set for each target on the path, plus one for the root */
} AttributionState;

/* The subtree of a target has separate running sums, which excludes it from the outer frames. */
static Amount *get_running_sums(const AttributionState *state) {
    return &g_array_index(state->running_sums, Amount,
                          state->running_sums->len - state->series->column_count);
}

static void enter_frame(const Walk *walk) {
    AttributionState *state = walk->data;
    const FrameKeys *frame_keys = &state->all_frame_keys[walk_get_frame_index(walk)];
    uint32_t key = frame_keys->keys[state->key_index];
    if (walk->depth >= state->path->len)
        g_array_set_size(state->path, 2 * walk->depth);
    g_array_index(state->path, PathEntry, walk->depth) =
        (PathEntry){state->open_depths[key], state->target_depth};
    if (frame_keys->is_target) {
        state->target_depth = walk->depth;
        g_array_set_size(state->running_sums,
                         state->running_sums->len + state->series->column_count);
    }
    if (state->open_depths[key] == 0 || state->open_depths[key] < state->target_depth) {
        state->open_depths[key] = walk->depth;
        series_subtract_sums(state->series, get_running_sums(state),
                             &state->sums[key * state->series->column_count]);
    }
}

static void visit_trace(const Walk *walk, uint32_t trace_id) {
    AttributionState *state = walk->data;
    series_add_trace(state->series, trace_id, get_running_sums(state));
}

static void leave_frame(const Walk *walk) {
    AttributionState *state = walk->data;
    const FrameKeys *frame_keys = &state->all_frame_keys[walk_get_frame_index(walk)];
    uint32_t key = frame_keys->keys[state->key_index];
    if (state->open_depths[key] == walk->depth)
        series_add_sums(state->series, get_running_sums(state),
                        &state->sums[key * state->series->column_count]);
    if (frame_keys->is_target)
        g_array_set_size(state->running_sums,
                         state->running_sums->len - state->series->column_count);
    PathEntry entry = g_array_index(state->path, PathEntry, walk->depth);
    state->open_depths[key] = entry.saved_open_depth;
    state->target_depth = entry.saved_target_depth;
}

typedef struct {
    const Profile *profile;
    const Series *series;
    const FrameKeys *all_frame_keys;
    unsigned key_index;
    size_t key_count;
} AttributionInput;

static void attribute_shard(unsigned shard_index, const void *data, Amount *sums) {
    const AttributionInput *input = data;
    g_autofree uint32_t *open_depths = g_new0(uint32_t, input->key_count);
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(PathEntry));
    g_autoptr(GArray) running_sums = g_array_new(false, true, sizeof(Amount));
    AttributionState state = {input->series,
                              input->all_frame_keys,
                              input->key_index,
                              sums,
                              open_depths,
                              0,
                              path,
                              g_array_set_size(running_sums, input->series->column_count)};
    walk_shard(input->profile, &(Walker){enter_frame, visit_trace, leave_frame, state.series},
               &state, shard_index);
}

static Amount *attribute_amounts(const Profile *profile, const Series *series,
                                 const FrameKeys *all_frame_keys, unsigned key_index,
                                 size_t key_count) {
    return shards_compute_sums(
        profile->stacks.pair_count, key_count * series->column_count, attribute_shard,
        &(AttributionInput){profile, series, all_frame_keys, key_index, key_count});
}

/* Appends the name of each group to `group_names`, whose entry 0 is unused, and stores each
 * function's group in `function_group_ids`. */
static FrameKeys *compute_frame_keys(Profile *profile, const BlameRules *rules,
                                     GPtrArray *group_names, uint32_t *function_group_ids) {
    const GArray *frames = profile->catalog->frames;
    g_autoptr(GHashTable) group_ids = g_hash_table_new(nullptr, nullptr);
    FrameKeys *all_frame_keys = g_new0(FrameKeys, frames->len);
    for (uint32_t i = 0; i < frames->len; i++) {
        const Frame *frame = &g_array_index(frames, Frame, i);
        const Function *function = catalog_get_function(profile, frame->function_id);
        const char *name = get_group_name(profile, frame, rules->grouping);
        const char *path = is_grouped_by_path(rules->grouping) ? name : nullptr;
        all_frame_keys[i].is_target = matches_any_prefix(function, path, rules->target_prefixes);
        if (!name || matches_any_prefix(function, path, rules->ignored_prefixes))
            continue;
        if (!g_hash_table_contains(group_ids, name)) {
            g_hash_table_insert(group_ids, (void *)name, GUINT_TO_POINTER(group_names->len));
            g_ptr_array_add(group_names, (void *)name);
        }
        all_frame_keys[i].keys[0] = GPOINTER_TO_UINT(g_hash_table_lookup(group_ids, name));
        all_frame_keys[i].keys[1] = function->name_id;
        function_group_ids[function->name_id] = all_frame_keys[i].keys[0];
    }
    return all_frame_keys;
}

static void clear_row(void *data) {
    BlameRow *row = data;
    g_free(row->sums);
    g_clear_pointer(&row->method_rows, g_array_unref);
}

static GArray *create_row_array(void) {
    GArray *rows = g_array_new(false, false, sizeof(BlameRow));
    g_array_set_clear_func(rows, clear_row);
    return rows;
}

static bool add_row(GArray *rows, const Series *series, const Amount *sums, BlameRow row) {
    if (!series_has_nonzero_sum(series, sums))
        return false;
    row.sums = g_memdup2(sums, series->column_count * sizeof *sums);
    g_array_append_val(rows, row);
    return true;
}

static int compare_rows(const void *left, const void *right, void *sort_index) {
    return ranking_compare_descending(((const BlameRow *)left)->sums[*(size_t *)sort_index],
                                      ((const BlameRow *)right)->sums[*(size_t *)sort_index]);
}

GArray *blame_compute_rows(Profile *profile, const Series *series, const BlameRules *rules,
                           size_t sort_index) {
    frames_resolve_all_stacks(profile);
    uint32_t function_count = profile->catalog->functions->len;
    g_autoptr(GPtrArray) group_names = g_ptr_array_new();
    g_ptr_array_add(group_names, nullptr);
    g_autofree uint32_t *function_group_ids = g_new0(uint32_t, function_count);
    g_autofree FrameKeys *all_frame_keys =
        compute_frame_keys(profile, rules, group_names, function_group_ids);
    GArray *rows = create_row_array();

    /* Indexed by group id: the array that receives the rows of its functions. */
    g_autofree GArray **function_row_arrays = g_new0(GArray *, group_names->len);
    g_autofree Amount *group_sums =
        rules->grouping == BLAME_FUNCTION
            ? nullptr
            : attribute_amounts(profile, series, all_frame_keys, 0, group_names->len);
    for (uint32_t group_id = 1; group_id < group_names->len; group_id++) {
        if (!group_sums)
            function_row_arrays[group_id] = rows;
        else if (add_row(rows, series, &group_sums[group_id * series->column_count],
                         (BlameRow){g_ptr_array_index(group_names, group_id)}) &&
                 rules->grouping == BLAME_CLASS)
            function_row_arrays[group_id] =
                g_array_index(rows, BlameRow, rows->len - 1).method_rows = create_row_array();
    }
    g_autofree Amount *function_sums =
        is_grouped_by_path(rules->grouping)
            ? nullptr
            : attribute_amounts(profile, series, all_frame_keys, 1, function_count);
    for (uint32_t function_id = 1; function_sums && function_id < function_count; function_id++)
        if (function_row_arrays[function_group_ids[function_id]])
            add_row(function_row_arrays[function_group_ids[function_id]], series,
                    &function_sums[function_id * series->column_count],
                    (BlameRow){.function_id = function_id});

    g_array_sort_with_data(rows, compare_rows, &sort_index);
    FOR_EACH (BlameRow, row, rows)
        if (row->method_rows)
            g_array_sort_with_data(row->method_rows, compare_rows, &sort_index);
    return rows;
}
