/* The private state of the leaks data source. */
#pragma once

#include "collector/leaks/leak_scan.h"

typedef struct {
    GQueue scans; /* the Scans whose results have not been written, oldest first */
} LeaksRecording;

typedef struct {
    bool was_scanned_at_exit;
    /* Maps the thread pointer of each exited thread to its last sp. Null without a probe. */
    GHashTable *exited_thread_sps;
} LeaksProcess;

typedef struct {
    Registers *exit_registers; /* at its call of exit(), or null */
} LeaksThread;

static inline LeaksRecording *leak_state_get_recording(const Recording *recording) {
    return data_source_get_recording_state(&leaks_data_source, recording);
}

static inline LeaksProcess *leak_state_get_process(const RecordedProcess *image) {
    return data_source_get_process_state(&leaks_data_source, image);
}

static inline LeaksThread *leak_state_get_thread(const RecordedThread *recorded_thread) {
    return data_source_get_thread_state(&leaks_data_source, recorded_thread);
}
