/* Finds the address range of a function, even if it has no symbol. */
#pragma once

#include "symbols/elf/module.h"

/* Sets [`start`, `end`) to the function that contains `address`. Uses the symbol table, or else
 * .eh_frame, which a stripped file retains. Returns false if no function contains `address`. */
bool function_bounds_find(Module *module, uint64_t address, uint64_t *start, uint64_t *end);
