#include "collector/recording/schedule.h"

#include <inttypes.h>

#include "collector/hooks/probe_events.h"
#include "collector/hooks/probe_requests.h"
#include "collector/recording/control.h"
#include "collector/recording/data_source.h"

void schedule_init(Recording *recording) {
    uint64_t start_ns = recording->start_ns, interval_ns = recording->settings.sample_interval_ns;
    recording->next_slice_ns = start_ns + SLICE_INTERVAL_NS;
    recording->next_sample_point_ns = interval_ns ? start_ns + interval_ns : UINT64_MAX;
    /* The first flush is early, so that the experiment is readable shortly after its start. */
    recording->next_flush_ns = start_ns + FLUSH_INTERVAL_NS / 10;
}

/* Takes ownership of `reason`. */
static void set_end_reason(Recording *recording, char *reason) {
    g_free(recording->end_reason);
    recording->end_reason = reason;
}

static void check_deadlines(Recording *recording, uint64_t now_ns) {
    const CollectorSettings *settings = &recording->settings;
    g_autoptr(GError) error = nullptr;
    if ((recording->pause_reasons & PAUSE_BEFORE_START) &&
        now_ns - recording->start_ns >= settings->start_ns)
        recording_set_pause(recording, PAUSE_BEFORE_START, false);
    if (settings->end_ns && now_ns - recording->start_ns >= settings->end_ns) {
        set_end_reason(recording,
                       g_strdup_printf("the recording has reached its time limit of %g s",
                                       (double)settings->end_ns / SECOND));
        return;
    }
    if (now_ns >= recording->next_sample_point_ns) {
        recording_add_sample_point(recording, POINT_PERIOD, "");
        recording->next_sample_point_ns =
            MAX(recording->next_sample_point_ns + settings->sample_interval_ns, now_ns + 1);
    }
    if (now_ns >= recording->next_flush_ns)
        recording_start_flush(recording);
    if (!writer_check_status(recording->writer, &error))
        set_end_reason(recording, g_strdup_printf("%s; the recording is stopped", error->message));
    if (settings->limit_bytes && writer_has_reached_size(recording->writer, settings->limit_bytes))
        set_end_reason(recording,
                       g_strdup_printf("the experiment has reached its size limit of %" PRIu64
                                       " bytes",
                                       settings->limit_bytes));
}

uint64_t schedule_get_poll_timeout(const Recording *recording) {
    const CollectorSettings *settings = &recording->settings;
    uint64_t deadline_ns = MIN(recording->next_slice_ns, recording->next_sample_point_ns);
    if (settings->end_ns)
        deadline_ns = MIN(deadline_ns, recording->start_ns + settings->end_ns);
    if (recording->pause_reasons & PAUSE_BEFORE_START)
        deadline_ns = MIN(deadline_ns, recording->start_ns + settings->start_ns);
    uint64_t now_ns = time_get_monotonic_ns();
    uint64_t timeout_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
    FOR_EACH_POINTER (const RecordedProcess, image, recording->images) {
        timeout_ns = MIN(timeout_ns, probe_get_poll_timeout(image->probe));
    }
    FOR_EACH_DATA_SOURCE(source, recording) {
        uint64_t source_timeout_ns =
            source->get_poll_timeout ? source->get_poll_timeout(recording, now_ns) : UINT64_MAX;
        timeout_ns = MIN(timeout_ns, source_timeout_ns);
    }
    return timeout_ns;
}

/* Detects loaded and unloaded objects that no hook on the dynamic loader reports. */
static void poll_load_objects(RecordedProcess *image) {
    const ModuleMap *modules = image->process->space->modules;
    /* Most libraries are loaded at startup, so the interval doubles, up to 5 s. */
    uint64_t age_ms = (time_get_monotonic_ns() - image->start_ns) / MILLISECOND;
    bool is_due = !image->probe && age_ms >= image->next_module_poll_ms;
    if (is_due)
        image->next_module_poll_ms = (unsigned)MIN(2 * age_ms, age_ms + 5000);
    if (is_due || image->module_change_count != modules->change_count)
        recorded_process_update_load_objects(image);
    image->module_change_count = modules->change_count;
}

void schedule_poll_recording(Recording *recording) {
    uint64_t now_ns = time_get_monotonic_ns();
    bool is_slice_end = now_ns >= recording->next_slice_ns;
    FOR_EACH_POINTER (RecordedProcess, image, recording->images) {
        probe_serve_requests(image->probe);
        CALL_DATA_SOURCES(recording, poll_process, image);
        if (is_slice_end) {
            probe_drain_rings(image->probe);
            CALL_DATA_SOURCES(recording, end_slice, image);
            poll_load_objects(image);
        }
    }
    if (is_slice_end)
        recording->next_slice_ns = now_ns + SLICE_INTERVAL_NS;
    CALL_DATA_SOURCES(recording, poll, recording, now_ns);
    check_deadlines(recording, now_ns);
}
