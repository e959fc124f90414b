/* Infers unwind rules from the instructions of code that has no call frame information, such as
 * musl. Implemented per architecture. */
#pragma once

#include "symbols/dwarf/unwind_rule.h"
#include "symbols/elf/module.h"

/* Returns whether a call instruction ends at `address`. */
bool epilogue_is_after_call(Module *module, uint64_t address);

/* Simulates the code from `address` to a return instruction, and derives the rule from its changes
 * to sp. Returns RULE_UNKNOWN if no return is reached. */
UnwindRule epilogue_infer_rule(Module *module, uint64_t address);
