#include "analysis/code/rollup.h"

#include "analysis/model/walk.h"

uint32_t rollup_get_function_key(const Profile *, const Frame *frame, const void *) {
    return frame->function_id;
}

uint32_t rollup_get_name_key(const Profile *profile, const Frame *frame, const void *) {
    return catalog_get_function(profile, frame->function_id)->name_id;
}

uint32_t rollup_get_line_key(const Profile *, const Frame *frame, const void *) {
    return frame->line_id;
}

uint32_t rollup_get_equivalent_line_key(const Profile *profile, const Frame *frame, const void *) {
    return catalog_get_line(profile, frame->line_id).equivalent_line_id;
}

uint32_t rollup_get_file_key(const Profile *profile, const Frame *frame, const void *) {
    return catalog_get_line(profile, frame->line_id).file_id + 1;
}

uint32_t rollup_get_object_key(const Profile *profile, const Frame *frame, const void *) {
    uint32_t object_id = catalog_get_function(profile, frame->function_id)->object_id;
    return profile_get_object(profile, object_id)->canonical_object_id + 1;
}

uint32_t *rollup_compute_frame_keys(Profile *profile, FrameKeyFunction *get_key, const void *data,
                                    uint32_t *key_count) {
    frames_resolve_all_stacks(profile);
    const GArray *frames = profile->catalog->frames;
    uint32_t *keys = g_new(uint32_t, frames->len);
    *key_count = 1;
    for (uint32_t i = 0; i < frames->len; i++) {
        keys[i] = get_key(profile, &g_array_index(frames, Frame, i), data);
        *key_count = MAX(*key_count, keys[i] + 1);
    }
    return keys;
}

typedef struct {
    const Profile *profile;
    const Series *series;
    Rollup *rollup;
    const uint32_t *keys;
    uint32_t *path_counts; /* indexed by key: its occurrences on the current path */
    Amount *running_sums;
} RollupState;

static void enter_frame(const Walk *walk) {
    RollupState *state = walk->data;
    uint32_t key = state->keys[walk_get_frame_index(walk)];
    if (key && state->path_counts[key]++ == 0)
        series_subtract_sums(state->series, state->running_sums,
                             rollup_get_inclusive_sums(state->rollup, key));
}

static void visit_trace(const Walk *walk, uint32_t trace_id) {
    RollupState *state = walk->data;
    uint32_t key = state->keys[walk_get_frame_index(walk)];
    series_add_trace(state->series, trace_id, state->running_sums);
    if (key)
        series_add_trace(state->series, trace_id, rollup_get_exclusive_sums(state->rollup, key));
}

static void leave_frame(const Walk *walk) {
    RollupState *state = walk->data;
    uint32_t key = state->keys[walk_get_frame_index(walk)];
    if (key && --state->path_counts[key] == 0)
        series_add_sums(state->series, state->running_sums,
                        rollup_get_inclusive_sums(state->rollup, key));
}

static void set_sum_arrays(Rollup *rollup, Amount *sums) {
    rollup->exclusive_sums = sums;
    rollup->inclusive_sums = sums + rollup->key_count * rollup->column_count;
}

static void sum_shard(unsigned shard_index, const void *data, Amount *sums) {
    RollupState state = *(const RollupState *)data;
    Rollup shard_rollup = *state.rollup;
    set_sum_arrays(&shard_rollup, sums);
    g_autofree uint32_t *path_counts = g_new0(uint32_t, shard_rollup.key_count);
    state.path_counts = path_counts;
    state.rollup = &shard_rollup;
    state.running_sums = rollup_get_inclusive_sums(&shard_rollup, 0);
    walk_shard(state.profile, &(Walker){enter_frame, visit_trace, leave_frame, state.series},
               &state, shard_index);
}

Rollup *rollup_new(Profile *profile, const Series *series, FrameKeyFunction *get_key,
                   const void *data) {
    Rollup *rollup = g_rc_box_new0(Rollup);
    g_autofree uint32_t *keys =
        rollup_compute_frame_keys(profile, get_key, data, &rollup->key_count);
    rollup->column_count = series->column_count;
    set_sum_arrays(rollup,
                   shards_compute_sums(profile->stacks.pair_count,
                                       2 * series->column_count * rollup->key_count, sum_shard,
                                       &(RollupState){profile, series, rollup, keys}));
    series_add_sums(series, rollup_get_inclusive_sums(rollup, 0),
                    rollup_get_exclusive_sums(rollup, 0));
    return rollup;
}

static void clear_rollup(void *data) {
    g_free(((Rollup *)data)->exclusive_sums);
}

Rollup *rollup_ref(Rollup *rollup) {
    return g_rc_box_acquire(rollup);
}

void rollup_unref(Rollup *rollup) {
    g_rc_box_release_full(rollup, clear_rollup);
}
