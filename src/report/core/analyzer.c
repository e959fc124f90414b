#include "report/core/analyzer_internal.h"

#include "analysis/run/caveats.h"

Analyzer *analyzer_new(void) {
    Analyzer *analyzer = g_new(Analyzer, 1);
    *analyzer = (Analyzer){experiment_set_new(), selection_new(), report_options_new()};
    return analyzer;
}

Analyzer *analyzer_new_child(const Analyzer *parent) {
    Analyzer *analyzer = g_new(Analyzer, 1);
    *analyzer = (Analyzer){
        .experiments = experiment_set_ref(parent->experiments),
        .selection = selection_copy(&parent->selection),
        .options = report_options_copy(&parent->options),
        .output = {.display = {.profile = parent->experiments->profile}},
    };
    return analyzer;
}

void analyzer_free(Analyzer *analyzer) {
    if (!analyzer)
        return;
    selection_clear(&analyzer->selection);
    experiment_set_unref(analyzer->experiments);
    report_options_clear(&analyzer->options);
    report_output_clear(&analyzer->output);
    g_free(analyzer);
}

/* ---- Experiments and views ---- */

bool analyzer_has_experiment(const Analyzer *analyzer) {
    return analyzer->experiments->profile != nullptr;
}

void analyzer_invalidate_views(Analyzer *analyzer) {
    selection_invalidate_cache(&analyzer->selection);
    analyzer->output.display.profile = analyzer->experiments->profile;
    experiment_set_apply_object_rules(analyzer->experiments);
}

static void handle_profile_change(Analyzer *analyzer, unsigned previous_load_count) {
    if (analyzer->experiments->load_count == previous_load_count)
        return;
    analyzer_invalidate_views(analyzer);
    analyzer_report_warnings(analyzer, nullptr);
}

bool analyzer_load_experiment(Analyzer *analyzer, const char *path, LoadFlags flags,
                              GError **error) {
    unsigned load_count = analyzer->experiments->load_count;
    bool succeeded = experiment_set_load(analyzer->experiments, path, flags, error);
    handle_profile_change(analyzer, load_count);
    return succeeded;
}

bool analyzer_unload_experiment(Analyzer *analyzer, const char *path, GError **error) {
    unsigned load_count = analyzer->experiments->load_count;
    bool succeeded = experiment_set_unload(analyzer->experiments, path, error);
    handle_profile_change(analyzer, load_count);
    return succeeded;
}

View *analyzer_get_group_view(Analyzer *analyzer, uint32_t group_id) {
    return selection_get_view(&analyzer->selection, analyzer->experiments->profile, group_id);
}

View *analyzer_get_view(Analyzer *analyzer, GError **error) {
    if (analyzer_has_experiment(analyzer))
        return analyzer_get_group_view(analyzer, 0);
    FAIL(error, "no experiment is loaded; record one, or load one with 'open_exp X.er'");
    return nullptr;
}

/* ---- Effective options ---- */

GArray *analyzer_get_metric_specs(Analyzer *analyzer, View *view) {
    GArray *metric_specs = analyzer->options.metric_specs;
    return metric_specs ? g_array_copy(metric_specs) : metric_spec_get_default_list(view);
}

MetricSpec analyzer_get_sort_spec(Analyzer *analyzer, View *view) {
    if (analyzer->options.has_sort)
        return analyzer->options.sort_spec;
    g_autoptr(GArray) metric_specs = analyzer_get_metric_specs(analyzer, view);
    FOR_EACH (const MetricSpec, spec, metric_specs)
        if (view_get_total(view, spec->metric))
            return *spec;
    return g_array_index(metric_specs, MetricSpec, 0);
}

bool analyzer_get_primary_metric(Analyzer *analyzer, View *view, Metric *metric, GError **error) {
    *metric = analyzer_get_sort_spec(analyzer, view).metric;
    MetricSource source = metric_get_info(*metric)->source;
    for (Metric candidate = 0; source == SOURCE_STATIC && candidate < METRIC_COUNT; candidate++)
        if (!view_has_metric(view, *metric))
            *metric = candidate;
    if (view_has_metric(view, *metric))
        return true;
    g_autofree char *reason =
        caveats_explain_missing_source(view, source == SOURCE_STATIC ? SOURCE_CLOCK : source);
    return FAIL(error, "nothing to write: %s", reason);
}

size_t analyzer_get_row_limit(const Analyzer *analyzer, size_t default_text_limit) {
    const RowOptions *row_options = &analyzer->options.rows;
    if (row_options->has_limit)
        return row_options->limit ? row_options->limit : SIZE_MAX;
    return analyzer->output.display.mode == PRINT_TEXT ? default_text_limit : SIZE_MAX;
}

/* ---- Output ---- */

void analyzer_set_output(Analyzer *analyzer, FILE *stream) {
    analyzer->output.client_stream = stream;
}

FILE *analyzer_get_stream(const Analyzer *analyzer) {
    return report_output_get_stream(&analyzer->output);
}

void analyzer_report_warnings(Analyzer *analyzer, Table *table) {
    ExperimentSet *experiments = analyzer->experiments;
    if (!experiments->profile)
        return;
    g_autoptr(GPtrArray) warnings = caveats_list_for_profile(experiments->profile);
    for (unsigned i = 0; i < warnings->len; i++) {
        const char *warning = g_ptr_array_index(warnings, i);
        if (g_hash_table_add(experiments->reported_warnings, g_strdup(warning)))
            report_output_log_message("warning: %s", warning);
        if (table)
            table_add_warning(table, "%s", warning);
    }
}

bool analyzer_print_table(Analyzer *analyzer, Table *table) {
    for (unsigned i = 0; i < table->warnings->len && !analyzer->output.suppresses_warnings; i++)
        report_output_log_message("warning: %s", (char *)g_ptr_array_index(table->warnings, i));
    analyzer_report_warnings(analyzer, table);
    report_output_print_table(&analyzer->output, table);
    return true;
}

bool analyzer_print_filtered_table(Analyzer *analyzer, Table *table) {
    g_autofree char *description = filter_describe(analyzer->selection.filter);
    if (*description)
        table_add_note_with_kind(table, TABLE_NOTE_SELECTION, "Selected: %s.", description);
    return analyzer_print_table(analyzer, table);
}
