#include "report/code/openmp.h"

#include "analysis/run/imbalance.h"
#include "report/core/command_handlers.h"
#include "report/table/table_notes.h"

static const char REGIONS_TITLE[] = "OpenMP regions, with their imbalance across threads";

static void add_regions(const Analyzer *analyzer, const GArray *regions, Table *table) {
    TABLE_ADD_COLUMNS(table, {"work", "Work\nsec."}, {"threads", "Threads"}, {"least", "Min\nsec."},
                      {"most", "Max\nsec."}, {"imbalance", "Imbalance\n%"}, {"name", "Region"},
                      {"file", nullptr}, {"line", nullptr});
    FOR_EACH (const Imbalance, region, regions) {
        const Function *function =
            catalog_get_function(analyzer->experiments->profile, region->function_id);
        TABLE_ADD_CELLS(table, cell_new_time(region->work_ns), cell_new_count(region->thread_count),
                        cell_new_time(region->min_work_ns), cell_new_time(region->max_work_ns),
                        cell_new_percent(imbalance_get_cost(region), region->max_work_ns),
                        cell_new_text(display_get_function_name(&analyzer->output.display,
                                                                region->function_id)),
                        cell_new_text(function->file_path), cell_new_ordinal(function->first_line));
    }
}

void openmp_add_section(const Analyzer *analyzer, View *view, Table *report) {
    g_autoptr(GArray) regions = imbalance_list_regions(view);
    /* The report is otherwise a single CSV table; a second table would make the CSV invalid. */
    if (regions->len && analyzer->output.display.mode != PRINT_CSV)
        add_regions(analyzer, regions,
                    table_add_section(report, "regions", LAYOUT_GRID,
                                      table_printf(report, "%s:", REGIONS_TITLE)));
}

bool report_regions(Analyzer *analyzer, char *const *, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    g_autoptr(Table) table = table_new("regions", LAYOUT_GRID);
    g_autoptr(GArray) regions = imbalance_list_regions(view);
    add_regions(analyzer, regions, table);
    if (table_add_source_notes(table, view, SOURCE_CLOCK))
        table_set_title(table, "%s",
                        regions->len ? REGIONS_TITLE : "No OpenMP region was sampled.");
    return analyzer_print_filtered_table(analyzer, table);
}
