/* The definition of Analyzer, and the functions that report commands call on it. */
#pragma once

#include "base/error.h"
#include "report/core/analyzer.h"
#include "report/core/experiment_set.h"
#include "report/core/report_options.h"
#include "report/core/report_output.h"
#include "report/core/selection.h"

struct Analyzer {
    ExperimentSet *experiments;
    Selection selection;
    ReportOptions options;
    ReportOutput output;
};

/* Returns an analyzer that shares the experiments of `parent`, and has copies of its filter and
 * options and a default output. Once `parent->selection.generation` changes, the result may only
 * be freed. */
Analyzer *analyzer_new_child(const Analyzer *parent);

/* Returns the view of the selected events of all experiments. Fails if none is loaded. */
View *analyzer_get_view(Analyzer *analyzer, GError **error);

/* Returns the view of group `group_id`, or of all groups for 0. Precondition: an experiment is
 * loaded. */
View *analyzer_get_group_view(Analyzer *analyzer, uint32_t group_id);

/* Call after a change to the profile, the filter or the object rules. */
void analyzer_invalidate_views(Analyzer *analyzer);

/* Unloads the experiment or group at `path`, or all experiments if `path` is null. */
bool analyzer_unload_experiment(Analyzer *analyzer, const char *path, GError **error);

/* Returns the current MetricSpecs, or the defaults for `view`. The caller frees the array. */
GArray *analyzer_get_metric_specs(Analyzer *analyzer, View *view);

/* Returns the `sort` setting, or else the first current metric whose total is not 0. */
MetricSpec analyzer_get_sort_spec(Analyzer *analyzer, View *view);

/* Sets `metric` to the sort metric or, if that is static, to the first recorded metric. Fails if
 * `view` has no values for it. */
bool analyzer_get_primary_metric(Analyzer *analyzer, View *view, Metric *metric, GError **error);

/* Returns the maximum row count. If `limit` is not set, that is `default_text_limit` for text, and
 * SIZE_MAX for CSV and JSON. */
size_t analyzer_get_row_limit(const Analyzer *analyzer, size_t default_text_limit);

/* Returns the stream that reports are written to. */
FILE *analyzer_get_stream(const Analyzer *analyzer);

/* Writes the warnings of `table` and any new warnings about the profile to stderr, then prints
 * `table`. Always returns true, so that a command can return its result. */
bool analyzer_print_table(Analyzer *analyzer, Table *table);

/* Like analyzer_print_table(), for a table that depends on the filter. Adds a note that describes
 * the filter. */
bool analyzer_print_filtered_table(Analyzer *analyzer, Table *table);

/* Writes to stderr the warnings about the profile that have not been reported yet. Also adds all
 * warnings about the profile to `table`, unless it is null. */
void analyzer_report_warnings(Analyzer *analyzer, Table *table);
