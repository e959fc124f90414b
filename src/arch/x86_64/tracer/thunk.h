/* The machine code at the start of a trampoline that calls its handler, and the slot that stores a
 * trampoline in a mapped area. A later tracer parses slots, so a change to their layout needs a new
 * AREA_NAME in tracer/patch/trampoline.c. */
#pragma once

#include "arch/x86_64/relocate.h"

typedef struct {
    Address entry; /* 0 in an unused slot */
    uint8_t patch_size;
    uint8_t original_code[23];
    uint64_t tag;
    Address handler;
    uint8_t thunk[9];
    uint8_t relocated_code[MAX_RELOCATED_BYTES + 7];
} TrampolineSlot;

/* Writes `slot->thunk` for `slot->handler`, which can be 0. `slot_address` is in the target. */
void thunk_encode_call(TrampolineSlot *slot, Address slot_address);
