/* `samples`, `threads` and `processes`. */
#include "analysis/run/breakdown.h"
#include "report/core/command_handlers.h"
#include "report/run/run_info.h"
#include "report/table/table_notes.h"

bool report_samples(Analyzer *analyzer, char *const *, GError **error) {
    static const char *const point_kind_names[POINT_KIND_COUNT] = {
        "open", "close", "pause", "resume", "period", "manual", "stop"};
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    const Profile *profile = view->profile;
    g_autoptr(Table) table = table_new("samples", LAYOUT_GRID);
    TABLE_ADD_COLUMNS(table, {"experiment", "Exp."}, {"number", "Sample"}, {"start", "Start\nsec."},
                      {"end", "End\nsec."}, {"selected", nullptr}, {nullptr, "Selected"},
                      {"point", "Start point"}, {"label", "Label"});
    bool is_filtered = analyzer->selection.filter->selectors[SELECT_SAMPLES] ||
                       filter_has_time_window(analyzer->selection.filter);
    for (uint32_t interval_id = 1; interval_id < profile->sample_intervals->len; interval_id++) {
        const SampleInterval *interval = profile_get_sample_interval(profile, interval_id);
        Cell selected_cell = cell_new_flag(view_has_sample_interval(view, interval_id));
        TABLE_ADD_CELLS(table, run_make_experiment_cell(profile, interval->experiment_id),
                        cell_new_count(interval->number), cell_new_time(interval->start_ns),
                        cell_new_time(interval->end_ns), selected_cell,
                        is_filtered ? selected_cell : cell_new_empty(),
                        cell_new_text(point_kind_names[interval->kind]),
                        cell_new_text(interval->label));
    }
    return analyzer_print_table(analyzer, table);
}

/* A metric column of `threads` or `processes`. */
typedef struct {
    Metric metric;
    Amount *amounts;
} BreakdownColumn;

static void clear_column(void *column) {
    g_free(((BreakdownColumn *)column)->amounts);
}

/* Adds a column for each metric of the `metrics` setting, or else for each default metric that was
 * recorded. Returns the BreakdownColumns. */
static GArray *add_metric_columns(Analyzer *analyzer, View *view, Breakdown breakdown,
                                  Table *table) {
    g_autoptr(GArray) metric_specs =
        analyzer->options.metric_specs
            ? g_array_copy(analyzer->options.metric_specs)
            : metric_spec_parse_list("totalcpu:wait:ulock:sleep:sync:balloc:bleak", nullptr);
    GArray *columns = g_array_new(false, false, sizeof(BreakdownColumn));
    g_array_set_clear_func(columns, clear_column);
    bool is_added[METRIC_COUNT] = {false};
    FOR_EACH (const MetricSpec, spec, metric_specs) {
        const MetricInfo *metric_info = metric_get_info(spec->metric);
        if (is_added[spec->metric] || metric_info->source == SOURCE_STATIC ||
            (!analyzer->options.metric_specs && !view_has_source(view, metric_info->source)))
            continue;
        is_added[spec->metric] = true;
        BreakdownColumn column = {spec->metric,
                                  breakdown_sum_amounts(view, spec->metric, breakdown)};
        g_array_append_val(columns, column);
        TABLE_ADD_COLUMNS(table,
                          {metric_info->name,
                           table_intern_owned_string(table, metric_format_title(spec->metric))});
        table_add_source_notes(table, view, metric_info->source);
    }
    return columns;
}

static void add_metric_cells(const GArray *columns, const Profile *profile, uint32_t image_id,
                             uint32_t row_id, Table *table) {
    FOR_EACH (const BreakdownColumn, column, columns) {
        const MetricInfo *metric_info = metric_get_info(column->metric);
        bool is_measured =
            column->amounts && view_image_has_source(profile, image_id, metric_info->source);
        TABLE_ADD_CELLS(table, is_measured
                                   ? cell_new_amount(column->amounts[row_id], metric_info->unit)
                                   : cell_new_missing());
    }
}

bool report_threads(Analyzer *analyzer, char *const *, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    const Profile *profile = view->profile;
    g_autoptr(Table) table = table_new("threads", LAYOUT_GRID);
    TABLE_ADD_COLUMNS(table, {"experiment", "Exp.", COLUMN_KEY}, {"number", "Thread", COLUMN_KEY},
                      {"lwp", "LWP", COLUMN_KEY}, {"pid", "Pid", COLUMN_KEY},
                      {"start", nullptr, COLUMN_KEY}, {"end", nullptr, COLUMN_KEY},
                      {"lifetime", "Lifetime\nsec.", COLUMN_KEY});
    g_autoptr(GArray) columns = add_metric_columns(analyzer, view, BREAKDOWN_BY_THREAD, table);
    TABLE_ADD_COLUMNS(table, {"name", "Name"});
    for (uint32_t thread_id = 1; thread_id < profile->threads->len; thread_id++) {
        const Thread *thread = profile_get_thread(profile, thread_id);
        const Image *image = profile_get_image(profile, thread->image_id);
        if (!view->selected_threads[thread_id])
            continue;
        TABLE_ADD_CELLS(table, run_make_experiment_cell(profile, image->experiment_id),
                        cell_new_count(thread->number), cell_new_count(thread->lwp),
                        cell_new_count(image->pid), cell_new_time(thread->start_ns),
                        cell_new_time(thread->end_ns),
                        cell_new_time(thread->end_ns - MIN(thread->start_ns, thread->end_ns)));
        add_metric_cells(columns, profile, thread->image_id, thread_id, table);
        TABLE_ADD_CELLS(table, cell_new_text(thread->name));
    }
    return analyzer_print_filtered_table(analyzer, table);
}

bool report_processes(Analyzer *analyzer, char *const *, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    const Profile *profile = view->profile;
    g_autoptr(Table) table = table_new("processes", LAYOUT_GRID);
    TABLE_ADD_COLUMNS(table, {"experiment", "Exp."}, {"number", "No."}, {"pid", "Pid"},
                      {"parent", "Parent"}, {"start", "Start\nsec."}, {"end", "End\nsec."},
                      {"threads", "Threads"});
    g_autoptr(GArray) columns = add_metric_columns(analyzer, view, BREAKDOWN_BY_IMAGE, table);
    TABLE_ADD_COLUMNS(table, {"ending", "Status"}, {"name", nullptr}, {"command", "Command"});
    g_autofree Amount *thread_counts = g_new0(Amount, profile->images->len);
    FOR_EACH (const Thread, thread, profile->threads)
        thread_counts[thread->image_id]++;
    for (uint32_t image_id = 1; image_id < profile->images->len; image_id++) {
        const Image *image = profile_get_image(profile, image_id);
        if (!view->selected_images[image_id])
            continue;
        TABLE_ADD_CELLS(table, run_make_experiment_cell(profile, image->experiment_id),
                        cell_new_count(image_id), cell_new_count(image->pid),
                        cell_new_count(image->parent_pid), cell_new_time(image->start_ns),
                        cell_new_time(image->end_ns), cell_new_count(thread_counts[image_id]));
        add_metric_cells(columns, profile, image_id, image_id, table);
        TABLE_ADD_CELLS(table, cell_new_text(run_describe_termination(table, image)),
                        cell_new_text(profile_get_program_name(profile, image_id)),
                        cell_add_style(cell_new_text(image->command_line), STYLE_TRUNCATE_END));
    }
    return analyzer_print_filtered_table(analyzer, table);
}
