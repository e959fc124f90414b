/* `overview`: thread time for each sample interval, by thread state. */
#include <math.h>

#include "analysis/run/breakdown.h"
#include "report/core/command_handlers.h"
#include "report/run/run_info.h"
#include "report/table/format.h"
#include "report/table/table_notes.h"

constexpr int BAR_WIDTH = 20;
static const char STATE_SYMBOLS[STATE_COUNT + 1] = "#+~L.ITDx";

/* Rounding the running sum, not each term, keeps the length of the bar constant. */
static const char *draw_bar(Table *table, const Amount *state_times_ns, Amount total_ns) {
    g_autoptr(GString) bar = g_string_new(nullptr);
    double running_sum_ns = 0;
    for (ThreadState state = 0; total_ns && state < STATE_COUNT; state++) {
        running_sum_ns += (double)state_times_ns[state];
        while ((double)bar->len <
               fmin(round(running_sum_ns / (double)total_ns * BAR_WIDTH), BAR_WIDTH))
            g_string_append_c(bar, STATE_SYMBOLS[state]);
    }
    return table_printf(table, "%s", bar->str);
}

static void add_columns(Table *table, View *view) {
    TABLE_ADD_COLUMNS(table, {"experiment", "Exp.", COLUMN_KEY}, {"number", "Sample", COLUMN_KEY},
                      {"start", "Start\nsec.", COLUMN_KEY}, {"end", nullptr, COLUMN_KEY},
                      {"total", "Total\nsec."});
    g_autoptr(GString) legend = g_string_new(nullptr);
    for (ThreadState state = 0; state < STATE_COUNT; state++) {
        Metric metric = metric_get_by_state(state);
        const MetricInfo *metric_info = metric_get_info(metric);
        Amount time_ns = view_get_total(view, metric);
        TABLE_ADD_COLUMNS(
            table,
            {metric_info->name,
             time_ns ? table_intern_owned_string(table, metric_format_title(metric)) : nullptr});
        table_add_property(table, metric_info->name, cell_new_time(time_ns));
        if (time_ns)
            g_string_append_printf(
                legend, "%s'%c' %s %s (%s)", legend->len ? ", " : "", STATE_SYMBOLS[state],
                metric_info->title, format_duration(time_ns).text,
                format_percentage(time_ns, view_get_total(view, METRIC_TOTAL)).text);
    }
    TABLE_ADD_COLUMNS(table, {nullptr, "Breakdown"}, {"label", "Label"});
    table_add_property(table, "total", cell_new_time(view_get_total(view, METRIC_TOTAL)));
    if (legend->len)
        table_add_note_with_kind(table, TABLE_NOTE_TOTALS, "Total: %s.", legend->str);
}

static void add_rows(Table *table, View *view) {
    const Profile *profile = view->profile;
    Amount *times_by_interval[STATE_COUNT];
    for (ThreadState state = 0; state < STATE_COUNT; state++)
        times_by_interval[state] =
            breakdown_sum_amounts(view, metric_get_by_state(state), BREAKDOWN_BY_SAMPLE_INTERVAL);
    for (uint32_t interval_id = 1; interval_id < profile->sample_intervals->len; interval_id++) {
        const SampleInterval *interval = profile_get_sample_interval(profile, interval_id);
        if (!view_has_sample_interval(view, interval_id))
            continue;
        Amount state_times_ns[STATE_COUNT], total_ns = 0;
        for (ThreadState state = 0; state < STATE_COUNT; state++)
            total_ns += state_times_ns[state] = times_by_interval[state][interval_id];
        TABLE_ADD_CELLS(table, run_make_experiment_cell(profile, interval->experiment_id),
                        cell_new_count(interval->number), cell_new_time(interval->start_ns),
                        cell_new_time(interval->end_ns), cell_new_time(total_ns));
        for (ThreadState state = 0; state < STATE_COUNT; state++)
            TABLE_ADD_CELLS(table, cell_new_time(state_times_ns[state]));
        TABLE_ADD_CELLS(table, cell_new_text(draw_bar(table, state_times_ns, total_ns)),
                        cell_new_text(interval->label));
    }
    for (ThreadState state = 0; state < STATE_COUNT; state++)
        g_free(times_by_interval[state]);
}

bool report_overview(Analyzer *analyzer, char *const *, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    g_autoptr(Table) table = table_new("overview", LAYOUT_GRID);
    if (table_add_source_notes(table, view, SOURCE_CLOCK)) {
        table_set_title(table, "Time of all threads, by sample and state");
        add_columns(table, view);
        add_rows(table, view);
    }
    return analyzer_print_filtered_table(analyzer, table);
}
