/* A blocking request takes about 100 µs, and a program such as a compiler reaches thousands of call
 * sites that have no rule yet. So if the stack fits in the ring, the thread sends a copy and does
 * not block. */
#include "stub/remote_unwind.h"

#include "stub/ring.h"

/* Returns the number of bytes to copy from `sp`, or 0 if a blocking request is needed. */
static uint64_t get_copy_size(const StubThread *thread, uint64_t sp) {
    uint64_t size = thread->stack_high - sp;
    StubSpan ring = LOAD_RELAXED(thread->ring);
    bool fits_in_ring = size <= ring.extent / 4 && size <= STUB_MAX_STACK_COPY_BYTES;
    return fits_in_ring && sp >= thread->stack_low && sp % 8 == 0 && !thread->has_frame_overflow
               ? size
               : 0;
}

INLINE void send_event(const StubContext *context, const StubCall *call, EventCode event_code,
                       uint64_t address, uint64_t size) {
    StubEventHeader header = {.code = event_code};
    uint64_t sp = call_get_caller_frame(call).sp, copy_size = get_copy_size(context->thread, sp);
    if (!copy_size && !ring_send_request(context, STUB_REQUEST_UNWIND, call))
        return;
    header.stack_kind = copy_size ? STACK_COPIED : STACK_SUPPLIED;
    header.payload_words = copy_size ? (uint16_t)((sizeof(StubCaller) + copy_size) / 4) : 0;
    header.stack_reference = copy_size ? 0 : context->thread->response;
    uint32_t event_bytes = stub_event_get_size(STUB_FIRST_SIZED_KIND, header.payload_words);
    StubEvent *event = ring_reserve_event(context, event_bytes);
    if (!event)
        return;
    *event = (StubEvent){header, 0, address, size};
    if (copy_size) {
        StubCaller *caller = (StubCaller *)(event + 1);
        call_save_caller(call, caller);
        intrinsic_copy_memory(caller + 1, (const void *)sp, copy_size);
    }
    ring_publish_event(context, event, event_bytes);
    if (header.stack_kind == STACK_COPIED)
        ring_wake_recorder(context->shared_memory);
}

void remote_unwind_send_event(const StubContext *context, const StubCall *call,
                              EventCode event_code, uint64_t address, uint64_t size) {
    send_event(context, call, event_code, address, size);
    context_release_guard(context);
}
