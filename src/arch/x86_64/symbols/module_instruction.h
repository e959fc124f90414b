/* Decodes a module's x86-64 instructions with Zydis. */
#pragma once

#include <Zydis/Zydis.h>

#include "symbols/elf/module.h"

typedef struct {
    uint64_t address;
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} ModuleInstruction;

/* Returns false if `module` has no valid instruction at `address`. */
bool module_instruction_decode(Module *module, uint64_t address, ModuleInstruction *instruction);

/* Returns the target of a relative branch or the address of a rip-relative operand; 0 if
 * `instruction` has neither. */
uint64_t module_instruction_get_target(const ModuleInstruction *instruction);
