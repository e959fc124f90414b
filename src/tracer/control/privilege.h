/* Preserves the privileges of a setuid, setgid or file-capability program, which the kernel does
 * not grant on a traced exec. */
#pragma once

#include "tracer/control/process.h"

/* Returns whether the process image that `thread` has just started lacks privileges that its file
 * grants. */
bool privilege_was_dropped(const Thread *thread);

/* Makes `thread` repeat its exec untraced. Precondition: it has executed no instruction of the new
 * program. On success, the process is detached and unregistered. */
bool privilege_repeat_exec_untraced(Thread *thread);
