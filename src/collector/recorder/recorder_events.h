/* Handles the events of the tracer. */
#pragma once

#include "collector/recorder/recorder.h"

/* Handles all queued events. */
void recorder_handle_events(Recorder *recorder);

/* Rereads the load objects of `process`, and inserts hooks and breakpoints in the new ones. */
void recorder_update_load_objects(Recorder *recorder, Process *process);
