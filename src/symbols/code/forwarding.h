/* Recognizes a wrapper function that only forwards its argument, as most C++ operators new and
 * delete do. Implemented per architecture. */
#pragma once

#include "symbols/elf/module.h"

/* Returns whether the function at `function_address` passes its first argument to the function at
 * `callee_address` and returns its result, with no other effect, provided that both values are
 * nonzero. */
bool forwarding_is_wrapper(Module *module, uint64_t function_address, uint64_t callee_address);
