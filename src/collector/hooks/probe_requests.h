/* Serves the requests of threads that are blocked in the stub. */
#pragma once

#include "collector/hooks/probe.h"

/* Serves the pending requests and drains the rings, if the stub has incremented `wakeup_sequence`
 * since the last call. */
void probe_serve_requests(Probe *probe);

/* Returns the maximum time in ns that the recorder may sleep. Must be called before each sleep. */
uint64_t probe_get_poll_timeout(const Probe *probe);

/* Drains and frees the ring of `recorded_thread`, if it has one. */
void probe_remove_thread(Probe *probe, RecordedThread *recorded_thread);
