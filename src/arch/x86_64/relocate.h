/* Rewrites the instructions that a breakpoint overwrites, so that they can execute at another
 * address. */
#pragma once

#include <glib.h>

#include "base/address.h"
#include "base/error.h"

constexpr int JUMP_BYTES = 5;
constexpr int MAX_INSTRUCTION_BYTES = 15;
constexpr int MAX_RELOCATED_BYTES = 80;
constexpr int MAX_DISPLACED_BYTES = JUMP_BYTES - 1 + MAX_INSTRUCTION_BYTES;

typedef struct {
    /* Ends with a jump back to the original code, unless control cannot reach its end. */
    uint8_t code[MAX_RELOCATED_BYTES];
    uint8_t size;
    uint8_t original_size;     /* bytes of original code that were relocated */
    uint8_t instruction_count; /* the offset arrays have one more entry, for the end */
    uint8_t original_offsets[JUMP_BYTES + 1];
    uint8_t relocated_offsets[JUMP_BYTES + 1];
} Relocation;

/* Relocates the instructions that overlap the first `patch_size` bytes of `code`, which is at
 * address `source`, for execution at `destination`. Fails if one of them is invalid or cannot be
 * relocated. */
[[nodiscard]] bool relocate_instructions(const uint8_t *code, size_t code_size, size_t patch_size,
                                         Address source, Address destination,
                                         Relocation *relocation, GError **error);

/* Checks that a jump can overwrite the start of the function in `code`. Fails if the jump would
 * extend into the next function, or if a branch targets one of its bytes other than the first.
 * `function_size` is 0 if unknown. */
bool relocate_check_entry(const uint8_t *code, size_t code_size, size_t function_size,
                          GError **error);

/* Returns whether a 32-bit displacement at `source` can address `destination`. */
bool relocate_is_reachable(Address source, Address destination);

/* Encodes a jump from `source` to `destination`. Precondition: `destination` is reachable. */
void relocate_encode_jump(uint8_t bytes[JUMP_BYTES], Address source, Address destination);
