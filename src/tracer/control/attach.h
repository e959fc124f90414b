/* Attaches to processes with PTRACE_SEIZE. */
#pragma once

#include "tracer/control/tracer.h"

/* Seizes every thread of `pid` without stopping any. `tracer` owns the result. On failure, returns
 * null, and `error` gives the cause and the remedy. */
[[nodiscard]] Process *attach_process(Tracer *tracer, pid_t pid, GError **error);

/* Like attach_process() for a child that is about to call exec. Does not read its current load
 * objects. */
[[nodiscard]] Process *attach_process_before_exec(Tracer *tracer, pid_t pid, GError **error);

/* Attaches to all descendants of the traced processes. Appends an allocated string to
 * `error_messages` for each failure. */
void attach_descendants(Tracer *tracer, GPtrArray *error_messages);
