/* Starts and ends the recording of process images and threads. */
#pragma once

#include "collector/recording/recorded_process.h"

/* Starts to record `process` and its live threads, without installing hooks. `recording` owns the
 * result. The caller continues with probe_start() and the sources' `finish_process_start`. */
RecordedProcess *lifecycle_start_process(Recording *recording, Process *process);

/* Starts to record `process`, and installs its hooks. A failure to install them is recorded as a
 * note. Precondition: `process` has just forked or executed, and its only thread is stopped. */
void lifecycle_add_process(Recording *recording, Process *process);

/* Ends the remaining threads, and frees `image`. `status` is the exit code or the signal. */
void lifecycle_end_process(RecordedProcess *image, EndKind kind, int status);

void lifecycle_start_thread(RecordedProcess *image, Thread *thread);

/* Writes the remaining data of `recorded_thread` and its RECORD_THREAD_END, and frees it. */
void lifecycle_end_thread(RecordedThread *recorded_thread);
