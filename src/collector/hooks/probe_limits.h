/* Shrinks the shared memory before the target lowers RLIMIT_AS or calls mlockall(). */
#pragma once

#include "collector/hooks/probe.h"

/* `kind` is NOTIFY_SETRLIMIT, NOTIFY_PRLIMIT or NOTIFY_MLOCKALL. For `caller`, see
 * probe_handle_notification().
 */
void probe_handle_limit_change(const RecordedThread *recorded_thread, NotifyKind kind,
                               const Registers *caller);
