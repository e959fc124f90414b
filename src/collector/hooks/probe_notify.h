/* Handles the calls that the recorder must process before the calling thread continues. */
#pragma once

#include "collector/hooks/probe.h"

/* Handles a HOOK_NOTIFY call. `caller` has the call's arguments, and the pc, sp and callee-saved
 * registers as they will be after the return. `probe` must not be null. */
void probe_handle_notification(Probe *probe, RecordedThread *recorded_thread, NotifyKind kind,
                               const Registers *caller);
