#include "arch/x86_64/tracer/thunk.h"

#include <string.h>

#include "arch/x86_64/trampoline_layout.h"

/* The offset in a slot of the handler's return address, which follows a 6-byte call. */
constexpr int RETURN_OFFSET = offsetof(TrampolineSlot, thunk) + 6;

static_assert((int)offsetof(TrampolineSlot, tag) - RETURN_OFFSET == TRAMPOLINE_TAG_OFFSET);
static_assert((int)offsetof(TrampolineSlot, entry) - RETURN_OFFSET == TRAMPOLINE_ENTRY_OFFSET);
static_assert((int)offsetof(TrampolineSlot, relocated_code) - RETURN_OFFSET ==
              TRAMPOLINE_FUNCTION_OFFSET);

void thunk_encode_call(TrampolineSlot *slot, Address slot_address) {
    /* call *handler(%rip); jnz relocated_code; ret */
    static const uint8_t indirect_thunk[sizeof slot->thunk] = {0xff, 0x15, 0xf2, 0xff, 0xff,
                                                               0xff, 0x75, 0x01, 0xc3};
    memcpy(slot->thunk, indirect_thunk, sizeof indirect_thunk);
    Address return_address = slot_address + RETURN_OFFSET;
    if (slot->handler && relocate_is_reachable(return_address, slot->handler)) {
        /* nop; call handler. An indirect call is slow where branch speculation is restricted. */
        int32_t displacement = (int32_t)(slot->handler - return_address);
        memcpy(slot->thunk, (uint8_t[]){0x90, 0xe8}, 2);
        memcpy(slot->thunk + 2, &displacement, sizeof displacement);
    }
}
