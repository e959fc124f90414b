#include "report/core/report_options.h"

ReportOptions report_options_new(void) {
    return (ReportOptions){
        .rows = DEFAULT_ROW_OPTIONS,
        .path_maps = g_ptr_array_new_with_free_func(g_free),
        .source_directories = g_ptr_array_new_with_free_func(g_free),
    };
}

ReportOptions report_options_copy(const ReportOptions *original) {
    ReportOptions copy = *original;
    copy.metric_specs = original->metric_specs ? g_array_copy(original->metric_specs) : nullptr;
    g_ptr_array_ref(copy.path_maps);
    g_ptr_array_ref(copy.source_directories);
    return copy;
}

void report_options_clear(ReportOptions *options) {
    g_clear_pointer(&options->metric_specs, g_array_unref);
    g_ptr_array_unref(options->path_maps);
    g_ptr_array_unref(options->source_directories);
}
