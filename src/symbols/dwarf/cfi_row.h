/* Interprets one row of a call frame information table. Implemented per architecture. */
#pragma once

#include "symbols/dwarf/unwind_rule.h"
#include "symbols/elf/module.h"

/* Returns the rule for `row` at `address`; RULE_COMPLEX if no UnwindRule can express `row`. */
UnwindRule cfi_row_convert_to_rule(Dwarf_Frame *row, uint64_t address);

/* Sets `slots` to the distance of each callee-saved register below the caller's sp, in words, or to
 * 0 for one that is unchanged. Fails if `row` saves one of them anywhere else. */
bool cfi_row_get_saved_slots(Dwarf_Frame *row, unsigned slots[static CALLEE_SAVED_COUNT]);

/* Returns whether `address` is in the signal return trampoline, for which RULE_SIGNAL overrides any
 * row. */
bool cfi_row_is_signal_trampoline(Module *module, uint64_t address);
