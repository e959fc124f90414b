/* The call graph, with each function's amounts attributed to its callers and callees.
 *
 * With recursion, an event is attributed at the innermost occurrence of the function on its stack.
 * The callers therefore sum to the inclusive amount, as do the callees plus the exclusive amount.
 */
#pragma once

#include "analysis/code/rollup.h"

typedef struct {
    size_t column_count; /* the number of amounts for each call; see Series */
    PairSet calls; /* pairs of a caller's key and a callee's; key 0 is the root of every stack */
    GArray *attributed_amounts; /* accessed through the two inline functions below */
} CallGraph;

/* Attributes `series` to the calls between the keys that `get_key` returns when called with `data`.
 * `get_key` must never return 0. If `focus_key` is not 0, only the calls from and to `focus_key`
 * are included, which reduces the run time. */
CallGraph *callgraph_new(Profile *profile, const Series *series, FrameKeyFunction *get_key,
                         const void *data, uint32_t focus_key);
void callgraph_free(CallGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallGraph, callgraph_free)

/* Returns, for `call_id`, the callee's inclusive amounts that are attributed to the caller. */
static inline Amount *callgraph_get_caller_amounts(const CallGraph *graph, uint32_t call_id) {
    return &g_array_index(graph->attributed_amounts, Amount, 2 * graph->column_count * call_id);
}

/* Returns, for `call_id`, the caller's inclusive amounts that are attributed to the callee. */
static inline Amount *callgraph_get_callee_amounts(const CallGraph *graph, uint32_t call_id) {
    return callgraph_get_caller_amounts(graph, call_id) + graph->column_count;
}
