/* Walks the calling thread's stack with the unwind rules that the recorder has published. Both
 * functions start at the hooked function's caller. Precondition: the thread holds its guard. */
#pragma once

#include "stub/context.h"

#pragma GCC visibility push(hidden)

/* Sends the event `event_code` with `address`, `size` and the stack of `call`, and releases the
 * guard. Falls back to remote_unwind_send_event() if the walk fails. */
void walk_send_event(const StubContext *context, const StubCall *call, EventCode event_code,
                     uint64_t address, uint64_t size);

/* Returns whether the stack has a frame with `sp` and `pc`. */
bool walk_find_frame(const StubContext *context, const StubCall *call, uint64_t sp, uint64_t pc);

#pragma GCC visibility pop
