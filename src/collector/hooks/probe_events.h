/* Dispatches the events of a probe to the data sources. */
#pragma once

#include "collector/hooks/probe.h"
#include "collector/rings/drain.h"

/* Dispatches every event that was published in the rings before the call. */
void probe_drain_rings(Probe *probe);

/* Passes each sequence of `events` to the data source that handles its kind. `data` is the Probe,
 * and the `owner` of each event is a RecordedThread. */
void probe_dispatch_events(const Event *events, size_t event_count, void *data);

/* Returns the pc, sp and callee-saved registers of `caller`. The other registers are 0. */
Registers probe_get_caller_registers(const StubCaller *caller);
