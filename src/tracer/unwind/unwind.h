/* Unwinds a target's call stack from the tracer's process. */
#pragma once

#include "tracer/control/process.h"

/* UNWIND_MAX_FRAMES exceeds the stack depth of typical programs, and is twice the number of 1 KiB
 * frames in a default 8 MiB stack. */
constexpr int UNWIND_MAX_FRAMES = 16384;

typedef struct {
    Address pc;
    Address sp;
    Address pc_slot;     /* the address that `pc` was read from, or 0 */
    Address original_pc; /* equal to `pc`, unless that is in a trampoline */
    Address bp;
    UnwindRule rule;        /* recovers the caller; RULE_UNKNOWN if there is no rule */
    bool is_return_address; /* `pc` follows a call; otherwise the thread was stopped or interrupted
                               there */
    bool is_in_code;        /* if false, `pc` is not a code address, and the frame is the last */
    bool is_overhead;       /* perfdbg's own code */
} Frame;

typedef struct {
    Frame *frames; /* innermost first */
    size_t frame_count;
    size_t capacity;
    bool is_truncated; /* the callers of the last frame are unknown */
} Stack;

void stack_clear(Stack *stack);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stack, stack_clear)

/* Replaces the contents of `stack` with the call stack for `registers`. Precondition: the thread
 * does not run during the call. */
void unwind_stack_from_registers(Process *process, const Registers *registers, Stack *stack);

/* Like unwind_stack_from_registers(), starting at a function's caller: the pc is a return address,
 * and only the callee-saved registers are valid. If `stack_copy` is not null, the stack from sp
 * upwards is read from it, and the thread may have resumed. */
void unwind_stack_from_caller(Process *process, const Registers *registers, const void *stack_copy,
                              size_t copy_size, Stack *stack);

/* Unwinds a blocked thread from the position in `thread->activity`. /proc does not show the frame
 * pointer, so the result is false, with `stack` truncated, if a frame needs it and no earlier
 * unwind recorded that frame's size. */
bool unwind_blocked_thread(Thread *thread, Stack *stack);
