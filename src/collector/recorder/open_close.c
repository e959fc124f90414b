#include "collector/recorder/open_close.h"

#include <sys/utsname.h>

#include "collector/hooks/hooks.h"
#include "collector/hooks/probe_setup.h"
#include "collector/recorder/data_sources.h"
#include "collector/recorder/event_loop.h"
#include "collector/recorder/recorder_events.h"
#include "collector/recorder/user_breakpoints.h"
#include "collector/recording/lifecycle.h"
#include "collector/recording/schedule.h"

static Writer *open_writer(const Recorder *recorder, const char *experiment_path,
                           const CollectorSettings *settings, GError **error) {
    struct utsname system_info;
    uname(&system_info);
    g_autofree char *working_directory = g_get_current_dir();
    Manifest manifest = {
        .recorded_by = (char *)PERFDBG_VERSION,
        .host = system_info.nodename,
        .kernel = system_info.release,
        .directory = working_directory,
        .comment = (char *)settings->comment,
        .started = g_get_real_time() / G_USEC_PER_SEC,
        .cpus = g_get_num_processors(),
        .architecture = (char *)ARCHITECTURE_NAME,
        .page_bytes = PAGE_BYTES,
        .slice_ns = SLICE_INTERVAL_NS,
        .attached = !recorder->is_launched,
        .clock_interval_ns = settings->is_clock_enabled ? settings->clock_interval_ns : 0,
        .heap = settings->is_heap_enabled,
        .heap_sample_bytes = settings_get_heap_sample_bytes(settings),
        .sync = settings->is_sync_enabled,
        .address_space = settings->is_address_space_enabled,
        .archive = settings->is_archive_enabled,
        .java = settings->is_java_enabled,
    };
    return writer_open(experiment_path, &manifest, error);
}

static uint64_t convert_signal_to_mask(int signal) {
    return signal ? UINT64_C(1) << (signal - 1) : 0;
}

static void send_message(void *data, const char *text) {
    Recorder *recorder = data;
    send_queue_push_message(&recorder->send_queue, "%s", text);
}

static void update_load_objects(void *recorder, Process *process) {
    recorder_update_load_objects(recorder, process);
}

static void run_iteration(void *recorder) {
    event_loop_run_iteration(recorder);
}

static Recording *recording_new(Recorder *recorder, Writer *writer, const char *experiment_path,
                                const CollectorSettings *settings) {
    Recording *recording = g_new(Recording, 1);
    uint64_t now_ns = time_get_monotonic_ns();
    *recording = (Recording){
        .host = {recorder->is_launched, recorder->wakeup_fd, send_message, update_load_objects,
                 run_iteration, recorder},
        .settings = *settings,
        .writer = writer,
        .interner = stack_interner_new(
            writer, settings->is_archive_enabled ? archive_open(experiment_path) : nullptr),
        .images = g_ptr_array_new(),
        .hooks = hooks_new(settings),
        .sent_messages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
        .scope_spec = *settings->scope_function_name
                          ? breakpoint_spec_new(0, settings->scope_function_name, 0)
                          : nullptr,
        .pause_reasons = (settings->starts_paused ? PAUSE_REQUESTED : 0) |
                         (settings->start_ns ? PAUSE_BEFORE_START : 0) |
                         (*settings->scope_function_name ? PAUSE_OUTSIDE_SCOPE : 0),
        .start_ns = now_ns,
    };
    schedule_init(recording);
    data_sources_init_recording(recording, all_data_sources);
    FOR_EACH_DATA_SOURCE(source, recording) {
        if (source->get_hooks)
            hooks_add_rows(recording->hooks, source->get_hooks(recording));
    }
    return recording;
}

static bool check_settings(const CollectorSettings *settings, GError **error) {
    for (const DataSource *const *source = all_data_sources; *source; source++)
        if ((*source)->check_settings && !(*source)->check_settings(settings, error))
            return false;
    return true;
}

bool recorder_open_recording(Recorder *recorder, const char *experiment_path,
                             const CollectorSettings *settings, GError **error) {
    Writer *writer = check_settings(settings, error)
                         ? open_writer(recorder, experiment_path, settings, error)
                         : nullptr;
    if (!writer)
        return false;
    Recording *recording = recorder->recording =
        recording_new(recorder, writer, experiment_path, settings);
    RECORD(recording, RECORD_POINT, .point = {0, POINT_OPEN, ""});
    CALL_DATA_SOURCES(recording, start_recording, recording);
    recorder->tracer->caught_signals = convert_signal_to_mask(settings->sample_signal) |
                                       convert_signal_to_mask(settings->pause_signal);
    FOR_EACH_POINTER (Process, process, recorder->tracer->processes) {
        if (process->is_reported)
            lifecycle_start_process(recording, process);
    }
    FOR_EACH_POINTER (RecordedProcess, image, recording->images) {
        if (!probe_start(image, error) ||
            !user_breakpoints_update_traps(recorder, image->process, error)) {
            recording->is_closing = true;
            recorder_close_recording(recorder, nullptr);
            return false;
        }
        CALL_DATA_SOURCES(recording, finish_process_start, image);
    }
    return true;
}

typedef struct {
    Archive *archive;
    GError *error;
} ArchiveCloseJob;

static void close_archive(void *data) {
    ArchiveCloseJob *close_job = data;
    archive_close(close_job->archive, &close_job->error);
}

static void add_warning(Recording *recording, const char *text) {
    RECORD(recording, RECORD_NOTE, .note = {0, NOTE_WARNING, 0, text});
    recording_send_message(recording, text);
}

static void warn_missing_function(Recording *recording, const char *function_name) {
    g_autofree char *text =
        g_strdup_printf("function '%s' was not found in any loaded object; a function that is "
                        "inlined at every call site cannot be matched",
                        function_name);
    add_warning(recording, text);
}

/* Called at close, because until then a library could still define the functions, and
 * `settings.start_ns` could still elapse. */
static void warn_unmatched_settings(Recording *recording) {
    if (recording->pause_reasons & PAUSE_BEFORE_START)
        add_warning(recording,
                    "nothing was recorded: the run ended before the start time given by -t");
    const char *allocator_name = hooks_find_unmatched_allocator(recording->hooks);
    if (allocator_name)
        warn_missing_function(recording, allocator_name);
    if (recording->scope_spec && !recording->scope_spec->is_resolved)
        warn_missing_function(recording, recording->scope_spec->name);
}

bool recorder_close_recording(Recorder *recorder, GError **error) {
    Recording *recording = recorder->recording;
    CALL_DATA_SOURCES(recording, prepare_close, recording);
    if (!recording->is_closing)
        warn_unmatched_settings(recording);
    recording->is_closing = true;
    recorder->tracer->caught_signals = 0;
    FOR_EACH_POINTER (RecordedProcess, image, recording->images) {
        probe_stop(image->probe);
    }
    while (recording->images->len)
        lifecycle_end_process(recording->images->pdata[0], END_UNRECORDED, 0);
    uint64_t end_ns = recording_get_elapsed_ns(recording);
    recorder->recording = nullptr;
    user_breakpoints_update_all_traps(recorder, nullptr);
    CALL_DATA_SOURCES(recording, end_recording, recording);
    RECORD(recording, RECORD_POINT, .point = {end_ns, POINT_CLOSE, ""});

    bool is_written = writer_close(recording->writer, error);
    ArchiveCloseJob close_job = {stack_interner_free(recording->interner)};
    if (close_job.archive)
        event_loop_await_job(recorder, job_start(close_archive, &close_job, recorder->wakeup_fd));
    if (close_job.error)
        send_queue_push_message(
            &recorder->send_queue,
            "%s; the archive is incomplete, so do not modify or remove the recorded binaries",
            close_job.error->message);
    g_clear_error(&close_job.error);
    g_ptr_array_unref(recording->images);
    data_sources_free_states(recording->source_states);
    hooks_free(recording->hooks);
    g_hash_table_unref(recording->sent_messages);
    g_clear_pointer(&recording->scope_spec, breakpoint_spec_free);
    g_free(recording->end_reason);
    g_free(recording);
    return is_written;
}
