/* Opens and closes the recording of a recorder. */
#pragma once

#include "collector/recorder/recorder.h"

/* Creates an experiment in the empty directory `experiment_path`, and sets `recorder->recording`.
 */
bool recorder_open_recording(Recorder *recorder, const char *experiment_path,
                             const CollectorSettings *settings, GError **error);

/* Closes and frees `recorder->recording`, also on failure. Runs iterations of the event loop, so it
 * must not be called from an event handler. */
bool recorder_close_recording(Recorder *recorder, GError **error);
