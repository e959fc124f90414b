/* A synthetic stack frame through which the target's own unwinder can unwind.
 *
 * To observe a function's result, perfdbg must be the code that the function returns to. But an
 * exception or a thread cancellation cannot unwind a frame for which the target has no call frame
 * information (CFI). So the function returns to a return gadget, a `call *%rbx` or `jmp *%rbx` in
 * the target's own code, under a frame that is laid out as the gadget's CFI describes. On a normal
 * return, rbx transfers control to perfdbg. An unwinder restores rbx from the frame and continues
 * with the original caller. No code is patched for a synthetic frame, so the frame stays valid
 * after a detach. */
#pragma once

#include "arch/x86_64/callee_saved.h"
#include "stub/hook.h"

constexpr int SYNTHETIC_FRAME_MIN_BYTES = 144;
constexpr int SYNTHETIC_FRAME_MAX_BYTES = 400;
constexpr int SYNTHETIC_FRAME_MAX_SLOT = 7;
constexpr int SYNTHETIC_FRAME_ARGUMENT_COUNT = 4;

/* The frame that the CFI describes at a return gadget. */
typedef struct {
    uint64_t gadget_address;
    uint32_t size; /* in bytes, including the caller's return address */
    /* The offset of each callee-saved register, in words from the top; 0 if it is not stored. */
    uint8_t slots[CALLEE_SAVED_COUNT];
    bool uses_bp;
    bool is_call_gadget; /* false for a jump */
} SyntheticFrameLayout;

/* The lowest addresses of the frame. The code that the gadget transfers to, in entry.S and in the
 * tracer's injected code, restores the caller's `bx`, `bp` and `sp`. */
typedef struct {
    uint64_t stack_arguments[SYNTHETIC_FRAME_ARGUMENT_COUNT];
    uint64_t bx, bp, sp;
    PendingCall call;
    uint64_t generation;
} SyntheticFrame;

/* Builds a frame with `layout` below `stack_top`, which points at the caller's return address and
 * has the address `sp` in the target. Stores the new rbp in `callee_saved`. The function must then
 * be entered with its stack pointer one word below the result, and with rbx set to the return
 * handler. */
static inline SyntheticFrame *synthetic_frame_build(const SyntheticFrameLayout *layout,
                                                    uint64_t *stack_top, uint64_t sp,
                                                    uint64_t callee_saved[CALLEE_SAVED_COUNT]) {
    SyntheticFrame *frame = (SyntheticFrame *)(stack_top + 1 - layout->size / 8);
    for (unsigned i = 0; i < SYNTHETIC_FRAME_ARGUMENT_COUNT; i++)
        frame->stack_arguments[i] = stack_top[1 + i];
    frame->bx = callee_saved[CALLEE_SAVED_SCRATCH];
    frame->bp = callee_saved[CALLEE_SAVED_FRAME_POINTER];
    frame->sp = sp;
    ((uint64_t *)frame)[-1] = layout->gadget_address;
    for (unsigned i = 0; i < CALLEE_SAVED_COUNT; i++)
        if (layout->slots[i])
            stack_top[1 - layout->slots[i]] = callee_saved[i];
    if (layout->uses_bp)
        callee_saved[CALLEE_SAVED_FRAME_POINTER] = sp - 8;
    return frame;
}
