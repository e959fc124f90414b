/* The layout of x86-64 stack frames. Has no library dependency, so the stub can include it. */
#pragma once

#include "arch/x86_64/callee_saved.h"

/* Byte offsets of the interrupted registers in the kernel's ucontext. */
enum { SIGNAL_FRAME_BP = 120, SIGNAL_FRAME_SP = 160, SIGNAL_FRAME_PC = 168 };

/* A call stores its return address FRAME_RETURN_ADDRESS_OFFSET bytes below the caller's sp. */
enum { FRAME_RETURN_ADDRESS_OFFSET = 8 };

/* After `push %rbp; mov %rsp, %rbp`, the caller's sp is bp + FRAME_POINTER_CFA_OFFSET, and the
 * caller's bp is saved FRAME_POINTER_BP_SLOT words below that. */
enum { FRAME_POINTER_CFA_OFFSET = 16, FRAME_POINTER_BP_SLOT = 2 };
