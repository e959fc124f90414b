/* Reads the state of a thread from /proc without stopping it. */
#pragma once

#include "tracer/control/process.h"

/* Reads the `clocks` of `thread`. Returns false if it has terminated. While it is on a CPU,
 * `clocks->running_ns` can lag by one scheduler tick. */
[[nodiscard]] bool activity_read_clocks(Thread *thread, ThreadClocks *clocks);

/* Updates `thread->activity`. Returns false, having read only the clocks, if the thread has
 * remained blocked since the last update. A thread that is blocked in a continuation is reported at
 * the program's original system call. */
bool activity_update(Thread *thread);

/* Returns the current state of `thread`, without its clocks. Does not change `thread->activity`, so
 * the next activity_update() still detects a change. */
Activity activity_read_current_state(Thread *thread);

/* Returns whether `thread` cannot be stopped: it is in an uninterruptible sleep or has terminated.
 */
bool activity_is_uninterruptible(Thread *thread);

/* Reads how long the blocked `thread` has been off the CPU, by the scheduler's clock. */
[[nodiscard]] bool activity_read_blocked_duration(const Thread *thread, uint64_t *blocked_ns);
