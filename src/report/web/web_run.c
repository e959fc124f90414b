/* The queries about the run as a whole: its metrics, their totals, and its timeline. */
#include "report/web/web_run.h"

#include "analysis/heap/heap_distribution.h"
#include "analysis/model/ranking.h"
#include "analysis/run/breakdown.h"
#include "analysis/run/caveats.h"
#include "analysis/run/thread_states.h"
#include "report/run/run_info.h"
#include "report/table/table_notes.h"
#include "report/web/web_queries.h"

constexpr int MAX_TIME_BUCKETS = 800;
constexpr int MAX_TIMELINE_THREADS = 200;
constexpr int FRACTION_SCALE = 255;

/* Returns the metric that the web UI selects initially. */
static Metric get_default_metric(WebScope *scope) {
    Metric metric;
    return analyzer_get_primary_metric(scope, web_scope_get_view(scope), &metric, nullptr)
               ? metric
               : METRIC_TOTALCPU;
}

GArray *web_run_rank_threads(View *view) {
    const Profile *profile = view->profile;
    g_autofree Amount *cpu_times =
        breakdown_sum_amounts(view, METRIC_TOTALCPU, BREAKDOWN_BY_THREAD);
    g_autofree Amount *allocated_bytes =
        breakdown_sum_amounts(view, METRIC_BALLOC, BREAKDOWN_BY_THREAD);
    g_autofree Amount *weights = g_new0(Amount, profile->threads->len);
    for (uint32_t thread_id = 1; thread_id < profile->threads->len; thread_id++)
        if (view->selected_threads[thread_id])
            weights[thread_id] = 1 + (cpu_times ? cpu_times[thread_id] : 0);
    return ranking_select_top_indices(weights, allocated_bytes, profile->threads->len, 0, nullptr);
}

/* Whether the metric's value for a time range is the sum over its subranges. That is false for the
 * blocks that are live at the end of the range or at the heap's peak. */
static bool is_additive_over_time(const MetricInfo *metric_info) {
    return metric_info->source != SOURCE_HEAP ||
           (metric_info->count_kind != BLOCKS_LIVE && metric_info->count_kind != BLOCKS_AT_PEAK);
}

static void add_metrics(Table *table, WebScope *scope) {
    static const char *const unit_names[] = {
        [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count"};
    View *view = web_scope_get_view(scope);
    bool is_selected[METRIC_COUNT] = {false};
    g_autoptr(GArray) metric_specs = analyzer_get_metric_specs(scope, view);
    FOR_EACH (const MetricSpec, spec, metric_specs)
        is_selected[spec->metric] = true;
    TABLE_ADD_COLUMNS(table, {"name", nullptr}, {"title", nullptr}, {"description", nullptr},
                      {"unit", nullptr}, {"selected", nullptr}, {"additive_over_time", nullptr},
                      {"missing_reason", nullptr});
    for (Metric metric = 0; metric < METRIC_SIZE; metric++) {
        const MetricInfo *metric_info = metric_get_info(metric);
        g_autofree char *missing_reason =
            view_has_source(view, metric_info->source)
                ? nullptr
                : caveats_explain_missing_source(view, metric_info->source);
        TABLE_ADD_CELLS(
            table, cell_new_text(metric_info->name), cell_new_text(metric_info->title),
            cell_new_text(metric_info->description), cell_new_text(unit_names[metric_info->unit]),
            cell_new_flag(is_selected[metric]), cell_new_flag(is_additive_over_time(metric_info)),
            cell_new_text(missing_reason));
    }
}

void web_write_run(WebScope *scope) {
    const Profile *profile = scope->experiments->profile;
    View *view = web_scope_get_view(scope);
    g_autoptr(Table) table = table_new("run", LAYOUT_GRID);
    add_metrics(table, scope);
    g_autofree char *filter_description = filter_describe(scope->selection.filter);
    table_add_property(table, "command",
                       cell_new_text(run_get_first_image(profile, 1)->command_line));
    table_add_property(table, "duration", cell_new_time(run_get_duration_ns(profile)));
    table_add_property(table, "page_bytes", cell_new_count(profile_get_page_bytes(profile)));
    table_add_property(table, "metric",
                       cell_new_text(metric_get_info(get_default_metric(scope))->name));
    table_add_property(table, "filter", cell_new_text(filter_description));
    table_add_property(table, "estimated",
                       cell_new_flag(view_is_estimate(view, SOURCE_ALLOCATIONS)));
    Table *experiment_table = table_add_section(table, "experiments", LAYOUT_GRID, nullptr);
    TABLE_ADD_COLUMNS(experiment_table, {"path", nullptr}, {"group", nullptr});
    for (uint32_t experiment_id = 1; experiment_id < profile->experiments->len; experiment_id++)
        TABLE_ADD_CELLS(experiment_table,
                        cell_new_text(profile_get_experiment(profile, experiment_id)->path),
                        cell_new_count(profile_get_experiment(profile, experiment_id)->group_id));
    for (MetricSource source = 0; source < SOURCE_STATIC; source++)
        if (view_has_source(view, source))
            table_add_source_notes(table, view, source);
    table_add_truncation_note(table, view, get_default_metric(scope));
    analyzer_print_table(scope, table);
}

void web_write_totals(WebScope *scope) {
    View *view = web_scope_get_view(scope);
    g_autoptr(Table) table = table_new("totals", LAYOUT_GRID);
    TABLE_ADD_COLUMNS(table, {"name", nullptr, COLUMN_KEY}, {"total", nullptr});
    for (Metric metric = 0; metric < METRIC_SIZE; metric++)
        TABLE_ADD_CELLS(table, cell_new_text(metric_get_info(metric)->name),
                        cell_new_if_measured(view_has_metric(view, metric),
                                             cell_new_count(view_get_total(view, metric))));
    analyzer_print_table(scope, table);
}

/* Returns the base64 of one byte per time bucket and thread state, with the state varying fastest:
 * the fraction of the bucket spent in that state, scaled to FRACTION_SCALE. */
static char *encode_state_fractions(const ThreadStates *states, size_t thread_index) {
    size_t length = (size_t)states->bucket_count * STATE_COUNT;
    const Amount *state_times_ns = thread_states_get_bucket(states, thread_index, 0);
    g_autofree guchar *fractions = g_new(guchar, length);
    for (size_t i = 0; i < length; i++)
        fractions[i] = (guchar)MIN(
            FRACTION_SCALE * (double)state_times_ns[i] / (double)states->bucket_ns + 0.5,
            FRACTION_SCALE);
    return g_base64_encode(fractions, length);
}

static int compare_thread_ids(const void *left, const void *right) {
    return ranking_compare_descending(*(const uint32_t *)right, *(const uint32_t *)left);
}

static void add_threads(Table *table, View *view) {
    const Profile *profile = view->profile;
    g_autoptr(GArray) thread_ids = web_run_rank_threads(view);
    if (thread_ids->len > MAX_TIMELINE_THREADS) {
        table_add_note(table, "The timeline shows the %d of %u threads with the most CPU time.",
                       MAX_TIMELINE_THREADS, thread_ids->len);
        g_array_set_size(thread_ids, MAX_TIMELINE_THREADS);
    }
    g_array_sort(thread_ids, compare_thread_ids);
    g_auto(ThreadStates) states =
        thread_states_sum_buckets(view, thread_ids, run_get_duration_ns(profile), MAX_TIME_BUCKETS);
    TABLE_ADD_COLUMNS(table, {"experiment", nullptr}, {"number", nullptr}, {"name", nullptr},
                      {"lwp", nullptr}, {"start", nullptr}, {"end", nullptr}, {"states", nullptr});
    for (unsigned thread_index = 0; thread_index < thread_ids->len; thread_index++) {
        const Thread *thread =
            profile_get_thread(profile, g_array_index(thread_ids, uint32_t, thread_index));
        g_autofree char *fractions = encode_state_fractions(&states, thread_index);
        TABLE_ADD_CELLS(table,
                        run_make_experiment_cell(
                            profile, profile_get_image(profile, thread->image_id)->experiment_id),
                        cell_new_count(thread->number), cell_new_text(thread->name),
                        cell_new_count(thread->lwp), cell_new_time(thread->start_ns),
                        cell_new_time(thread->end_ns), cell_new_text(fractions));
    }
}

static void add_heap_curve(Table *table, const View *view) {
    TABLE_ADD_COLUMNS(table, {"start", nullptr}, {"end", nullptr}, {"peak", nullptr});
    if (!view_has_source(view, SOURCE_HEAP))
        return;
    g_autoptr(GArray) periods = heap_distribution_list_periods(view, MAX_TIME_BUCKETS);
    FOR_EACH (const HeapPeriod, period, periods)
        TABLE_ADD_CELLS(table, cell_new_time(period->start_ns), cell_new_time(period->end_ns),
                        cell_new_count(period->peak_bytes));
}

void web_write_timeline(WebScope *scope) {
    g_autoptr(Table) table = table_new("timeline", LAYOUT_GRID);
    add_threads(table, web_scope_get_view(scope));
    add_heap_curve(table_add_section(table, "heap", LAYOUT_GRID, nullptr),
                   web_scope_get_view(scope));
    analyzer_print_table(scope, table);
}
