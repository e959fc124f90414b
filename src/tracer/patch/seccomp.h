/* Tests whether a target's seccomp filters allow the system calls that perfdbg makes in it. */
#pragma once

#include "tracer/control/process.h"

/* Makes the system calls of injections and of the stub in a temporary child process that has the
 * same filters. Also fails if the filters cannot be read. Precondition: a thread of `process` is
 * stopped. */
[[nodiscard]] bool seccomp_check_filters(const Process *process, GError **error);
