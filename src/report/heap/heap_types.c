/* `types`: allocations, grouped by type. */
#include "analysis/code/user_code.h"
#include "analysis/heap/site_types.h"
#include "analysis/model/ranking.h"
#include "analysis/model/series.h"
#include "report/core/command_handlers.h"
#include "report/heap/heap_columns.h"
#include "report/table/table_notes.h"

typedef struct {
    const char *type_name; /* null if unknown */
    uint32_t line_id;      /* for an unknown type, the id of the allocating line */
    Amount sums[HEAP_COLUMN_COUNT];
} TypeRow;

static int compare_rows(const void *left, const void *right, void *sort_column) {
    return ranking_compare_descending(((const TypeRow *)left)->sums[*(size_t *)sort_column],
                                      ((const TypeRow *)right)->sums[*(size_t *)sort_column]);
}

/* Returns a key for each site: its type id or, if the type is unknown, the number of types plus its
 * line id. */
static uint32_t *map_sites_to_keys(Profile *profile, const SiteTypes *types) {
    uint32_t *keys = g_memdup2(types->type_ids, profile->sites->len * sizeof *keys);
    g_autofree const Frame **user_frames = user_code_find_frames(profile);
    for (uint32_t site_id = 1; site_id < profile->sites->len; site_id++)
        if (keys[site_id] == 0)
            keys[site_id] = types->type_names->len +
                            user_frames[profile_get_site(profile, site_id)->trace_id]->line_id;
    return keys;
}

static GArray *sum_amounts_by_type(View *view, size_t sort_column) {
    Profile *profile = view->profile;
    const SiteTypes *types = site_types_infer(profile);
    g_autofree uint32_t *keys = map_sites_to_keys(profile, types);
    uint32_t type_count = types->type_names->len,
             key_count = type_count + profile->catalog->lines->len;
    g_autoptr(GPtrArray) columns = heap_columns_sum_sites(view, keys, key_count);
    Series series = {(const Amount *const *)columns->pdata, HEAP_COLUMN_COUNT};
    GArray *rows = g_array_new(false, false, sizeof(TypeRow));
    for (uint32_t key = 1; key < key_count; key++) {
        TypeRow row = key < type_count ? (TypeRow){types->type_names->pdata[key]}
                                       : (TypeRow){.line_id = key - type_count};
        series_add_trace(&series, key, row.sums);
        if (row.sums[HEAP_ALLOCATED_BLOCKS])
            g_array_append_val(rows, row);
    }
    g_array_sort_with_data(rows, compare_rows, &sort_column);
    return rows;
}

bool report_types(Analyzer *analyzer, char *const *, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    g_autoptr(Table) table = table_new("types", LAYOUT_GRID);
    if (!table_add_source_notes(table, view, SOURCE_ALLOCATIONS))
        return analyzer_print_filtered_table(analyzer, table);
    table_set_title(table, "Allocations, by type");
    heap_columns_add_to_table(table, view);
    TABLE_ADD_COLUMNS(table, {"known", nullptr}, {"name", "Type", COLUMN_KEY});
    g_autoptr(GArray) rows = sum_amounts_by_type(view, heap_columns_get_sort_column(analyzer));
    size_t shown_count = MIN(rows->len, analyzer_get_row_limit(analyzer, DEFAULT_ROW_LIMIT));
    for (size_t i = 0; i < shown_count; i++) {
        const TypeRow *row = &g_array_index(rows, TypeRow, i);
        g_autofree char *location = display_format_line(&analyzer->output.display, row->line_id);
        heap_columns_add_cells(table, view, row->sums);
        TABLE_ADD_CELLS(table, cell_new_flag(row->type_name),
                        cell_new_text(row->type_name
                                          ? row->type_name
                                          : table_printf(table, "<unknown> from %s", location)));
    }
    table_add_limit_note(table, shown_count, rows->len);
    return analyzer_print_filtered_table(analyzer, table);
}
