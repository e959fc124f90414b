#include "analysis/code/callgraph.h"

#include "analysis/model/walk.h"

/* One frame of the current path. */
typedef struct {
    uint32_t key;
    uint32_t call_id;                   /* the call that entered the frame; 0 if it is excluded */
    uint32_t previous_occurrence_depth; /* the depth of the key's previous occurrence, or 0 */
} PathEntry;

typedef struct {
    const Profile *profile;
    const Series *series;
    CallGraph *graph;
    const uint32_t *keys;
    uint32_t key_count, focus_key;
    uint32_t *innermost_depths; /* indexed by key: the depth of its innermost occurrence, or 0 */
    GArray *path;               /* PathEntry, indexed by depth; entry 0 is the root */
    Amount *running_sums;
} AttributionState;

typedef void SumOperation(const Series *series, const Amount *running_sums, Amount *sums);

/* While the frame at `depth` is on the path, it replaces the previous occurrence of its key: the
 * incoming and outgoing calls of that occurrence accumulate nothing until the frame is popped. */
static inline void update_call_sums(const AttributionState *state, uint32_t depth,
                                    SumOperation *current_operation,
                                    SumOperation *previous_operation) {
    const PathEntry *path = &g_array_index(state->path, PathEntry, 0);
    const PathEntry *entry = &path[depth];
    if (entry->call_id == 0)
        return;
    current_operation(state->series, state->running_sums,
                      callgraph_get_caller_amounts(state->graph, entry->call_id));
    current_operation(state->series, state->running_sums,
                      callgraph_get_callee_amounts(state->graph, entry->call_id));
    if (entry->previous_occurrence_depth == 0 ||
        (state->focus_key && entry->key != state->focus_key))
        return;
    previous_operation(
        state->series, state->running_sums,
        callgraph_get_caller_amounts(state->graph, path[entry->previous_occurrence_depth].call_id));
    previous_operation(state->series, state->running_sums,
                       callgraph_get_callee_amounts(
                           state->graph, path[entry->previous_occurrence_depth + 1].call_id));
}

static inline uint32_t intern_call(CallGraph *graph, uint32_t caller_key, uint32_t callee_key) {
    uint32_t call_id = pair_set_intern(&graph->calls, caller_key, callee_key);
    size_t required_length = 2 * graph->column_count * (call_id + 1);
    if (required_length > graph->attributed_amounts->len)
        g_array_set_size(graph->attributed_amounts, required_length);
    return call_id;
}

static void enter_frame(const Walk *walk) {
    AttributionState *state = walk->data;
    if (walk->depth >= state->path->len)
        g_array_set_size(state->path, 2 * walk->depth);
    PathEntry *entry = &g_array_index(state->path, PathEntry, walk->depth);
    uint32_t key = state->keys[walk_get_frame_index(walk)], caller_key = entry[-1].key;
    *entry = (PathEntry){key, 0, state->innermost_depths[key]};
    if (!state->focus_key || key == state->focus_key || caller_key == state->focus_key)
        entry->call_id = intern_call(state->graph, caller_key, key);
    state->innermost_depths[key] = walk->depth;
    update_call_sums(state, walk->depth, series_subtract_sums, series_add_sums);
}

static void visit_trace(const Walk *walk, uint32_t trace_id) {
    AttributionState *state = walk->data;
    series_add_trace(state->series, trace_id, state->running_sums);
}

static void leave_frame(const Walk *walk) {
    AttributionState *state = walk->data;
    const PathEntry *entry = &g_array_index(state->path, PathEntry, walk->depth);
    update_call_sums(state, walk->depth, series_add_sums, series_subtract_sums);
    state->innermost_depths[entry->key] = entry->previous_occurrence_depth;
}

static void attribute_shard(unsigned shard_index, const void *data, Amount *) {
    AttributionState state = ((const AttributionState *)data)[shard_index];
    g_autofree uint32_t *innermost_depths = g_new0(uint32_t, state.key_count);
    g_autofree Amount *running_sums = g_new0(Amount, state.series->column_count);
    g_autoptr(GArray) path = g_array_new(false, true, sizeof(PathEntry));
    state.innermost_depths = innermost_depths;
    state.running_sums = running_sums;
    state.path = path;
    walk_shard(state.profile, &(Walker){enter_frame, visit_trace, leave_frame}, &state,
               shard_index);
}

static void merge_graph(const Series *series, CallGraph *graph, const CallGraph *shard_graph) {
    for (uint32_t source_id = 1; source_id <= shard_graph->calls.pair_count; source_id++) {
        uint32_t destination_id = intern_call(graph, shard_graph->calls.pairs[source_id].first,
                                              shard_graph->calls.pairs[source_id].second);
        series_add_sums(series, callgraph_get_caller_amounts(shard_graph, source_id),
                        callgraph_get_caller_amounts(graph, destination_id));
        series_add_sums(series, callgraph_get_callee_amounts(shard_graph, source_id),
                        callgraph_get_callee_amounts(graph, destination_id));
    }
}

CallGraph *callgraph_new(Profile *profile, const Series *series, FrameKeyFunction *get_key,
                         const void *data, uint32_t focus_key) {
    uint32_t key_count;
    g_autofree uint32_t *keys = rollup_compute_frame_keys(profile, get_key, data, &key_count);
    AttributionState shard_states[SHARD_COUNT];
    for (unsigned i = 0; i < SHARD_COUNT; i++) {
        CallGraph *graph = g_new(CallGraph, 1);
        *graph =
            (CallGraph){series->column_count,
                        .attributed_amounts = g_array_sized_new(false, true, sizeof(Amount), 1)};
        shard_states[i] = (AttributionState){profile, series, graph, keys, key_count, focus_key};
    }
    g_free(shards_compute_sums(profile->stacks.pair_count, 0, attribute_shard, shard_states));
    for (unsigned i = 1; i < SHARD_COUNT; i++) {
        merge_graph(series, shard_states[0].graph, shard_states[i].graph);
        callgraph_free(shard_states[i].graph);
    }
    return shard_states[0].graph;
}

void callgraph_free(CallGraph *graph) {
    pair_set_clear(&graph->calls);
    g_array_unref(graph->attributed_amounts);
    g_free(graph);
}
