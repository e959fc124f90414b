/* Findings: the program's largest costs, each with evidence and a recommendation. */
#pragma once

#include "report/core/analyzer_internal.h"

/* The strings are static, or owned by the `table` of the AdviceContext. */
typedef struct {
    const char *category; /* the "kind" value in CSV and JSON, such as "leak" */
    double cost_fraction; /* of the run time or of the heap, so that costs in any unit are
                             comparable */
    Amount cost;          /* in nanoseconds if `unit` is "seconds", and otherwise in `unit` */
    const char *unit;
    uint32_t line_id; /* 0 if the cost is not attributable to a line */
    const char *summary;
    const char *evidence;
    const char *recommendation;
} Finding;

/* The input and the output of the finders. */
typedef struct {
    const Display *display;
    View *view;
    const Frame *const *user_frames; /* indexed by trace id; see user_code_find_frames() */
    Amount duration_ns;              /* of the selection; never 0 */
    Table *table;                    /* owns the strings of the findings */
    GArray *findings;                /* Finding */
} AdviceContext;

/* Appends the findings of one category to `context->findings`. */
typedef void AdviceFinder(AdviceContext *context);
AdviceFinder advice_find_leaks, advice_find_memory_growth, advice_find_frequent_allocations;
AdviceFinder advice_find_lock_contention, advice_find_load_imbalance, advice_find_oversubscription,
    advice_find_paging, advice_find_low_code_locality;

/* Appends a copy of `finding` to `context->findings`. */
void advice_add_finding(AdviceContext *context, const Finding *finding);

/* Adds at most `limit` findings to `table`, whose layout is LAYOUT_PARAGRAPHS, in order of
 * decreasing cost. `user_frames` is the result of user_code_find_frames() for the profile of
 * `view`. Returns the number of findings before the limit. */
size_t advice_fill_table(Analyzer *analyzer, View *view, const Frame *const *user_frames,
                         size_t limit, Table *table);
