/* Uses libunwind for the frames that no simple UnwindRule describes. */
#pragma once

#include "tracer/control/process.h"

/* Replaces `frame` with its caller, or returns false. `frame` is on the stack of a thread that has
 * `registers`, and `window` reads that stack. The frame's CFI can refer to any register, so
 * libunwind starts again from the innermost frame. */
bool unwind_complex_step_frame(const AddressSpace *space, const Registers *registers,
                               MemoryWindow *window, FrameRegisters *frame);
