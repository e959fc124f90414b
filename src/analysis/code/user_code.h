/* Distinguishes the user's code from system libraries and language runtimes. */
#pragma once

#include "analysis/model/catalog.h"

/* Returns whether `frame` is in the C library or in a language's standard library. */
bool user_code_is_runtime_frame(const Profile *profile, const Frame *frame);

/* Returns, indexed by trace id, the frame most relevant to the user. In order of preference, that
 * is the innermost user frame with a source line, the innermost user frame, the innermost named
 * frame of a system program or library, and the innermost frame. malloc wrappers are skipped. Free
 * the array with g_free(). */
const Frame **user_code_find_frames(Profile *profile);

/* Like user_code_find_frames() for one trace. It does not resolve the other stacks. */
Frame user_code_find_frame(Profile *profile, uint32_t trace_id);

/* Sums `amounts`, indexed by trace id, into a new array indexed by the line id of each trace's
 * frame in `frames`. */
Amount *user_code_sum_by_line(const Profile *profile, const Frame *const *frames,
                              const Amount *amounts);
