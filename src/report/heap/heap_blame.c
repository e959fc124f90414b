/* `blame`: allocations, attributed to each class, function, file or load object on their stacks. */
#include <string.h>

#include "analysis/heap/blame.h"
#include "analysis/heap/site_types.h"
#include "analysis/model/lookup.h"
#include "report/core/command_handlers.h"
#include "report/heap/heap_columns.h"
#include "report/table/table_notes.h"

constexpr int DEFAULT_METHOD_LIMIT = 5;

static const char *const GROUPING_NAMES[] = {"class", "function", "file", "object"};

/* A clause's value is its tokens joined by spaces, because a type name may contain spaces. */
enum { CLAUSE_BY, CLAUSE_TYPE, CLAUSE_IGNORE, CLAUSE_TARGET, CLAUSE_COUNT };
static const char *const CLAUSE_KEYWORDS[CLAUSE_COUNT] = {"by", "type", "ignore", "target"};

static int find_string(const char *const *strings, int string_count, const char *key) {
    for (int i = 0; i < string_count; i++)
        if (strcmp(strings[i], key) == 0)
            return i;
    return -1;
}

static bool parse_clauses(const char *text, GPtrArray *clauses, GError **error) {
    g_auto(GStrv) tokens = g_strsplit_set(text, " \t", -1);
    int clause_index = -1;
    bool expects_value = false;
    for (char **token = tokens; *token; token++) {
        int keyword_index = expects_value ? -1 : find_string(CLAUSE_KEYWORDS, CLAUSE_COUNT, *token);
        if (!**token)
            continue;
        if (keyword_index < 0 && clause_index < 0)
            return FAIL(error, "'%s' is not one of by, type, ignore and target", *token);
        if (keyword_index < 0) {
            g_autofree char *previous_value = clauses->pdata[clause_index];
            clauses->pdata[clause_index] =
                previous_value
                    ? g_strjoin(expects_value ? "," : " ", previous_value, *token, nullptr)
                    : g_strdup(*token);
        }
        expects_value = keyword_index >= 0;
        clause_index = expects_value ? keyword_index : clause_index;
    }
    return !expects_value ||
           FAIL(error, "the blame clause '%s' requires a value", CLAUSE_KEYWORDS[clause_index]);
}

static char **split_prefixes(const char *prefix_list) {
    char **prefixes = g_strsplit(prefix_list ? prefix_list : "", ",", -1);
    for (char **prefix = prefixes; *prefix; prefix++)
        g_strstrip(*prefix);
    return prefixes;
}

/* Returns each column's amounts, indexed by trace id, for the sites of `type_name`, or for all
 * sites if it is null. Fails if no site has that type. */
static GPtrArray *sum_sites(View *view, const char *type_name, GError **error) {
    Profile *profile = view->profile;
    GPtrArray *cached_amounts = type_name ? nullptr : heap_columns_get_trace_amounts(view);
    if (cached_amounts)
        return cached_amounts;
    const SiteTypes *types = type_name ? site_types_infer(profile) : nullptr;
    g_autofree bool *is_match = types ? g_new0(bool, types->type_names->len) : nullptr;
    for (uint32_t type_id = 1; types && type_id < types->type_names->len; type_id++)
        is_match[type_id] = lookup_matches_type(types->type_names->pdata[type_id], type_name);
    g_autofree uint32_t *trace_ids = g_new0(uint32_t, profile->sites->len);
    bool is_found = !types;
    for (uint32_t site_id = 1; site_id < profile->sites->len; site_id++)
        if (!types || is_match[types->type_ids[site_id]]) {
            trace_ids[site_id] = profile_get_site(profile, site_id)->trace_id;
            is_found = true;
        }
    if (!is_found)
        FAIL(error, "no block is known to be of type '%s'; 'types' lists them", type_name);
    return is_found ? heap_columns_sum_sites(view, trace_ids, profile_get_trace_count(profile))
                    : nullptr;
}

static void add_columns(Table *table, const View *view) {
    heap_columns_add_to_table(table, view);
    TABLE_ADD_COLUMNS(table, {"name", nullptr, COLUMN_KEY}, {nullptr, "Name"});
}

static const char *get_row_name(const Analyzer *analyzer, const BlameRow *row) {
    return row->name ? row->name
                     : display_get_function_name(&analyzer->output.display, row->function_id);
}

static Cell make_methods_cell(const Analyzer *analyzer, View *view, const BlameRow *scope_row) {
    if (!scope_row->method_rows)
        return cell_new_empty();
    Table *table = table_new("methods", LAYOUT_GRID);
    add_columns(table, view);
    size_t limit = analyzer_get_row_limit(analyzer, DEFAULT_METHOD_LIMIT);
    FOR_EACH (const BlameRow, row, scope_row->method_rows) {
        /* A free function is its own row, so it is not repeated as a method. */
        bool is_scope_function =
            catalog_get_function(view->profile, row->function_id)->short_name == scope_row->name;
        if (table_get_row_count(table) == limit ||
            (is_scope_function && scope_row->method_rows->len == 1))
            break;
        heap_columns_add_cells(table, view, row->sums);
        const char *name = get_row_name(analyzer, row);
        TABLE_ADD_CELLS(
            table, cell_new_text(name),
            cell_add_style(cell_new_text(table_printf(table, "    %s", name)), STYLE_DIM));
    }
    return cell_new_table(table);
}

static void add_rows(Analyzer *analyzer, View *view, const GArray *rows, Table *table) {
    add_columns(table, view);
    TABLE_ADD_COLUMNS(table, {"methods", "", .nested_key = "name"});
    size_t shown_count = MIN(rows->len, analyzer_get_row_limit(analyzer, DEFAULT_ROW_LIMIT));
    for (size_t i = 0; i < shown_count; i++) {
        const BlameRow *row = &g_array_index(rows, BlameRow, i);
        heap_columns_add_cells(table, view, row->sums);
        TABLE_ADD_CELLS(table, cell_new_text(get_row_name(analyzer, row)),
                        cell_new_text(get_row_name(analyzer, row)),
                        make_methods_cell(analyzer, view, row));
    }
    table_add_limit_note(table, shown_count, rows->len);
}

bool report_blame(Analyzer *analyzer, char *const *arguments, GError **error) {
    g_autoptr(GPtrArray) clauses = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(clauses, CLAUSE_COUNT);
    if (arguments[0] && !parse_clauses(arguments[0], clauses, error))
        return false;
    const char *grouping_name =
        clauses->pdata[CLAUSE_BY] ? clauses->pdata[CLAUSE_BY] : GROUPING_NAMES[0];
    const char *type_name = clauses->pdata[CLAUSE_TYPE];
    int grouping_index = find_string(GROUPING_NAMES, G_N_ELEMENTS(GROUPING_NAMES), grouping_name);
    if (grouping_index < 0)
        return FAIL(error, "cannot blame by '%s'; try class, function, file or object",
                    grouping_name);
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    g_autoptr(Table) table = table_new("blame", LAYOUT_GRID);
    if (!table_add_source_notes(table, view, SOURCE_ALLOCATIONS))
        return analyzer_print_filtered_table(analyzer, table);
    g_autoptr(GPtrArray) columns = sum_sites(view, type_name, error);
    if (!columns)
        return false;
    g_auto(GStrv) ignored_prefixes = split_prefixes(clauses->pdata[CLAUSE_IGNORE]);
    g_auto(GStrv) target_prefixes = split_prefixes(clauses->pdata[CLAUSE_TARGET]);
    g_autoptr(GArray) rows = blame_compute_rows(
        view->profile, &(Series){(const Amount *const *)columns->pdata, HEAP_COLUMN_COUNT},
        &(BlameRules){(BlameGrouping)grouping_index, ignored_prefixes, target_prefixes},
        heap_columns_get_sort_column(analyzer));
    table_set_title(table, "Allocations%s%s, attributed to each %s on their stacks",
                    type_name ? " of " : "", type_name ? type_name : "", grouping_name);
    add_rows(analyzer, view, rows, table);
    if (!arguments[0])
        table_add_note(table,
                       "Values are inclusive of callees. 'blame ignore std,_' omits names by "
                       "prefix, and 'blame target A,B' stops at the innermost frame that matches.");
    return analyzer_print_filtered_table(analyzer, table);
}
