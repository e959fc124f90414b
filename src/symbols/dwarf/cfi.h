/* A module's call frame information, reduced to unwind rules. */
#pragma once

#include "symbols/dwarf/unwind_rule.h"
#include "symbols/elf/module.h"

typedef struct Cfi Cfi;

/* `module` must not be freed before the result. */
Cfi *cfi_new(Module *module);
void cfi_free(Cfi *cfi);

/* Returns the rule for a frame that is about to execute the instruction at `address` or, if
 * `is_return_address`, that returns to it. If the module has no CFI for `address`, the rule is
 * inferred from the code and has `is_heuristic` set. */
UnwindRule cfi_get_rule(Cfi *cfi, uint64_t address, bool is_return_address);

/* The rule for code that maintains a frame pointer. */
#define CFI_FRAME_POINTER_RULE                        \
    ((UnwindRule){.kind = RULE_BP,                    \
                  .is_heuristic = true,               \
                  .offset = FRAME_POINTER_CFA_OFFSET, \
                  .bp_slot = FRAME_POINTER_BP_SLOT})

/* The layout of a frame according to .eh_frame, which the target's own unwinder uses. */
typedef struct {
    UnwindRule rule;
    unsigned slots[CALLEE_SAVED_COUNT]; /* in words below the caller's sp; 0 if unchanged */
} FrameLayout;

/* Sets `layout` for the frame at `return_address`. Fails unless .eh_frame gives it a RULE_SP or
 * RULE_BP rule, saves registers only in stack slots, and has no personality routine for it. */
bool cfi_get_frame_layout(Cfi *cfi, uint64_t return_address, FrameLayout *layout);

/* Returns the file's contents from `address` to the end of its segment, and sets `available_bytes`
 * to their size. Returns null if no segment contains `address`. */
const uint8_t *cfi_get_bytes_at(const Cfi *cfi, uint64_t address, size_t *available_bytes);
