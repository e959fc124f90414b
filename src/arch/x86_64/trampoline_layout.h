/* The layout of a jump breakpoint's trampoline, as its handler uses it. Assembly files include this
 * header too.
 *
 * The thunk calls the handler with all registers as they were at the function's entry. If the
 * handler returns with the zero flag set, the thunk returns to the function's caller; otherwise the
 * function executes. */
#pragma once

/* Offsets from the handler's return address to the tag, to the function's relocated first
 * instructions, and to the word that contains the function's entry address. */
#define TRAMPOLINE_TAG_OFFSET (-22)
#define TRAMPOLINE_FUNCTION_OFFSET 3
#define TRAMPOLINE_ENTRY_OFFSET (-54)

/* Offsets of the caller's saved registers from the lowest address of a synthetic frame, which is
 * inserted between a function and its caller to intercept the return. */
#define SYNTHETIC_FRAME_BX_OFFSET 32
#define SYNTHETIC_FRAME_BP_OFFSET 40
#define SYNTHETIC_FRAME_SP_OFFSET 48
