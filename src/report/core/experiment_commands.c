/* The commands that load, unload and list experiments. */
#include <string.h>

#include "report/core/command_handlers.h"
#include "report/run/run_info.h"

bool experiments_load_paths(Analyzer *analyzer, char *const *arguments, GError **error) {
    for (; *arguments; arguments++)
        if (!analyzer_load_experiment(analyzer, *arguments, LOAD_ADD, error))
            return false;
    return true;
}

bool experiments_replace_all(Analyzer *analyzer, char *const *arguments, GError **error) {
    return analyzer_load_experiment(analyzer, arguments[0], LOAD_REPLACE, error) &&
           experiments_load_paths(analyzer, arguments + 1, error);
}

bool experiments_unload_path(Analyzer *analyzer, char *const *arguments, GError **error) {
    const char *path = strcmp(arguments[0], "all") == 0 ? nullptr : arguments[0];
    guint64 experiment_id;
    if (path &&
        g_ascii_string_to_unsigned(path, 10, 0, analyzer->experiments->entries->len, &experiment_id,
                                   nullptr) &&
        experiment_id > 0)
        path =
            g_array_index(analyzer->experiments->entries, ExperimentEntry, experiment_id - 1).path;
    return analyzer_unload_experiment(analyzer, path, error);
}

bool experiments_print_list(Analyzer *analyzer, char *const *, GError **) {
    g_autoptr(Table) table = table_new("experiment_list", LAYOUT_GRID);
    TABLE_ADD_COLUMNS(table, {"number", "No."}, {"name", "Experiment"}, {"pid", "Pid"},
                      {"duration", "Duration\nsec."}, {"data", "Data"}, {"command", "Command"});
    for (uint32_t experiment_id = 1; experiment_id <= analyzer->experiments->entries->len;
         experiment_id++) {
        const Experiment *experiment =
            profile_get_experiment(analyzer->experiments->profile, experiment_id);
        const Image *first_image =
            run_get_first_image(analyzer->experiments->profile, experiment_id);
        TABLE_ADD_CELLS(
            table, cell_new_count(experiment_id), cell_new_text(experiment->path),
            cell_new_ordinal(first_image->pid), cell_new_time(experiment->duration_ns),
            cell_new_text(run_describe_data(table, experiment->manifest)),
            cell_add_style(cell_new_text(first_image->command_line), STYLE_TRUNCATE_END));
    }
    if (!analyzer->experiments->profile)
        table_add_note(table, "No experiment is loaded.");
    return analyzer_print_table(analyzer, table);
}
