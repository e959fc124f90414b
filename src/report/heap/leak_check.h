/* Implements --fail-on-leak. */
#pragma once

#include "analysis/heap/suppressions.h"
#include "report/core/analyzer.h"

typedef enum { LEAKS_NONE, LEAKS_FOUND, LEAKS_UNCHECKED } LeakCheckResult;

/* Prints to `stream`, as text, the leaks of the loaded experiments that `suppressions` does not
 * match. `suppressions` may be null. Sets `error` to the reason if it returns LEAKS_UNCHECKED. */
LeakCheckResult leak_check_report_leaks(Analyzer *analyzer, const Suppressions *suppressions,
                                        FILE *stream, GError **error);
