/* Records traced lock waits, and attributes their time to the holders of the lock. */
#pragma once

#include "collector/rings/drain.h"
#include "collector/shared/lock_table.h"

/* Calibrates `settings.sync_threshold_ns` if it is negative, and records it. */
void sync_calibrate_threshold(Recording *recording);

/* Handles a STUB_WAIT, STUB_WAIT_END or STUB_RELEASE event. */
void sync_handle_event(const Event *event);

/* Ends the thread's wait, if any, at `end_ns`, a value of time_get_monotonic_ns(). */
void sync_end_wait(RecordedThread *recorded_thread, uint64_t end_ns);
