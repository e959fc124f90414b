/* `summary`: an overview of the run, and its most expensive functions and lines. */
#include "analysis/code/rollup.h"
#include "analysis/code/user_code.h"
#include "analysis/model/ranking.h"
#include "analysis/run/caveats.h"
#include "report/advice/advice.h"
#include "report/code/openmp.h"
#include "report/core/command_handlers.h"
#include "report/run/run_info.h"
#include "report/table/format.h"
#include "report/table/table_notes.h"

constexpr int MAX_FUNCTIONS = 10;
constexpr int MAX_LINES = 5;
constexpr int MAX_FINDINGS = 2;
constexpr int MIN_OVERHEAD_NS = 20000000;

static void set_title(Table *table, const Profile *profile) {
    const Image *first_image = run_get_first_image(profile, 1);
    if (profile->experiments->len > 2)
        table_set_title(table, "%u experiments, the first: %s", profile->experiments->len - 1,
                        first_image->command_line ? first_image->command_line : "");
    else
        table_set_title(table, "%s: %s", profile_get_experiment(profile, 1)->path,
                        first_image->command_line ? first_image->command_line : "");
}

static void add_summary_row(Table *table, const char *label, const char *text) {
    TABLE_ADD_CELLS(table, cell_new_text(label),
                    cell_add_style(cell_new_text(text), STYLE_TRUNCATE_END));
}

static void describe_run(Table *table, const View *view) {
    const Profile *profile = view->profile;
    uint64_t duration_ns = run_get_duration_ns(profile);
    Amount process_count = 0, thread_count = 0;
    for (uint32_t image_id = 0; image_id < profile->images->len; image_id++)
        process_count += view->selected_images[image_id];
    for (uint32_t thread_id = 0; thread_id < profile->threads->len; thread_id++)
        thread_count += view->selected_threads[thread_id];
    add_summary_row(table, "Run",
                    table_printf(table, "%s, %s, %s; %s", format_duration(duration_ns).text,
                                 format_quantity(process_count, "process").text,
                                 format_quantity(thread_count, "thread").text,
                                 run_describe_termination(table, run_get_last_image(profile, 1))));
    table_add_property(table, "duration", cell_new_time(duration_ns));
}

static void describe_cpu(Table *table, View *view) {
    Amount cpu_ns = view_get_total(view, METRIC_TOTALCPU);
    Amount overhead_ns =
        caveats_sum_overhead(view->profile, view_get_amounts(view, METRIC_TOTALCPU));
    bool is_distorted = overhead_ns > cpu_ns / 10 && overhead_ns > MIN_OVERHEAD_NS;
    add_summary_row(table, "CPU",
                    is_distorted ? table_printf(table, "%s, %s of it in perfdbg's tracing",
                                                format_duration(cpu_ns).text,
                                                format_percentage(overhead_ns, cpu_ns).text)
                                 : format_duration(cpu_ns).text);
    if (is_distorted)
        table_add_note(
            table,
            "Tracing overhead distorts the times; record without -H and -s for accurate times.");
}

static void describe_time(Table *table, View *view) {
    g_autoptr(GString) state_text = g_string_new(nullptr);
    Amount total_ns = view_get_total(view, METRIC_TOTAL);
    for (ThreadState state = 0; state < STATE_COUNT; state++) {
        Amount time_ns = view_get_total(view, metric_get_by_state(state));
        g_autofree char *state_name =
            g_ascii_strdown(metric_get_info(metric_get_by_state(state))->title, -1);
        if (time_ns > total_ns / 100)
            g_string_append_printf(state_text, "%s %s %s", state_text->len ? "," : ":",
                                   format_percentage(time_ns, total_ns).text, state_name);
    }
    describe_cpu(table, view);
    add_summary_row(
        table, "Threads",
        table_printf(table, "%s in total%s", format_duration(total_ns).text, state_text->str));
}

static const char *format_blocks(Table *table, View *view, Metric bytes_metric,
                                 Metric blocks_metric, const char *item_name) {
    return table_printf(table, "%s%s in %s",
                        view_is_estimate(view, metric_get_info(bytes_metric)->source) ? "about "
                                                                                      : "",
                        format_size(view_get_total(view, bytes_metric)).text,
                        format_quantity(view_get_total(view, blocks_metric), item_name).text);
}

static void describe_heap(Table *table, View *view) {
    add_summary_row(table, "Allocated",
                    table_printf(table, "%s; %s at the peak",
                                 format_blocks(table, view, METRIC_BALLOC, METRIC_ALLOC, "block"),
                                 format_size(view_get_total(view, METRIC_BPEAK)).text));
    add_summary_row(table, "Not freed",
                    format_blocks(table, view, METRIC_BINUSE, METRIC_INUSE, "block"));
    if (!table_add_source_notes(table, view, SOURCE_SCAN))
        add_summary_row(table, "Leaked", "n/a");
    else if (view_get_total(view, METRIC_LEAK))
        add_summary_row(table, "Leaked",
                        format_blocks(table, view, METRIC_BLEAK, METRIC_LEAK, "leak"));
    else
        add_summary_row(table, "Leaked", "nothing");
}

static void add_hot_functions(Analyzer *analyzer, View *view, Table *summary_table) {
    const Amount *cpu_times = view_get_amounts(view, METRIC_TOTALCPU);
    g_autoptr(Rollup) rollup =
        rollup_new(view->profile, &(Series){&cpu_times, 1}, rollup_get_function_key, nullptr);
    Table *table =
        table_add_section(summary_table, "functions", LAYOUT_GRID, "CPU time, by function:");
    TABLE_ADD_COLUMNS(table, {"e.totalcpu", "Excl. sec."}, {"e%totalcpu", "%"},
                      {"i.totalcpu", "Incl. sec."}, {"name", "Function"});
    g_autoptr(GArray) top_indexes = ranking_select_top_indices(
        rollup->exclusive_sums + 1, nullptr, rollup->key_count - 1, MAX_FUNCTIONS, nullptr);
    FOR_EACH (const uint32_t, index, top_indexes) {
        uint32_t function_id = *index + 1;
        TABLE_ADD_CELLS(
            table, cell_new_time(rollup->exclusive_sums[function_id]),
            cell_new_percent(rollup->exclusive_sums[function_id], rollup->exclusive_sums[0]),
            cell_new_time(rollup->inclusive_sums[function_id]),
            cell_new_text(display_get_function_name(&analyzer->output.display, function_id)));
    }
}

/* A section that ranks the lines of user code by `primary_metric`. */
typedef struct {
    const char *name;
    const char *title;
    Metric primary_metric;
    Metric secondary_metric;
} LineSection;

static void add_line_section(Analyzer *analyzer, View *view, const Frame *const *user_frames,
                             const LineSection *section, Table *summary_table) {
    const Profile *profile = view->profile;
    Metric metrics[] = {section->primary_metric, section->secondary_metric};
    g_autofree Amount *primary_sums =
        user_code_sum_by_line(profile, user_frames, view_get_amounts(view, metrics[0]));
    g_autofree Amount *secondary_sums =
        user_code_sum_by_line(profile, user_frames, view_get_amounts(view, metrics[1]));
    const MetricInfo *metric_infos[] = {metric_get_info(metrics[0]), metric_get_info(metrics[1])};
    Table *table = table_add_section(summary_table, section->name, LAYOUT_GRID, section->title);
    const char *titles[2];
    for (size_t i = 0; i < 2; i++)
        titles[i] = table_intern_owned_string(
            table, g_strdelimit(metric_format_title(metrics[i]), "\n", ' '));
    TABLE_ADD_COLUMNS(table, {metric_infos[0]->name, nullptr}, {nullptr, titles[0]},
                      {"percent", "%"}, {metric_infos[1]->name, titles[1]}, {"name", nullptr},
                      {"file", nullptr}, {"line", nullptr}, {nullptr, "Line"});
    g_autoptr(GArray) top_line_ids = ranking_select_top_indices(
        primary_sums, nullptr, profile->catalog->lines->len, MAX_LINES, nullptr);
    FOR_EACH (const uint32_t, line_id, top_line_ids) {
        Line line = catalog_get_line(profile, *line_id);
        Cell amount_cell = cell_new_amount(primary_sums[*line_id], metric_infos[0]->unit);
        FormattedText size_text = format_size(primary_sums[*line_id]);
        TABLE_ADD_CELLS(
            table, amount_cell,
            metric_infos[0]->unit == UNIT_BYTES
                ? cell_add_style(cell_new_text(size_text.text), STYLE_ALIGN_RIGHT)
                : amount_cell,
            cell_new_percent(primary_sums[*line_id], view_get_total(view, metrics[0])),
            cell_new_amount(secondary_sums[*line_id], metric_infos[1]->unit),
            cell_new_text(display_get_function_name(&analyzer->output.display, line.function_id)),
            cell_new_text(catalog_get_file_path(profile, line.file_id)),
            cell_new_ordinal(line.number),
            cell_new_text(table_intern_owned_string(
                table, display_format_line(&analyzer->output.display, *line_id))));
    }
}

static void add_sections(Analyzer *analyzer, View *view, Table *table) {
    static const LineSection leak_section = {
        "leak_lines", "Leaks, by allocating line:", METRIC_BLEAK, METRIC_LEAK};
    static const LineSection in_use_section = {
        "held_lines", "Blocks not freed, by allocating line:", METRIC_BINUSE, METRIC_INUSE};
    static const LineSection allocation_section = {
        "alloc_lines", "Allocations, by line:", METRIC_BALLOC, METRIC_ALLOC};
    static const LineSection wait_section = {
        "wait_lines", "Synchronization wait time, by line:", METRIC_SYNC, METRIC_SYNCN};
    static const LineSection thread_time_section = {
        "time_lines", "Thread time including waits, by line:", METRIC_TOTAL, METRIC_TOTALCPU};
    g_autofree const Frame **user_frames = user_code_find_frames(view->profile);
    if (view_has_source(view, SOURCE_HEAP))
        add_line_section(analyzer, view, user_frames,
                         view_has_source(view, SOURCE_SCAN) ? &leak_section : &in_use_section,
                         table);
    if (view_has_source(view, SOURCE_ALLOCATIONS))
        add_line_section(analyzer, view, user_frames, &allocation_section, table);
    if (view_has_source(view, SOURCE_CLOCK))
        add_hot_functions(analyzer, view, table);
    if (view_has_source(view, SOURCE_SYNC))
        add_line_section(analyzer, view, user_frames, &wait_section, table);
    else if (view_is_mostly_blocked(view))
        add_line_section(analyzer, view, user_frames, &thread_time_section, table);
    openmp_add_section(analyzer, view, table);
    Table *advice_section = table_add_section(table, "advice", LAYOUT_PARAGRAPHS, "Advice:");
    size_t finding_count =
        advice_fill_table(analyzer, view, user_frames, MAX_FINDINGS, advice_section);
    if (finding_count > MAX_FINDINGS)
        table_add_note(table, "'advice' has %s.",
                       format_quantity(finding_count - MAX_FINDINGS, "more finding").text);
}

bool report_summary(Analyzer *analyzer, char *const *, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    g_autoptr(Table) table = table_new("summary", LAYOUT_GRID);
    set_title(table, view->profile);
    TABLE_ADD_COLUMNS(table, {"name", ""}, {"text", ""});
    describe_run(table, view);
    if (view_has_source(view, SOURCE_CLOCK))
        describe_time(table, view);
    if (profile_has_heap_tracing_enabled(view->profile) &&
        table_add_source_notes(table, view, SOURCE_HEAP))
        describe_heap(table, view);
    else if (view_has_managed_objects(view) &&
             table_add_source_notes(table, view, SOURCE_ALLOCATIONS))
        add_summary_row(table, "Allocated",
                        format_blocks(table, view, METRIC_BALLOC, METRIC_ALLOC, "object"));
    table_add_totals(table, view, METRIC_TOTALCPU, METRIC_TEMP);
    add_sections(analyzer, view, table);
    table_add_truncation_note(table, view, analyzer_get_sort_spec(analyzer, view).metric);
    return analyzer_print_filtered_table(analyzer, table);
}
