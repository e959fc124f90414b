#include "analysis/model/walk.h"

typedef struct {
    Walk walk;
    const Walker *walker;
    const Frame **path;
    uint32_t *stack_ids; /* the stack that contributed each frame of `path` */
    uint32_t capacity;
} WalkState;

static inline void push_frame(WalkState *state, const Frame *frame, uint32_t stack_id) {
    Walk *walk = &state->walk;
    if (walk->depth == state->capacity) {
        state->capacity = 2 * state->capacity + 64;
        walk->path = state->path = g_renew(const Frame *, state->path, state->capacity);
        state->stack_ids = g_renew(uint32_t, state->stack_ids, state->capacity);
    }
    state->path[walk->depth] = frame;
    state->stack_ids[walk->depth++] = stack_id;
    if (state->walker->enter_frame)
        state->walker->enter_frame(walk);
}

/* Pops the frames of the descendants of `parent_id`, which are the stacks with higher ids. */
static inline void pop_frames(WalkState *state, uint32_t parent_id) {
    Walk *walk = &state->walk;
    for (; walk->depth && state->stack_ids[walk->depth - 1] > parent_id; walk->depth--)
        if (state->walker->leave_frame)
            state->walker->leave_frame(walk);
}

/* Changes the path from `current_stack_id` to the greater `next_stack_id`. Ancestors of
 * `next_stack_id` with ids up to `current_stack_id` are already on the path. `ancestor_ids` is a
 * buffer for the remaining ancestors. */
static inline void advance_path(const Profile *profile, WalkState *state, uint32_t current_stack_id,
                                uint32_t next_stack_id, uint32_t *ancestor_ids) {
    const Walk *walk = &state->walk;
    uint32_t *next_ancestor = ancestor_ids;
    for (; next_stack_id > current_stack_id;
         next_stack_id = profile_get_stack_parent(profile, next_stack_id))
        *next_ancestor++ = next_stack_id;
    pop_frames(state, next_stack_id);
    while (next_ancestor > ancestor_ids) {
        uint32_t stack_id = *--next_ancestor;
        const Location *location =
            profile_get_location(profile, profile_get_stack_location(profile, stack_id));
        const Frame *frames = &walk->catalog_frames[location->first_frame_index];
        if (!frames->is_hidden || !walk->depth ||
            walk_get_frame(walk)->function_id != frames->function_id)
            for (uint32_t i = location->frame_count; i > 0; i--)
                push_frame(state, &frames[i - 1], stack_id);
    }
}

static void walk_traces(const Profile *profile, const Walker *walker, void *data,
                        uint32_t first_trace_id, uint32_t end_trace_id) {
    const Frame *catalog_frames = (const Frame *)(void *)profile->catalog->frames->data;
    WalkState state = {.walk = {.catalog_frames = catalog_frames, .data = data}, .walker = walker};
    g_autofree uint32_t *ancestor_ids = g_new(uint32_t, profile->stacks.pair_count);
    for (uint32_t trace_id = MAX(first_trace_id, 1), stack_id = 0; trace_id < end_trace_id;
         trace_id++) {
        if (walker->filter_series && !series_has_trace(walker->filter_series, trace_id))
            continue;
        advance_path(profile, &state, stack_id, profile_get_trace_stack(profile, trace_id),
                     ancestor_ids);
        stack_id = profile_get_trace_stack(profile, trace_id);
        walker->visit_trace(&state.walk, trace_id);
    }
    pop_frames(&state, 0);
    g_free(state.path);
    g_free(state.stack_ids);
}

void walk_stacks(Profile *profile, const Walker *walker, void *data) {
    frames_resolve_all_stacks(profile);
    walk_traces(profile, walker, data, 0, profile_get_trace_count(profile));
}

void walk_shard(const Profile *profile, const Walker *walker, void *data, unsigned shard_index) {
    uint64_t trace_count = profile_get_trace_count(profile);
    walk_traces(profile, walker, data, (uint32_t)(trace_count * shard_index / SHARD_COUNT),
                (uint32_t)(trace_count * (shard_index + 1) / SHARD_COUNT));
}

typedef struct {
    /* `is_match` is indexed like Catalog.frames, and `innermost_matches` by trace id. */
    const bool *is_match;
    GPtrArray *path_matches;
    const Frame **innermost_matches;
} FrameSearch;

static void enter_search_frame(const Walk *walk) {
    FrameSearch *search = walk->data;
    if (search->is_match[walk_get_frame_index(walk)])
        g_ptr_array_add(search->path_matches, (void *)walk_get_frame(walk));
}

static void visit_search_trace(const Walk *walk, uint32_t trace_id) {
    FrameSearch *search = walk->data;
    if (search->path_matches->len)
        search->innermost_matches[trace_id] =
            g_ptr_array_index(search->path_matches, search->path_matches->len - 1);
}

static void leave_search_frame(const Walk *walk) {
    FrameSearch *search = walk->data;
    if (search->is_match[walk_get_frame_index(walk)])
        g_ptr_array_remove_index(search->path_matches, search->path_matches->len - 1);
}

const Frame **walk_find_innermost_frames(Profile *profile, FramePredicate *predicate,
                                         const void *data) {
    frames_resolve_all_stacks(profile);
    const GArray *frames = profile->catalog->frames;
    g_autofree bool *is_match = g_new(bool, frames->len);
    for (uint32_t i = 0; i < frames->len; i++)
        is_match[i] = predicate(profile, &g_array_index(frames, Frame, i), data);
    g_autoptr(GPtrArray) path_matches = g_ptr_array_new();
    FrameSearch search = {is_match, path_matches,
                          g_new0(const Frame *, profile_get_trace_count(profile))};
    walk_stacks(profile, &(Walker){enter_search_frame, visit_search_trace, leave_search_frame},
                &search);
    return search.innermost_matches;
}
