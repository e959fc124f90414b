/* Eight-byte unwind rules, and the step from a frame to its caller. The tracer and the stub both
 * include unwind_rule.h, so it has no library dependency. */
#pragma once

#include <stdint.h>

#include "arch/x86_64/symbols/stack_frame.h"

typedef enum {
    RULE_UNKNOWN,
    RULE_SP,          /* the caller's sp is sp + offset */
    RULE_BP,          /* the caller's sp is bp + offset */
    RULE_BP_INDIRECT, /* the caller's sp is stored at bp + offset, and its bp at bp */
    RULE_SIGNAL,      /* the kernel's signal frame is at sp */
    RULE_END,         /* the outermost frame */
    RULE_COMPLEX,     /* requires registers other than sp and bp */
} RuleKind;

constexpr int RULE_MAX_OFFSET = INT32_MAX;
constexpr int RULE_MAX_BP_SLOT = 15;
constexpr int RULE_MAX_TAG = (1 << 24) - 1;

/* The layout is shared with the stub in the target. */
typedef struct {
    unsigned kind : 3;
    unsigned is_heuristic : 1; /* not derived from call frame information */
    unsigned bp_slot : 4; /* bp is saved this many words below the caller's sp; 0 if unchanged */
    unsigned tag : 24;    /* defined by the code that stores the rule */
    int32_t offset;
} __attribute__((aligned(8))) UnwindRule;

/* The stack addresses at which a caller's registers are stored. */
typedef struct {
    uint64_t sp_address; /* 0 if sp is computed */
    uint64_t bp_address; /* 0 if bp is unchanged */
    uint64_t pc_address;
    uint64_t sp; /* if computed */
} CallerSlots;

static inline bool unwind_rule_uses_bp(UnwindRule rule) {
    return rule.kind == RULE_BP || rule.kind == RULE_BP_INDIRECT;
}

/* Precondition: `rule` is RULE_SP, RULE_BP, RULE_BP_INDIRECT or RULE_SIGNAL. If `pc_address` is 0
 * in the result, the return address is one word below the sp that is stored at `sp_address`. */
static inline CallerSlots unwind_rule_get_caller_slots(UnwindRule rule, uint64_t sp, uint64_t bp) {
    /* Hot path in the stub: one comparison selects both RULE_SP and RULE_BP. */
    if (__builtin_expect(rule.kind <= RULE_BP, 1)) {
        uint64_t caller_sp = (rule.kind == RULE_SP ? sp : bp) + (int64_t)rule.offset;
        return (CallerSlots){.sp = caller_sp,
                             .pc_address = caller_sp - FRAME_RETURN_ADDRESS_OFFSET,
                             .bp_address =
                                 rule.bp_slot ? caller_sp - sizeof(uint64_t) * rule.bp_slot : 0};
    }
    if (rule.kind == RULE_BP_INDIRECT)
        return (CallerSlots){.sp_address = bp + (int64_t)rule.offset, .bp_address = bp};
    return (CallerSlots){.sp_address = sp + SIGNAL_FRAME_SP,
                         .bp_address = sp + SIGNAL_FRAME_BP,
                         .pc_address = sp + SIGNAL_FRAME_PC};
}

typedef struct {
    uint64_t pc, sp, bp;
} FrameRegisters;

/* Reads the stack word at `address` into `word`. Returns false if it is unreadable. */
typedef bool StackReader(void *context, uint64_t address, uint64_t *word);

/* Replaces the registers in `frame` with the caller's, and sets `slots` to the addresses that they
 * were read from. Has the precondition of unwind_rule_get_caller_slots(). Returns false if a read
 * fails or a heuristic rule does not increase sp. */
static inline __attribute__((always_inline)) bool
unwind_rule_step_frame(UnwindRule rule, FrameRegisters *frame, CallerSlots *slots,
                       StackReader *read_word, void *context) {
    *slots = unwind_rule_get_caller_slots(rule, frame->sp, frame->bp);
    if (slots->sp_address && !read_word(context, slots->sp_address, &slots->sp))
        return false;
    if (!slots->pc_address)
        slots->pc_address = slots->sp - FRAME_RETURN_ADDRESS_OFFSET;
    /* A heuristic rule that does not increase sp is wrong, and could cause an infinite loop. */
    if (rule.is_heuristic && slots->sp <= frame->sp)
        return false;
    if (slots->bp_address && !read_word(context, slots->bp_address, &frame->bp))
        return false;
    frame->sp = slots->sp;
    return read_word(context, slots->pc_address, &frame->pc);
}
