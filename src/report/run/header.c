/* `header`: what each experiment recorded, when and how. */
#include "analysis/run/caveats.h"
#include "report/core/command_handlers.h"
#include "report/run/run_info.h"
#include "report/table/format.h"

static Cell make_start_time_cell(Table *table, const Manifest *manifest) {
    g_autoptr(GDateTime) start_time = g_date_time_new_from_unix_local(manifest->started);
    return start_time ? cell_new_text(table_intern_owned_string(
                            table, g_date_time_format(start_time, "%F %T %z")))
                      : cell_new_missing();
}

/* Joins the distinct texts of the notes of `note_kind` in `experiment_id`. */
static Cell make_notes_cell(Table *table, const Profile *profile, uint32_t experiment_id,
                            NoteKind note_kind) {
    g_autoptr(GPtrArray) texts = g_ptr_array_new_null_terminated(1, nullptr, true);
    FOR_EACH (const NoteEvent, event, profile->notes)
        if (event->experiment_id == experiment_id && event->note.kind == note_kind &&
            !g_ptr_array_find(texts, event->note.text, nullptr))
            g_ptr_array_add(texts, (void *)event->note.text);
    return cell_new_text(
        texts->len ? table_intern_owned_string(table, g_strjoinv("; ", (char **)texts->pdata))
                   : nullptr);
}

typedef struct {
    Amount process_count, thread_count, sample_interval_count, lost_event_count;
    Cell sync_threshold;
} ExperimentStatistics;

static ExperimentStatistics compute_statistics(const Profile *profile, uint32_t experiment_id) {
    ExperimentStatistics statistics = {.sync_threshold = cell_new_empty()};
    FOR_EACH (const Image, image, profile->images)
        statistics.process_count += image->experiment_id == experiment_id;
    FOR_EACH (const Thread, thread, profile->threads)
        statistics.thread_count +=
            profile_get_image(profile, thread->image_id)->experiment_id == experiment_id;
    FOR_EACH (const SampleInterval, interval, profile->sample_intervals)
        statistics.sample_interval_count += interval->experiment_id == experiment_id;
    FOR_EACH (const NoteEvent, event, profile->notes) {
        if (event->experiment_id == experiment_id && event->note.kind == NOTE_LOST_EVENTS)
            statistics.lost_event_count += event->note.value;
        if (event->experiment_id == experiment_id && event->note.kind == NOTE_SYNC_THRESHOLD)
            statistics.sync_threshold = cell_new_time(event->note.value);
    }
    return statistics;
}

static void add_experiment(Table *table, const Profile *profile, uint32_t experiment_id) {
    const Experiment *experiment = profile_get_experiment(profile, experiment_id);
    const Manifest *manifest = experiment->manifest;
    const Image *first_image = run_get_first_image(profile, experiment_id);
    ExperimentStatistics statistics = compute_statistics(profile, experiment_id);
    const char *incomplete_state = experiment->is_live ? "being recorded" : "truncated";
    TABLE_ADD_CELLS(
        table, cell_new_text(experiment->path),
        cell_new_text(*manifest->comment ? manifest->comment : nullptr),
        cell_new_text(first_image->command_line), cell_new_ordinal(first_image->pid),
        cell_new_flag(manifest->attached), cell_new_text(manifest->directory),
        make_start_time_cell(table, manifest), cell_new_time(experiment->duration_ns),
        cell_new_text(run_describe_termination(table, run_get_last_image(profile, experiment_id))),
        cell_new_text(experiment->is_complete ? "complete" : incomplete_state));
    TABLE_ADD_CELLS(table, cell_new_text(manifest->host), cell_new_text(manifest->kernel),
                    cell_new_count(manifest->cpus), cell_new_text(manifest->recorded_by));
    TABLE_ADD_CELLS(
        table, cell_new_text(run_describe_data(table, manifest)),
        manifest->clock_interval_ns ? cell_new_time(manifest->clock_interval_ns) : cell_new_empty(),
        cell_new_flag(manifest->heap), cell_new_ordinal(manifest->heap_sample_bytes),
        cell_new_flag(manifest->sync), statistics.sync_threshold,
        statistics.sync_threshold.type == CELL_EMPTY
            ? cell_new_empty()
            : cell_new_text(format_duration((Amount)statistics.sync_threshold.integer).text),
        cell_new_flag(manifest->address_space), cell_new_flag(manifest->archive),
        make_notes_cell(table, profile, experiment_id, NOTE_BREAKPOINTS));
    TABLE_ADD_CELLS(table, cell_new_count(statistics.process_count),
                    cell_new_count(statistics.thread_count),
                    cell_new_count(statistics.sample_interval_count),
                    cell_new_count(statistics.lost_event_count),
                    make_notes_cell(table, profile, experiment_id, NOTE_HEAP_UNTRACED),
                    make_notes_cell(table, profile, experiment_id, NOTE_WARNING));
}

static Amount count_truncated_stacks(const Profile *profile) {
    g_autofree Amount *unit_amounts = g_new(Amount, profile_get_trace_count(profile));
    for (uint32_t trace_id = 0; trace_id < profile_get_trace_count(profile); trace_id++)
        unit_amounts[trace_id] = 1;
    return caveats_sum_truncated_stacks(profile, unit_amounts);
}

bool report_header(Analyzer *analyzer, char *const *, GError **error) {
    if (!analyzer_get_view(analyzer, error))
        return false;
    const Profile *profile = analyzer->experiments->profile;
    g_autoptr(Table) table = table_new("header", LAYOUT_PROPERTIES);
    TABLE_ADD_COLUMNS(table, {"experiment", "Experiment"}, {"comment", "Comment"},
                      {"command", "Command"}, {"pid", "Pid"}, {"attached", "Attached"},
                      {"directory", "Directory"}, {"started", "Started"}, {"duration", "Duration"},
                      {"ending", "Process"}, {"state", "State"});
    TABLE_ADD_COLUMNS(table, {"host", "Host"}, {"kernel", "Kernel"}, {"cpus", "CPUs"},
                      {"recorded_by", "Version"});
    TABLE_ADD_COLUMNS(table, {"data", "Data"}, {"clock_interval", nullptr}, {"heap", nullptr},
                      {"heap_sample", nullptr}, {"sync", nullptr}, {"sync_threshold", nullptr},
                      {nullptr, "Wait threshold"}, {"address_space", nullptr},
                      {"archive", "Archived"}, {"breakpoints", "Breakpoints"});
    TABLE_ADD_COLUMNS(table, {"processes", "Processes"}, {"threads", "Threads"},
                      {"samples", "Samples"}, {"lost_events", "Lost events"},
                      {"heap_untraced", "Untraced heap"}, {"warnings", "Warnings"});
    for (uint32_t experiment_id = 1; experiment_id < profile->experiments->len; experiment_id++)
        add_experiment(table, profile, experiment_id);
    Amount stack_count = profile_get_trace_count(profile) - 1,
           truncated_count = count_truncated_stacks(profile);
    table_add_property(table, "stacks", cell_new_count(stack_count));
    table_add_property(table, "cut_stacks", cell_new_count(truncated_count));
    table_add_note(table, "%s, %" G_GUINT64_FORMAT " of them truncated.",
                   format_quantity(stack_count, "distinct stack").text, truncated_count);
    return analyzer_print_table(analyzer, table);
}
