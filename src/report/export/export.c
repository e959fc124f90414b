#include "report/export/export.h"

#include <string.h>

#include "analysis/model/frames.h"
#include "analysis/run/caveats.h"
#include "base/safe_text.h"
#include "report/core/output_file.h"

typedef struct {
    const char *name;
    ExportWriter *write_function;
    bool is_heap_timeline;
} ExportFormat;

static const ExportFormat formats[] = {
    {"folded", export_write_folded},
    {"pprof", export_write_pprof},
    {"speedscope", export_write_speedscope},
    {"callgrind", export_write_callgrind},
    {"massif", export_write_massif, .is_heap_timeline = true},
};

const char *export_get_function_name(Export *export, uint32_t function_id) {
    char **name = (char **)&export->function_names->pdata[function_id];
    if (!*name)
        *name = safe_text_escape(display_get_function_name(&export->display, function_id));
    return *name;
}

char *export_get_title(const Export *export) {
    const Profile *profile = export->profile;
    return safe_text_escape(profile->images->len > 1 ? profile_get_image(profile, 1)->command_line
                                                     : "");
}

void export_visit_stacks(Export *export, size_t metric_index, StackVisitor *visitor, void *data) {
    if (!export->tree)
        export->tree = calltree_new(export->profile, rollup_get_name_key, nullptr);
    const CallNode *nodes = export->tree->nodes;
    g_autofree Amount *sums =
        calltree_sum_exclusive_amounts(export->tree, export->amounts[metric_index]);
    g_autoptr(GArray) function_ids = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t node_id = 1; node_id < export->tree->node_count; node_id++) {
        if (sums[node_id] == 0)
            continue;
        size_t depth = 0;
        for (uint32_t ancestor_id = node_id; ancestor_id;
             ancestor_id = nodes[ancestor_id].parent_id)
            depth++;
        uint32_t *path = (uint32_t *)(void *)g_array_set_size(function_ids, depth)->data;
        for (uint32_t ancestor_id = node_id, path_index = depth; ancestor_id;
             ancestor_id = nodes[ancestor_id].parent_id)
            path[--path_index] = nodes[ancestor_id].key;
        visitor(export, path, depth, sums[node_id], data);
    }
}

static void add_metric(Export *export, Metric metric) {
    export->metrics[export->series.column_count] = metric;
    export->amounts[export->series.column_count++] = view_get_amounts(export->view, metric);
}

static bool check_heap_timeline(const View *view, const char *format_name, GError **error) {
    if (!view_has_source(view, SOURCE_HEAP)) {
        g_autofree char *reason = caveats_explain_missing_source(view, SOURCE_HEAP);
        return FAIL(error, "%s shows the heap, but %s", format_name, reason);
    }
    return view->profile->experiments->len == 2 ||
           FAIL(error, "%s has one timeline, but %u experiments are loaded; load only one",
                format_name, view->profile->experiments->len - 1);
}

/* The export formats cannot store the data quality notes of `view`, without which the values would
 * appear exact and complete. */
static void log_data_quality_notes(const View *view) {
    for (MetricSource source = 0; source < SOURCE_STATIC; source++) {
        g_autoptr(GPtrArray) notes =
            view_has_source(view, source) ? caveats_list_for_source(view, source) : nullptr;
        for (unsigned i = 0; source != SOURCE_SCAN && notes && i < notes->len; i++)
            report_output_log_message("%s", (const char *)notes->pdata[i]);
    }
}

bool export_execute_command(Analyzer *analyzer, char *const *arguments, GError **error) {
    const ExportFormat *format = formats;
    while (format < formats + G_N_ELEMENTS(formats) && strcmp(format->name, arguments[0]) != 0)
        format++;
    if (format == formats + G_N_ELEMENTS(formats))
        return FAIL(error, "'%s' is not an export format; choose " EXPORT_FORMATS, arguments[0]);
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    Metric primary_metric = METRIC_BINUSE;
    if (format->is_heap_timeline
            ? !check_heap_timeline(view, format->name, error)
            : !analyzer_get_primary_metric(analyzer, view, &primary_metric, error))
        return false;

    Export export = {view, view->profile, analyzer->output.display,
                     output_file_open(arguments[1], error)};
    if (!export.stream)
        return false;
    export.display.mode = PRINT_JSON;
    export.series.amounts = export.amounts;
    add_metric(&export, primary_metric);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric != primary_metric && view_has_metric(view, metric))
            add_metric(&export, metric);
    frames_resolve_all_stacks(view->profile);
    g_autoptr(GPtrArray) function_names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(function_names, view->profile->catalog->functions->len);
    export.function_names = function_names;

    format->write_function(&export);
    g_clear_pointer(&export.tree, calltree_free);
    log_data_quality_notes(view);
    return output_file_close(export.stream, arguments[1], error);
}
