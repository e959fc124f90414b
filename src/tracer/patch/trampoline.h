/* Allocates and writes trampolines, where the instructions that a breakpoint overwrites execute
 * instead. A trampoline is never changed or freed, because a thread can be in it at any later
 * time. */
#pragma once

#include "arch/x86_64/trampoline_layout.h"
#include "tracer/control/process.h"

/* Completes `trampoline` from an existing match, or by writing a new one. The caller sets its
 * `entry`, `handler`, `tag`, `patch_size` and `original_code`. One with a handler may need a new
 * mapped area, and therefore a stopped thread. One without is written to code padding; if none is
 * reachable, the process is suspended temporarily to map an area. */
[[nodiscard]] bool trampoline_find_or_create(Process *process, Trampoline *trampoline,
                                             GError **error);

/* Registers the areas and trampolines that an earlier tracer created in `process`. */
void trampoline_recover_areas(Process *process);
