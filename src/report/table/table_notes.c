#include "report/table/table_notes.h"

#include "analysis/run/caveats.h"
#include "report/table/format.h"

static bool has_property(const Table *table, const char *key) {
    for (size_t i = 0; table->properties && i < table->properties->columns->len; i++)
        if (g_str_equal(table_get_column(table->properties, i)->key, key))
            return true;
    return false;
}

bool table_add_source_notes(Table *table, const View *view, MetricSource source) {
    if (!view_has_source(view, source)) {
        g_autofree char *reason = caveats_explain_missing_source(view, source);
        table_add_note(table, "%c%s.", g_ascii_toupper(*reason), reason + 1);
        return false;
    }
    g_autoptr(GPtrArray) notes = caveats_list_for_source(view, source);
    for (unsigned i = 0; i < notes->len; i++)
        table_add_note(table, "%s", (char *)g_ptr_array_index(notes, i));
    if (metric_source_is_memory(source) && !has_property(table, "estimated"))
        table_add_property(table, "estimated", cell_new_flag(view_is_estimate(view, source)));
    return true;
}

void table_add_totals(Table *table, View *view, Metric first_metric, Metric last_metric) {
    for (Metric metric = first_metric; metric <= last_metric; metric++) {
        const MetricInfo *metric_info = metric_get_info(metric);
        table_add_property(
            table, metric_info->name,
            cell_new_if_measured(view_has_source(view, metric_info->source),
                                 cell_new_amount(view_get_total(view, metric), metric_info->unit)));
    }
}

void table_add_truncation_note(Table *table, View *view, Metric metric) {
    Amount truncated_amount =
        caveats_sum_truncated_stacks(view->profile, view_get_amounts(view, metric));
    if (truncated_amount)
        table_add_note(table, "%s of %s is on truncated stacks, which end in <Truncated-stack>.",
                       format_percentage(truncated_amount, view_get_total(view, metric)).text,
                       metric_get_info(metric)->name);
}

void table_add_limit_note(Table *table, size_t shown_count, size_t total_count) {
    if (shown_count < total_count)
        table_add_note_with_kind(table, TABLE_NOTE_OMITTED_ROWS,
                                 "Showing %zu of %zu; 'limit 0' shows all.", shown_count,
                                 total_count);
}
