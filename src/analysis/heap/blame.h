/* Attributes each allocation once to every class, function, file or load object on its stack. */
#pragma once

#include "analysis/code/rollup.h"

typedef enum { BLAME_CLASS, BLAME_FUNCTION, BLAME_FILE, BLAME_OBJECT } BlameGrouping;

/* The null-terminated lists hold prefixes of a function name, or of the path or file name of a
 * source file or load object. */
typedef struct {
    BlameGrouping grouping;
    char **ignored_prefixes; /* frames that receive no attribution; may be null */
    char **target_prefixes;  /* frames outside the innermost match receive none; may be null */
} BlameRules;

typedef struct {
    const char *name; /* null in a function's row, which has `function_id` */
    uint32_t function_id;
    Amount *sums;        /* one for each element of the series */
    GArray *method_rows; /* for BLAME_CLASS, the BlameRows of its functions; else null */
} BlameRow;

/* Returns a new array with a BlameRow for each group that has a nonzero sum, in descending order of
 * `sums[sort_index]`. */
GArray *blame_compute_rows(Profile *profile, const Series *series, const BlameRules *rules,
                           size_t sort_index);
