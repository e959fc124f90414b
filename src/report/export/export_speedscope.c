/* Exports speedscope's JSON format, with one sampled profile for each metric. */
#include "base/safe_text.h"
#include "report/export/export.h"
#include "report/table/json_writer.h"

typedef struct {
    JsonWriter *samples;
    JsonWriter *weights; /* in memory, because the weights follow all samples in the file */
} SampleWriters;

/* speedscope's frame indexes start at 0, and function ids at 1. */
static void write_sample(Export *, const uint32_t *function_ids, size_t depth, Amount amount,
                         void *data) {
    const SampleWriters *writers = data;
    json_writer_break_line(writers->samples);
    json_writer_begin_array(writers->samples);
    for (size_t i = 0; i < depth; i++)
        json_writer_add_unsigned(writers->samples, function_ids[i] - 1);
    json_writer_end_array(writers->samples);
    json_writer_add_unsigned(writers->weights, amount);
}

static void write_profile(JsonWriter *writer, Export *export, size_t metric_index) {
    static const char *const unit_names[] = {
        [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "none"};
    Metric metric = export->metrics[metric_index];
    const MetricInfo *metric_info = metric_get_info(metric);
    json_writer_begin_object(writer);
    json_writer_add_string(json_writer_add_key(writer, "type"), "sampled");
    json_writer_add_string(json_writer_add_key(writer, "name"), metric_info->name);
    json_writer_add_string(json_writer_add_key(writer, "unit"), unit_names[metric_info->unit]);
    json_writer_add_unsigned(json_writer_add_key(writer, "startValue"), 0);
    json_writer_add_unsigned(json_writer_add_key(writer, "endValue"),
                             view_get_total(export->view, metric));

    g_autoptr(JsonWriter) weights = json_writer_new(nullptr, JSON_ESCAPE_MINIMAL);
    json_writer_begin_array(json_writer_add_key(writer, "samples"));
    json_writer_begin_array(weights);
    export_visit_stacks(export, metric_index, write_sample, &(SampleWriters){writer, weights});
    json_writer_end_array(weights);
    json_writer_end_array(writer);

    json_writer_break_line(writer);
    json_writer_add_encoded(json_writer_add_key(writer, "weights"), weights->buffer->str);
    json_writer_end_object(writer);
}

static void write_frames(JsonWriter *writer, Export *export) {
    json_writer_begin_array(json_writer_add_key(writer, "frames"));
    for (uint32_t function_id = 1; function_id < export->function_names->len; function_id++) {
        const char *path = catalog_get_function(export->profile, function_id)->file_path;
        json_writer_break_line(writer);
        json_writer_begin_object(writer);
        json_writer_add_string(json_writer_add_key(writer, "name"),
                               export_get_function_name(export, function_id));
        if (path) {
            g_autofree char *escaped_path = safe_text_escape(path);
            json_writer_add_string(json_writer_add_key(writer, "file"), escaped_path);
        }
        json_writer_end_object(writer);
    }
    json_writer_end_array(writer);
}

void export_write_speedscope(Export *export) {
    g_autoptr(JsonWriter) writer = json_writer_new(export->stream, JSON_ESCAPE_MINIMAL);
    g_autofree char *title = export_get_title(export);
    json_writer_begin_object(writer);
    json_writer_add_string(json_writer_add_key(writer, "$schema"),
                           "https://www.speedscope.app/file-format-schema.json");
    json_writer_add_string(json_writer_add_key(writer, "exporter"), "perfdbg " PERFDBG_VERSION);
    json_writer_add_unsigned(json_writer_add_key(writer, "activeProfileIndex"), 0);
    json_writer_add_string(json_writer_add_key(writer, "name"), title);

    json_writer_begin_object(json_writer_add_key(writer, "shared"));
    write_frames(writer, export);
    json_writer_end_object(writer);

    json_writer_break_line(writer);
    json_writer_begin_array(json_writer_add_key(writer, "profiles"));
    write_profile(writer, export, 0);
    for (size_t i = 1; i < export->series.column_count; i++)
        if (view_get_total(export->view, export->metrics[i])) {
            json_writer_break_line(writer);
            write_profile(writer, export, i);
        }
    json_writer_end_array(writer);
    json_writer_end_object(writer);
    json_writer_end_line(writer);
}
