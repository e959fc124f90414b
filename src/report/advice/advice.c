#include "report/advice/advice.h"

#include <math.h>

#include "analysis/code/user_code.h"
#include "report/core/command_handlers.h"
#include "report/table/table_notes.h"

static AdviceFinder *const finder_functions[] = {
    advice_find_leaks,           advice_find_memory_growth,    advice_find_frequent_allocations,
    advice_find_lock_contention, advice_find_load_imbalance,   advice_find_oversubscription,
    advice_find_paging,          advice_find_low_code_locality};

void advice_add_finding(AdviceContext *context, const Finding *finding) {
    g_array_append_vals(context->findings, finding, 1);
}

static int compare_findings(const void *left, const void *right) {
    double a = ((const Finding *)left)->cost_fraction, b = ((const Finding *)right)->cost_fraction;
    return (a < b) - (a > b);
}

static void add_finding_row(const Display *display, const Finding *finding, Table *table) {
    Line line = catalog_get_line(display->profile, finding->line_id);
    const char *location =
        finding->line_id
            ? table_intern_owned_string(table, display_format_line(display, finding->line_id))
            : nullptr;
    bool is_time = g_str_equal(finding->unit, "seconds");
    TABLE_ADD_CELLS(table,
                    cell_new_text(table_printf(table, "%zu. %s", table_get_row_count(table) + 1,
                                               finding->summary)),
                    cell_new_text(finding->category), cell_new_text(finding->summary),
                    is_time ? cell_new_time(finding->cost) : cell_new_count(finding->cost),
                    cell_new_text(finding->unit),
                    (Cell){CELL_PERCENT, .real = 100 * fmin(finding->cost_fraction, 1)});
    TABLE_ADD_CELLS(
        table, cell_new_text(location),
        cell_new_text(location ? display_get_function_name(display, line.function_id) : nullptr),
        cell_new_text(catalog_get_file_path(display->profile, line.file_id)),
        cell_new_ordinal(line.number), cell_new_text(finding->evidence),
        cell_new_text(finding->recommendation));
}

size_t advice_fill_table(Analyzer *analyzer, View *view, const Frame *const *user_frames,
                         size_t limit, Table *table) {
    g_autoptr(GArray) findings = g_array_new(false, false, sizeof(Finding));
    Amount duration_ns = view_get_duration(view);
    AdviceContext context = {&analyzer->output.display, view,  user_frames,
                             MAX(duration_ns, 1),       table, findings};
    for (size_t i = 0; i < G_N_ELEMENTS(finder_functions); i++)
        finder_functions[i](&context);
    g_array_sort(findings, compare_findings);
    TABLE_ADD_COLUMNS(table, {nullptr, ""}, {"kind", nullptr}, {"finding", nullptr},
                      {"cost", nullptr}, {"unit", nullptr}, {"share", nullptr}, {nullptr, "Where"},
                      {"function", nullptr}, {"file", nullptr}, {"line", nullptr},
                      {"evidence", "Evidence"}, {"remedy", "Try"});
    for (size_t i = 0; i < MIN(findings->len, limit); i++)
        add_finding_row(&analyzer->output.display, &g_array_index(findings, Finding, i), table);
    return findings->len;
}

bool report_advice(Analyzer *analyzer, char *const *, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    g_autoptr(Table) table = table_new("advice", LAYOUT_PARAGRAPHS);
    g_autofree const Frame **user_frames = user_code_find_frames(view->profile);
    size_t finding_count = advice_fill_table(
        analyzer, view, user_frames, analyzer_get_row_limit(analyzer, DEFAULT_ROW_LIMIT), table);
    table_set_title(table, "%s", finding_count ? "Advice, by decreasing cost" : "No findings.");
    table_add_limit_note(table, table_get_row_count(table), finding_count);
    table_add_source_notes(table, view, SOURCE_CLOCK);
    table_add_source_notes(table, view, SOURCE_SCAN);
    return analyzer_print_filtered_table(analyzer, table);
}
