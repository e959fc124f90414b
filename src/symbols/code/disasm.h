/* Disassembles a module's machine code. disasm_decode_range() and disasm_is_after_syscall() are
 * implemented per architecture. */
#pragma once

#include "symbols/elf/module.h"

typedef struct {
    uint64_t address;
    unsigned size;
    bool is_branch;  /* a jump or a call */
    uint64_t target; /* of a direct branch or a pc-relative data operand; otherwise 0 */
    char text[112];  /* AT&T syntax with a numeric target; "(bad)" for an undecodable byte */
} Instruction;

/* Appends to `instructions` each Instruction that starts in [`start`, `end`). */
void disasm_decode_range(Module *module, uint64_t start, uint64_t end, GArray *instructions);

/* Appends the Instructions of the function that contains `address`, including fragments that the
 * compiler split off. Appends nothing if the function's bounds are unknown. */
void disasm_decode_function(Module *module, uint64_t address, GArray *instructions);

/* Returns whether the instruction that ends at `address` is a system call. */
bool disasm_is_after_syscall(Module *module, uint64_t address);

/* Returns "name" or "name+0x1c" for `target`, or null if no symbol contains it. The caller frees
 * the result with g_free(). */
char *disasm_format_target(Module *module, uint64_t target);
