/* The notes and properties about data quality that many reports add. */
#pragma once

#include "analysis/model/view.h"
#include "report/table/table.h"

/* Adds the notes about `source` to `table`, or the reason that it is missing. Returns whether
 * `view` has `source`. */
bool table_add_source_notes(Table *table, const View *view, MetricSource source);

/* Adds the totals of `first_metric` to `last_metric`, inclusive, as properties. */
void table_add_totals(Table *table, View *view, Metric first_metric, Metric last_metric);

/* Adds a note with the percentage of `metric` that is on truncated stacks, unless it is 0. */
void table_add_truncation_note(Table *table, View *view, Metric metric);

/* Adds a note if the row limit omitted rows, that is, if `shown_count` < `total_count`. */
void table_add_limit_note(Table *table, size_t shown_count, size_t total_count);
