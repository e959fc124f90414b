/* Sends an event whose stack the stub cannot walk, for the recorder to unwind. */
#pragma once

#include "stub/context.h"

/* Sends the event `event_code` for `call` with a copy of the stack or, after a blocking request,
 * with the recorder's stack id. Precondition: the thread holds its guard. Releases the guard. */
[[gnu::visibility("hidden")]] void remote_unwind_send_event(const StubContext *context,
                                                            const StubCall *call,
                                                            EventCode event_code, uint64_t address,
                                                            uint64_t size);
