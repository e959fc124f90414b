/* Implements the hooks in the recorder, with trap breakpoints, for a process that has no stub. */
#pragma once

#include "tracer/patch/breakpoint.h"

/* Inserts the trap breakpoint that hooked functions return to. */
bool traps_insert_return_breakpoint(Process *process, GError **error);
void traps_remove_return_breakpoint(Process *process);

/* Must be called for every trap that `thread` hits. Ignores a `breakpoint` that is not part of a
 * hook. */
void traps_handle_hit(Thread *thread, const Breakpoint *breakpoint);
