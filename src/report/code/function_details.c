/* `fsingle` and `fsummary`: every metric of a function. */
#include <inttypes.h>

#include "analysis/model/lookup.h"
#include "report/code/code_lists.h"
#include "report/core/command_handlers.h"
#include "report/table/table_notes.h"

static Table *create_metric_table(const MetricColumns *columns, const MetricRow *row,
                                  const MetricRow *total_row) {
    Table *table = table_new("metrics", LAYOUT_GRID);
    TABLE_ADD_COLUMNS(table, {nullptr, "Metric"}, {nullptr, "Exclusive"}, {nullptr, "%"},
                      {nullptr, "Inclusive"}, {nullptr, "%"}, {nullptr, "Description"});
    FOR_EACH (const MetricSpec, spec, columns->metric_specs) {
        const MetricInfo *metric_info = metric_get_info(spec->metric);
        Amount value = metric_columns_get_value(columns, row, spec, 0);
        if (spec->flavor == FLAVOR_EXCLUSIVE)
            TABLE_ADD_CELLS(table, cell_new_text(metric_info->name));
        TABLE_ADD_CELLS(
            table, cell_new_amount(value, metric_info->unit),
            cell_new_percent(value, metric_columns_get_value(columns, total_row, spec, 0)));
        if (spec->flavor == FLAVOR_INCLUSIVE)
            TABLE_ADD_CELLS(
                table, cell_add_style(cell_new_text(metric_info->description), STYLE_TRUNCATE_END));
    }
    return table;
}

static void add_function(const MetricColumns *columns, Table *table, const MetricRow *row,
                         const MetricRow *total_row) {
    const Profile *profile = columns->view->profile;
    const Function *function = catalog_get_function(profile, row->key);
    TABLE_ADD_CELLS(
        table, cell_new_text(row->name), cell_new_text(function->linkage_name),
        cell_new_text(function->file_path),
        cell_new_text(profile_get_object(profile, function->object_id)->path),
        cell_new_text(row->address ? table_printf(table, "0x%" PRIx64, row->address) : nullptr),
        cell_new_ordinal(row->size), cell_new_table(create_metric_table(columns, row, total_row)));
    metric_columns_add_cells(columns, table, row);
}

/* `is_match` selects the functions to show, by function id; null selects all. */
static bool print_details(Analyzer *analyzer, const char *report_name, const bool *is_match,
                          GError **error) {
    g_autoptr(MetricColumns) columns = metric_columns_new(analyzer, COLUMN_MODE_ALL_METRICS, error);
    if (!columns)
        return false;
    g_autoptr(Table) table = table_new(report_name, LAYOUT_PARAGRAPHS);
    TABLE_ADD_COLUMNS(table, {"name", ""}, {"linkage", "Linkage name"}, {"file", "Source file"},
                      {"object", "Load object"}, {"address", "Address"}, {"size", "Size"},
                      {nullptr, ""});
    unsigned text_column_count = table->columns->len;
    metric_columns_add_to_table(columns, table);
    for (unsigned i = text_column_count; i < table->columns->len; i++)
        g_array_index(table->columns, Column, i).title = nullptr;

    g_autoptr(Rollup) rollup = metric_columns_get_rollup(columns, rollup_get_function_key);
    g_autoptr(GArray) rows = code_lists_rank_functions(columns, rollup);
    size_t limit = is_match ? SIZE_MAX : analyzer_get_row_limit(analyzer, DEFAULT_STACK_LIMIT);
    FOR_EACH (const MetricRow, row, rows)
        if ((!is_match || is_match[row->key]) && table_get_row_count(table) < limit)
            add_function(columns, table, row, &g_array_index(rows, MetricRow, 0));
    if (!is_match)
        table_add_limit_note(table, table_get_row_count(table), rows->len);
    if (table_get_row_count(table) == 0)
        table_add_note(table, "None of the selected events is in this function.");
    return metric_columns_print_table(columns, table);
}

bool report_fsingle(Analyzer *analyzer, char *const *arguments, GError **error) {
    g_autofree bool *is_match =
        analyzer_get_view(analyzer, error)
            ? lookup_find_functions(analyzer->experiments->profile, arguments[0], error)
            : nullptr;
    return is_match && print_details(analyzer, "fsingle", is_match, error);
}

bool report_fsummary(Analyzer *analyzer, char *const *, GError **error) {
    return print_details(analyzer, "fsummary", nullptr, error);
}
