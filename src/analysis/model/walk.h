/* Depth-first traversal of the stack tree. Every analysis of stack contents uses it, so that the
 * cost is proportional to the size of the tree instead of the sum of the stack depths. */
#pragma once

#include "analysis/model/frames.h"
#include "analysis/model/series.h"

/* `path` has `depth` frames, from the outermost to the current one. */
typedef struct {
    const Frame *const *path;
    uint32_t depth;
    const Frame *catalog_frames;
    void *data;
} Walk;

/* Returns the current frame, which is the innermost one of `walk->path`. */
static inline const Frame *walk_get_frame(const Walk *walk) {
    return walk->path[walk->depth - 1];
}

/* Returns the index of the current frame in Catalog.frames. */
static inline size_t walk_get_frame_index(const Walk *walk) {
    return (size_t)(walk_get_frame(walk) - walk->catalog_frames);
}

/* In `visit_trace`, `walk->path` is the stack of `trace_id`. The other callbacks may be null. */
typedef struct {
    void (*enter_frame)(const Walk *walk);
    void (*visit_trace)(const Walk *walk, uint32_t trace_id);
    void (*leave_frame)(const Walk *walk);
    const Series *filter_series; /* if not null, traces whose amounts in it are all 0 are skipped */
} Walker;

/* Calls the callbacks of `walker` for every trace, with `data` in Walk.data. Consecutive frames in
 * one hidden object are entered as one frame. */
void walk_stacks(Profile *profile, const Walker *walker, void *data);

/* Like walk_stacks(), for the traces of the shard `shard_index`. Precondition:
 * frames_resolve_all_stacks() has been called. */
void walk_shard(const Profile *profile, const Walker *walker, void *data, unsigned shard_index);

typedef bool FramePredicate(const Profile *profile, const Frame *frame, const void *data);

/* Returns a new array, indexed by trace id, of the innermost frame that satisfies `predicate`, or
 * null. `predicate` is called once for each distinct frame. The frames are valid until an object is
 * hidden or an experiment is added. */
const Frame **walk_find_innermost_frames(Profile *profile, FramePredicate *predicate,
                                         const void *data);
