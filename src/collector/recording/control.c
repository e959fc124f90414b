#include "collector/recording/control.h"

#include "collector/hooks/probe_events.h"
#include "collector/recording/data_source.h"

static void flush_processes(Recording *recording) {
    FOR_EACH_POINTER (RecordedProcess, image, recording->images) {
        probe_drain_rings(image->probe);
        CALL_DATA_SOURCES(recording, flush_process, image);
    }
}

void recording_add_sample_point(Recording *recording, PointKind kind, const char *label) {
    flush_processes(recording);
    FOR_EACH_POINTER (RecordedProcess, image, recording->images) {
        CALL_DATA_SOURCES(recording, record_sample_point, image);
    }
    recording->counters.sample_interval_count++;
    RECORD(recording, RECORD_POINT, .point = {recording_get_elapsed_ns(recording), kind, label});
}

void recording_set_pause(Recording *recording, PauseReason reason, bool is_set) {
    unsigned pause_reasons =
        is_set ? recording->pause_reasons | reason : recording->pause_reasons & ~reason;
    if (!pause_reasons == !recording->pause_reasons) {
        recording->pause_reasons = pause_reasons;
        return;
    }
    /* The events in the rings precede the change, so they are drained with the previous
     * `pause_reasons`. */
    recording_add_sample_point(recording, pause_reasons ? POINT_PAUSE : POINT_RESUME, "");
    recording->pause_reasons = pause_reasons;
    FOR_EACH_POINTER (RecordedProcess, image, recording->images) {
        probe_set_paused(image->probe, pause_reasons);
        CALL_DATA_SOURCES(recording, handle_pause_change, image);
    }
}

static void flush_sources(Recording *recording) {
    flush_processes(recording);
    CALL_DATA_SOURCES(recording, flush, recording);
    recording->next_flush_ns = time_get_monotonic_ns() + FLUSH_INTERVAL_NS;
}

void recording_start_flush(Recording *recording) {
    flush_sources(recording);
    writer_start_flush(recording->writer);
}

bool recording_flush(Recording *recording, GError **error) {
    flush_sources(recording);
    return writer_flush(recording->writer, error);
}

ClientStatus recording_get_status(const Recording *recording) {
    ClientStatus status = recording->counters;
    status.is_open = true;
    status.is_paused = recording->pause_reasons;
    status.elapsed_ns = recording_get_elapsed_ns(recording);
    status.sample_interval_count++; /* the current sample interval, which no sample point has ended
                                       yet */
    status.written_bytes = writer_get_written_bytes(recording->writer);
    FOR_EACH_POINTER (const RecordedProcess, image, recording->images) {
        CALL_DATA_SOURCES(recording, add_status, image, &status);
    }
    return status;
}
