/* Sample points, pauses and flushes of a recording. */
#pragma once

#include "collector/recording/recording.h"

constexpr uint64_t FLUSH_INTERVAL_NS = SECOND;

void recording_add_sample_point(Recording *recording, PointKind kind, const char *label);

/* Sets or clears `reason`. Adds a sample point if that pauses or resumes the recording. */
void recording_set_pause(Recording *recording, PauseReason reason, bool is_set);

/* Queues all buffered data for the writer thread, without waiting for the write. */
void recording_start_flush(Recording *recording);

/* Like recording_start_flush(), but returns once the experiment on disk is up to date. */
bool recording_flush(Recording *recording, GError **error);

ClientStatus recording_get_status(const Recording *recording);
