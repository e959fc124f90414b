/* The periodic work of a recording: polls, slices, sample points, flushes and limits. */
#pragma once

#include "collector/recording/recording.h"

constexpr uint64_t SLICE_INTERVAL_NS = 10 * MILLISECOND;

/* Sets the first deadlines, from `recording->start_ns`. */
void schedule_init(Recording *recording);

/* Returns the time in ns until schedule_poll_recording() is due. Must be called before each sleep.
 */
uint64_t schedule_get_poll_timeout(const Recording *recording);

/* Called in every iteration of the event loop. Sets `end_reason` if the recording must close. */
void schedule_poll_recording(Recording *recording);
