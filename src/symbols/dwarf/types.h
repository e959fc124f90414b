/* Infers the type of an allocated block. The functions return null if the type cannot be
 * determined. A type name is qualified, normalized like a function name, and owned by the module
 * that defines it. */
#pragma once

#include "symbols/elf/module.h"

typedef struct {
    Module *module; /* null if the file is unavailable */
    uint64_t return_address;
} CallSite;

/* The number of stack frames that the inference examines; outer callers provide no information
 * about the block. */
constexpr int TYPES_MAX_DEPTH = 12;

/* Returns the type of a block of `size` bytes, or of its elements. `stack` has the `depth` frames
 * that allocated it, innermost first, starting at the allocator's caller. The type is the T of
 * std::allocator<T> or of a Rust container, or else the type as which the result is constructed or
 * stored. The analysis of each site is cached. */
const char *types_infer_allocated_type(const CallSite *stack, size_t depth, uint64_t size);

/* Returns the class of an object whose first word is `address`, if that points into a vtable. The
 * result is the dynamic type, so prefer it to types_infer_allocated_type(). */
const char *types_get_vtable_class(Module *module, uint64_t address);
