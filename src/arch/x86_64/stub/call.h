/* A hooked call as entry.S passes it to the stub's C code, and the calling convention. */
#pragma once

#include <stddef.h>

#include "arch/x86_64/stub/synthetic_frame.h"
#include "arch/x86_64/trampoline_layout.h"
#include "symbols/dwarf/unwind_rule.h"

/* The registers at a hooked function's entry. entry.S restores them from the StubCall. */
typedef struct {
    uint64_t arguments[6];
    uint64_t result; /* rax */
    uint64_t r10, r11;
    uint64_t callee_saved[CALLEE_SAVED_COUNT];
    uint64_t
        *stack_top; /* points at the trampoline's return address; the caller's is the next word */
} StubCall;

static_assert(sizeof(StubCall) == 128 &&
                  offsetof(SyntheticFrame, bx) == SYNTHETIC_FRAME_BX_OFFSET &&
                  offsetof(SyntheticFrame, bp) == SYNTHETIC_FRAME_BP_OFFSET &&
                  offsetof(SyntheticFrame, sp) == SYNTHETIC_FRAME_SP_OFFSET &&
                  sizeof(SyntheticFrame) + 8UL * SYNTHETIC_FRAME_MAX_SLOT <=
                      SYNTHETIC_FRAME_MIN_BYTES,
              "entry.S depends on the size of StubCall and the layout of SyntheticFrame");

/* The caller's registers as they will be after the hooked function returns. */
typedef struct {
    uint64_t pc, sp;
    uint64_t callee_saved[CALLEE_SAVED_COUNT];
} StubCaller;

/* The two registers in which a function can return a value. */
typedef struct {
    uint64_t rax, rdx;
} ResultRegisters;

typedef ResultRegisters ThreeArgumentFunction(uint64_t, uint64_t, uint64_t);
typedef ResultRegisters SixArgumentFunction(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                                            uint64_t);

/* The return handlers in entry.S, for a jump gadget and for a call gadget. */
[[gnu::visibility("hidden")]] extern const char stub_return_from_jump[], stub_return_from_call[];

/* Returns the hook of the call whose StubCall.stack_top is `stack_top`. */
[[gnu::always_inline]] static inline Hook call_get_hook(const uint64_t *stack_top) {
    return *(const Hook *)(*stack_top + TRAMPOLINE_TAG_OFFSET);
}

/* Returns the address of the hooked function's patched entry. */
[[gnu::always_inline]] static inline uint64_t call_get_entry_address(const StubCall *call) {
    return *(const uint64_t *)(call->stack_top[0] + TRAMPOLINE_ENTRY_OFFSET);
}

/* Returns the caller's pc, sp and bp as they will be after the hooked function returns. */
[[gnu::always_inline]] static inline FrameRegisters call_get_caller_frame(const StubCall *call) {
    return (FrameRegisters){call->stack_top[1], (uint64_t)&call->stack_top[2],
                            call->callee_saved[CALLEE_SAVED_FRAME_POINTER]};
}

/* Returns the words of the stack from the caller's return address upward. */
[[gnu::always_inline]] static inline const uint64_t *call_get_stack_words(const StubCall *call) {
    return &call->stack_top[1];
}

[[gnu::always_inline]] static inline void call_save_caller(const StubCall *call,
                                                           StubCaller *caller) {
    caller->pc = call_get_caller_frame(call).pc;
    caller->sp = call_get_caller_frame(call).sp;
    for (unsigned i = 0; i < CALLEE_SAVED_COUNT; i++)
        caller->callee_saved[i] = call->callee_saved[i];
}

/* Calls the original function of a hook that has `saves_minimal_registers`, and sets `result`. */
[[gnu::always_inline]] static inline void call_invoke_minimal_original(StubCall *call) {
    const uint64_t *arguments = call->arguments;
    ThreeArgumentFunction *original_function =
        (ThreeArgumentFunction *)(call->stack_top[0] + TRAMPOLINE_FUNCTION_OFFSET);
    call->result = original_function(arguments[0], arguments[1], arguments[2]).rax;
}

/* Calls the original function of any hook, and sets `result`. Returns the second result register,
 * for call_set_second_result(). */
[[gnu::always_inline]] static inline uint64_t call_invoke_original(StubCall *call) {
    const uint64_t *arguments = call->arguments;
    SixArgumentFunction *original_function =
        (SixArgumentFunction *)(call->stack_top[0] + TRAMPOLINE_FUNCTION_OFFSET);
    ResultRegisters result = original_function(arguments[0], arguments[1], arguments[2],
                                               arguments[3], arguments[4], arguments[5]);
    call->result = result.rax;
    return result.rdx;
}

/* Overwrites the third argument, which is passed in the same register. */
[[gnu::always_inline]] static inline void call_set_second_result(StubCall *call, uint64_t value) {
    call->arguments[2] = value;
}

/* Changes `call` so that the original function runs under a synthetic frame with `layout` and
 * returns to stub_handle_return(). Returns that frame. */
static inline SyntheticFrame *call_push_synthetic_frame(StubCall *call,
                                                        const SyntheticFrameLayout *layout) {
    uint64_t trampoline_pc = call->stack_top[0];
    SyntheticFrame *frame = synthetic_frame_build(
        layout, call->stack_top + 1, (uint64_t)(call->stack_top + 1), call->callee_saved);
    call->callee_saved[CALLEE_SAVED_SCRATCH] =
        (uint64_t)(layout->is_call_gadget ? stub_return_from_call : stub_return_from_jump);
    call->stack_top = (uint64_t *)frame - 2;
    call->stack_top[0] = trampoline_pc;
    return frame;
}

/* `return_state` holds the registers at stub_handle_return(). */
static inline const SyntheticFrame *call_get_synthetic_frame(const StubCall *return_state) {
    return (const SyntheticFrame *)(return_state->stack_top + 1);
}

/* Reconstructs the original call from `return_state`, with its result but without its arguments. */
[[gnu::always_inline]] static inline StubCall call_reconstruct_entry(const StubCall *return_state) {
    const SyntheticFrame *frame = call_get_synthetic_frame(return_state);
    const uint64_t *callee_saved = return_state->callee_saved;
    return (StubCall){.result = return_state->result,
                      .callee_saved = {frame->bx, frame->bp, callee_saved[2], callee_saved[3],
                                       callee_saved[4], callee_saved[5]},
                      .stack_top = (uint64_t *)frame->sp - 1};
}

/* Returns the stack pointer at the return gadget, for a call whose StubCall.stack_top was
 * `stack_top`. */
static inline uint64_t call_get_gadget_sp(uint64_t stack_top, const SyntheticFrameLayout *layout) {
    return stack_top + 16 - layout->size;
}
