/* Resolves locations to frames, lazily and once for each location. */
#pragma once

#include "analysis/model/catalog.h"

/* Returns the frames of `location_id`, innermost first, and sets `frame_count` to at least 1. The
 * result is valid until another location is resolved. */
const Frame *frames_resolve_location(Profile *profile, uint32_t location_id, uint32_t *frame_count);

/* Resolves the frames of every stack, which completes the catalog. */
void frames_resolve_all_stacks(Profile *profile);

/* Returns a new array of the Frames of `trace_id`, innermost first. Consecutive frames in one
 * hidden object are merged. */
GArray *frames_resolve_trace(Profile *profile, uint32_t trace_id);

/* Returns the address at which to symbolize `location`. For a return address, that is inside the
 * call instruction. */
uint64_t frames_get_instruction_address(const Location *location);

/* If `is_hidden`, represents all the code of `object_id` as one function; otherwise restores its
 * functions. */
void frames_set_object_hidden(Profile *profile, uint32_t object_id, bool is_hidden);
