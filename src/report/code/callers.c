/* `csingle` and `callers-callees`: a function with its callers and callees. */
#include "analysis/code/callgraph.h"
#include "analysis/model/lookup.h"
#include "report/code/code_lists.h"
#include "report/core/command_handlers.h"
#include "report/table/table_notes.h"

/* A function's callers and callees, as MetricRows. An array is null if it is empty. */
typedef struct {
    GArray *callers;
    GArray *callees;
} Neighbors;

static void clear_neighbors(void *data) {
    Neighbors *neighbors = data;
    g_clear_pointer(&neighbors->callers, g_array_unref);
    g_clear_pointer(&neighbors->callees, g_array_unref);
}

static void add_neighbor(const MetricColumns *columns, GArray **rows, uint32_t function_id,
                         const Amount *values) {
    if (!series_has_nonzero_sum(&columns->series, values))
        return;
    if (!*rows)
        *rows = g_array_new(false, false, sizeof(MetricRow));
    MetricRow row = {function_id,
                     display_get_function_name(&columns->analyzer->output.display, function_id),
                     .values[FLAVOR_ATTRIBUTED] = values};
    g_array_append_val(*rows, row);
}

/* Returns an array of Neighbors, indexed by function id. */
static GArray *find_neighbors(const MetricColumns *columns, const CallGraph *graph) {
    GArray *neighbors = g_array_new(false, true, sizeof(Neighbors));
    g_array_set_clear_func(neighbors, clear_neighbors);
    g_array_set_size(neighbors, columns->view->profile->catalog->functions->len);
    for (uint32_t call_id = 1; call_id <= graph->calls.pair_count; call_id++) {
        uint32_t caller_id = graph->calls.pairs[call_id].first,
                 callee_id = graph->calls.pairs[call_id].second;
        add_neighbor(columns, &g_array_index(neighbors, Neighbors, callee_id).callers, caller_id,
                     callgraph_get_caller_amounts(graph, call_id));
        add_neighbor(columns, &g_array_index(neighbors, Neighbors, caller_id).callees, callee_id,
                     callgraph_get_callee_amounts(graph, call_id));
    }
    return neighbors;
}

static void add_row(const MetricColumns *columns, Table *table, const char *function_name,
                    const char *role, const MetricRow *row, CellStyle style) {
    bool is_self = g_str_equal(role, "self");
    metric_columns_add_cells(columns, table, row);
    TABLE_ADD_CELLS(
        table, cell_new_text(function_name), cell_new_text(role), cell_new_text(row->name),
        cell_add_style(cell_new_text(table_printf(table, "%s%s", is_self ? "*" : "  ", row->name)),
                       style | (is_self ? STYLE_HIGHLIGHT : 0)));
}

/* Adds the function's exclusive values to `exclusive_values`: the sums attributed to its callers
 * minus the sums attributed to its callees. */
static void compute_exclusive_values(const Series *series, const Neighbors *neighbors,
                                     Amount *exclusive_values) {
    if (neighbors->callers)
        FOR_EACH (const MetricRow, caller, neighbors->callers)
            series_add_sums(series, caller->values[FLAVOR_ATTRIBUTED], exclusive_values);
    if (neighbors->callees)
        FOR_EACH (const MetricRow, callee, neighbors->callees)
            series_subtract_sums(series, callee->values[FLAVOR_ATTRIBUTED], exclusive_values);
}

/* Adds at most `limit` callers and `limit` callees. */
static void add_function_rows(const MetricColumns *columns, Table *table, uint32_t function_id,
                              const Neighbors *neighbors, size_t limit) {
    const Series *series = &columns->series;
    g_autofree Amount *exclusive_values = g_new0(Amount, series->column_count);
    const char *function_name =
        display_get_function_name(&columns->analyzer->output.display, function_id);
    MetricRow self_row = {function_id, function_name,
                          .values[FLAVOR_ATTRIBUTED] = exclusive_values};
    GArray *row_lists[] = {neighbors->callers, neighbors->callees};
    if (function_id)
        compute_exclusive_values(series, neighbors, exclusive_values);

    size_t first_row_index = table_get_row_count(table);
    for (size_t list_index = 0; list_index < G_N_ELEMENTS(row_lists); list_index++) {
        if (list_index)
            add_row(columns, table, function_name, "self", &self_row,
                    first_row_index && table_get_row_count(table) == first_row_index
                        ? STYLE_BLANK_LINE_BEFORE
                        : 0);
        if (!row_lists[list_index])
            continue;
        metric_columns_sort_rows(columns, row_lists[list_index], 0);
        for (unsigned i = 0; i < MIN(row_lists[list_index]->len, limit); i++)
            add_row(columns, table, function_name, list_index ? "callee" : "caller",
                    &g_array_index(row_lists[list_index], MetricRow, i),
                    first_row_index && table_get_row_count(table) == first_row_index
                        ? STYLE_BLANK_LINE_BEFORE
                        : 0);
        table_add_limit_note(table, limit, row_lists[list_index]->len);
    }
}

static Table *create_table(const MetricColumns *columns, const char *report_name) {
    Table *table = table_new(report_name, LAYOUT_GRID);
    metric_columns_add_to_table(columns, table);
    TABLE_ADD_COLUMNS(table, {"function", nullptr}, {"role", nullptr}, {"name", nullptr},
                      {nullptr, "Name"});
    table_add_note(table, "Callers are listed above '*' and callees below. The '*' row is the "
                          "function's exclusive value.");
    return table;
}

typedef struct {
    const bool *is_match;
    uint32_t function_id;
    FrameKeyFunction *get_other_key;
} FocusFunction;

/* All overloads and template instances of the requested function map to one key. */
static uint32_t get_focus_key(const Profile *profile, const Frame *frame, const void *data) {
    const FocusFunction *focus_function = data;
    return focus_function->is_match[frame->function_id]
               ? focus_function->function_id
               : focus_function->get_other_key(profile, frame, nullptr);
}

bool report_csingle(Analyzer *analyzer, char *const *arguments, GError **error) {
    g_autoptr(MetricColumns) columns = metric_columns_new(analyzer, COLUMN_MODE_ATTRIBUTED, error);
    uint32_t function_id = 0;
    g_autofree bool *is_match = columns
                                    ? lookup_find_unique_function(analyzer->experiments->profile,
                                                                  arguments[0], &function_id, error)
                                    : nullptr;
    if (!is_match)
        return false;
    FocusFunction focus_function = {is_match, function_id,
                                    metric_columns_select_key_function(columns)};
    g_autoptr(CallGraph) graph = callgraph_new(analyzer->experiments->profile, &columns->series,
                                               get_focus_key, &focus_function, function_id);
    g_autoptr(GArray) neighbors = find_neighbors(columns, graph);
    g_autoptr(Table) table = create_table(columns, "csingle");
    table_set_title(table, "Callers and callees of %s",
                    display_get_function_name(&analyzer->output.display, function_id));
    add_function_rows(columns, table, function_id,
                      &g_array_index(neighbors, Neighbors, function_id),
                      analyzer_get_row_limit(analyzer, DEFAULT_ROW_LIMIT));
    return metric_columns_print_table(columns, table);
}

bool report_callers_callees(Analyzer *analyzer, char *const *, GError **error) {
    g_autoptr(MetricColumns) ranking_columns =
        metric_columns_new(analyzer, COLUMN_MODE_SELECTED, error);
    if (!ranking_columns)
        return false;
    FrameKeyFunction *get_key = metric_columns_select_key_function(ranking_columns);
    g_autoptr(Rollup) rollup = metric_columns_get_rollup(ranking_columns, get_key);
    g_autoptr(GArray) function_rows = code_lists_rank_functions(ranking_columns, rollup);

    g_autoptr(MetricColumns) columns = metric_columns_new(analyzer, COLUMN_MODE_ATTRIBUTED, error);
    g_autoptr(CallGraph) graph =
        callgraph_new(analyzer->experiments->profile, &columns->series, get_key, nullptr, 0);
    g_autoptr(GArray) neighbors = find_neighbors(columns, graph);
    g_autoptr(Table) table = create_table(columns, "callers-callees");
    table_set_title(table, "Callers and callees, by %s",
                    metric_columns_describe_sort(ranking_columns, table));
    size_t shown_count =
        MIN(function_rows->len, analyzer_get_row_limit(analyzer, DEFAULT_ROW_LIMIT));
    for (size_t i = 0; i < shown_count; i++) {
        uint32_t function_id = g_array_index(function_rows, MetricRow, i).key;
        add_function_rows(columns, table, function_id,
                          &g_array_index(neighbors, Neighbors, function_id), SIZE_MAX);
    }
    table_add_limit_note(table, shown_count, function_rows->len);
    return metric_columns_print_table(columns, table);
}
