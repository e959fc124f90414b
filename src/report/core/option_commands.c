/* The commands that set report options and the output. */
#include <string.h>

#include "report/core/command_handlers.h"
#include "report/core/output_file.h"

static bool is_default_keyword(const char *argument) {
    return strcmp(argument, "default") == 0;
}

/* The defaults depend on the data, so they are shown as "default" until an experiment is loaded. */
static void add_current_metric_notes(Analyzer *analyzer, Table *table) {
    View *view = analyzer_get_view(analyzer, nullptr);
    const char *keyword_list = "default", *sort_keyword = "default";
    if (view || analyzer->options.metric_specs) {
        g_autoptr(GArray) metric_specs = analyzer_get_metric_specs(analyzer, view);
        keyword_list = table_intern_owned_string(
            table, metric_spec_format_list((void *)metric_specs->data, metric_specs->len));
    }
    if (view || analyzer->options.has_sort) {
        MetricSpec spec = analyzer_get_sort_spec(analyzer, view);
        spec.shows_value = true;
        spec.shows_percent = false;
        sort_keyword = table_intern_owned_string(table, metric_spec_format_list(&spec, 1));
    }
    table_add_note(table, "Metrics: %s", keyword_list);
    table_add_note(table, "Sorted by: %s%s", analyzer->options.rows.is_sort_reversed ? "-" : "",
                   sort_keyword);
    table_add_property(table, "metrics", cell_new_text(keyword_list));
    table_add_property(table, "sort", cell_new_text(sort_keyword));
}

bool option_set_metrics(Analyzer *analyzer, char *const *arguments, GError **error) {
    if (!arguments[0]) {
        g_autoptr(Table) table = table_new("metrics", LAYOUT_GRID);
        add_current_metric_notes(analyzer, table);
        return analyzer_print_table(analyzer, table);
    }
    GArray *metric_specs = nullptr;
    if (!is_default_keyword(arguments[0]) &&
        !(metric_specs = metric_spec_parse_list(arguments[0], error)))
        return false;
    g_clear_pointer(&analyzer->options.metric_specs, g_array_unref);
    analyzer->options.metric_specs = metric_specs;
    return true;
}

bool option_list_metrics(Analyzer *analyzer, char *const *, GError **) {
    View *view = analyzer_get_view(analyzer, nullptr);
    g_autoptr(Table) table = table_new("metric_list", LAYOUT_GRID);
    TABLE_ADD_COLUMNS(table, {"name", "Name"}, {"alias", "Alias"}, {"available", "Recorded"},
                      {"meaning", "Description"});
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        const MetricInfo *metric_info = metric_get_info(metric);
        TABLE_ADD_CELLS(table, cell_new_text(metric_info->name), cell_new_text(metric_info->alias),
                        view ? cell_new_flag(view_has_source(view, metric_info->source))
                             : cell_new_empty(),
                        cell_new_text(metric_info->description));
    }
    add_current_metric_notes(analyzer, table);
    return analyzer_print_table(analyzer, table);
}

bool option_set_sort(Analyzer *analyzer, char *const *arguments, GError **error) {
    bool is_reversed = *arguments[0] == '-';
    const char *keyword = arguments[0] + is_reversed;
    if (!is_default_keyword(keyword)) {
        g_autoptr(GArray) metric_specs = metric_spec_parse_list(keyword, error);
        if (!metric_specs)
            return false;
        analyzer->options.sort_spec = g_array_index(metric_specs, MetricSpec, 0);
    }
    analyzer->options.has_sort = !is_default_keyword(keyword);
    analyzer->options.rows.is_sort_reversed = is_reversed;
    return true;
}

bool option_set_limit(Analyzer *analyzer, char *const *arguments, GError **error) {
    guint64 limit = 0;
    if (!is_default_keyword(arguments[0]) &&
        !g_ascii_string_to_unsigned(arguments[0], 10, 0, G_MAXINT64, &limit, nullptr))
        return FAIL(error, "'%s' is not a valid limit; specify a number of rows, or 0 for all",
                    arguments[0]);
    analyzer->options.rows.has_limit = !is_default_keyword(arguments[0]);
    analyzer->options.rows.limit = limit;
    return true;
}

bool option_set_hot_threshold(Analyzer *analyzer, char *const *arguments, GError **error) {
    char *number_end;
    double percent = g_ascii_strtod(arguments[0], &number_end);
    if (number_end == arguments[0] || (*number_end && strcmp(number_end, "%") != 0) ||
        !(percent >= 0 && percent <= 100))
        return FAIL(error, "'%s' is not a percentage from 0 to 100", arguments[0]);
    analyzer->options.rows.hot_percent = percent;
    return true;
}

/* Returns the index of `argument` in the '|'-separated `keyword_list`. Returns -1 and sets `error`
 * if it is absent. */
static int parse_keyword_index(const char *argument, const char *keyword_list, GError **error) {
    g_auto(GStrv) keywords = g_strsplit(keyword_list, "|", -1);
    for (int i = 0; keywords[i]; i++)
        if (strcmp(keywords[i], argument) == 0)
            return i;
    FAIL(error, "'%s' is not one of %s", argument, keyword_list);
    return -1;
}

bool option_set_name_style(Analyzer *analyzer, char *const *arguments, GError **error) {
    int style = parse_keyword_index(arguments[0], NAME_STYLES, error);
    if (style >= 0)
        analyzer->output.display.name_style = (NameStyle)style;
    return style >= 0;
}

bool option_set_compare_mode(Analyzer *analyzer, char *const *arguments, GError **error) {
    int mode = parse_keyword_index(arguments[0], COMPARE_MODES, error);
    if (mode >= 0)
        analyzer->options.rows.compare_mode = (CompareMode)mode;
    return mode >= 0;
}

bool option_set_print_mode(Analyzer *analyzer, char *const *arguments, GError **error) {
    int mode = parse_keyword_index(arguments[0], PRINT_MODES, error);
    if (mode >= 0)
        analyzer->output.display.mode = (PrintMode)mode;
    return mode >= 0;
}

bool option_set_output_file(Analyzer *analyzer, char *const *arguments, GError **error) {
    FILE *file = nullptr;
    if (strcmp(arguments[0], "-") != 0 && !(file = output_file_open(arguments[0], error)))
        return false;
    g_clear_pointer(&analyzer->output.file, fclose);
    analyzer->output.file = file;
    analyzer->output.needs_separator = false;
    return true;
}

bool option_add_path_map(Analyzer *analyzer, char *const *arguments, GError **) {
    g_ptr_array_add(analyzer->options.path_maps, g_strdup(arguments[0]));
    g_ptr_array_add(analyzer->options.path_maps, g_strdup(arguments[1]));
    return true;
}

bool option_add_source_directories(Analyzer *analyzer, char *const *arguments, GError **error) {
    g_auto(GStrv) directories = g_strsplit(arguments[0], ":", -1);
    for (char **directory = directories; *directory; directory++)
        if (!g_file_test(*directory, G_FILE_TEST_IS_DIR))
            return FAIL(error, "'%s' is not a directory", *directory);
    for (char **directory = directories; *directory; directory++)
        g_ptr_array_add(analyzer->options.source_directories, g_strdup(*directory));
    return true;
}
