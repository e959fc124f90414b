/* Recognizes the stop of a thread at a trap breakpoint, and resumes the thread past it. */
#pragma once

#include "tracer/control/process.h"

/* Returns whether `pc` directly follows an address at which perfdbg has ever inserted a trap. */
bool trap_precedes_pc(const Thread *thread, Address pc);

/* Precondition: `thread` is stopped with the SIGTRAP of a breakpoint instruction. If the
 * instruction is perfdbg's, rewinds the pc to it and returns true. */
[[nodiscard]] bool trap_rewind_thread(Thread *thread);

/* Returns whether the stopped `thread` has executed one of perfdbg's traps, and its SIGTRAP is
 * still pending. */
bool trap_is_signal_pending(const Thread *thread);

/* If `thread` is stopped at a trap that is still inserted, sets its pc to the trampoline. */
void trap_step_over_breakpoint(Thread *thread);
