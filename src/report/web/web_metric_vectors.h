/* A metric vector holds one metric's sums, indexed by function, source line, call, stack or another
 * key. Keys do not depend on the selection, so the vectors of disjoint selections can be added. */
#pragma once

#include "analysis/code/rollup.h"
#include "report/web/web_scope.h"

/* Writes the vector `vector_name`, which is "KIND METRIC", to the output of `scope`. Fails if KIND
 * or METRIC is unknown. */
bool web_write_metric_vector(WebScope *scope, const char *vector_name, GError **error);

/* Calls `callback` with the query name and JSON of every nonzero vector. Both strings are valid
 * only during the call. */
typedef void MetricVectorCallback(const char *name, const char *json, void *data);
void web_for_each_metric_vector(WebScope *scope, MetricVectorCallback *callback, void *data);

/* Returns the function that maps a frame to its function key. With several experiment groups, which
 * may be of different builds, it matches functions by name. */
FrameKeyFunction *web_select_key_function(const Profile *profile);

/* Returns a key for the file and line number of `line_id`, regardless of its function. */
static inline uint32_t web_get_source_line_key(const Profile *profile, uint32_t line_id) {
    return line_id ? profile->catalog->line_ids.pairs[line_id].second : 0;
}

/* Interns each recorded instruction in `instructions`, as a pair of load object and end address,
 * and returns the pair ids indexed by location id. The end address gives a call instruction the
 * same key whether it was sampled or is a return address. The caller frees the result with
 * g_free(). */
uint32_t *web_intern_instructions(Profile *profile, PairSet *instructions);
