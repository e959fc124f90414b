/* Indexes into an array of the callee-saved registers: rbx (CALLEE_SAVED_SCRATCH), rbp, then r12 to
 * r15. Has no library dependency, so the stub can include it. */
#pragma once

enum { CALLEE_SAVED_SCRATCH = 0, CALLEE_SAVED_FRAME_POINTER = 1, CALLEE_SAVED_COUNT = 6 };
