/* The recorder's event loop. None of these functions may be called from an event handler. */
#pragma once

#include "collector/recorder/recorder.h"
#include "collector/shared/job.h"

/* Runs one iteration: waits in ppoll, handles the tracer's events and polls the recording. Returns
 * whether the client's socket has a request or has been closed. */
bool event_loop_poll_request(Recorder *recorder);

/* Runs one iteration that ignores the client's requests. */
void event_loop_run_iteration(Recorder *recorder);

/* Runs iterations until `job` is done, and frees it. */
void event_loop_await_job(Recorder *recorder, Job *job);
