/* Warnings about the completeness and accuracy of a report's data. */
#pragma once

#include "analysis/model/view.h"

/* Returns a new array, which owns its strings, of warnings about whole experiments: truncation,
 * lost events, the recorder's warnings, and load objects that were searched for but not found. */
GPtrArray *caveats_list_for_profile(const Profile *profile);

/* Like caveats_list_for_profile(), with warnings about the data of `source`: estimates, and
 * excluded processes. */
GPtrArray *caveats_list_for_source(const View *view, MetricSource source);

/* Returns a new string that explains why `view` lacks the data of `source`, and how to record it.
 */
char *caveats_explain_missing_source(const View *view, MetricSource source);

/* Returns the sum of `amounts`, indexed by trace id, over the truncated stacks. */
Amount caveats_sum_truncated_stacks(const Profile *profile, const Amount *amounts);

/* Returns the sum of `amounts` over the stacks whose innermost frame is perfdbg's own code. */
Amount caveats_sum_overhead(const Profile *profile, const Amount *amounts);
