/* A thread's event ring, and its blocking requests to the recorder. A function that blocks returns
 * false or null if the recording ends or the recorder terminates. */
#pragma once

#include "stub/context.h"

#pragma GCC visibility push(hidden)

/* Returns the calling thread's entry, after the recorder has created it if necessary. Returns null,
 * and counts a lost event, if the thread table is full. */
StubThread *ring_register_thread(const StubContext *context);

/* Blocks until the recorder has handled `request`. If `call` is not null, the request includes the
 * caller's registers and the first three arguments. */
bool ring_send_request(const StubContext *context, StubRequest request, const StubCall *call);

/* Blocks until the ring has `size` contiguous free bytes at its head. */
bool ring_wait_for_space(const StubContext *context, uint32_t size);

/* Increments `wakeup_sequence`, and calls FUTEX_WAKE if the recorder is blocked and seccomp allows
 * it. */
void ring_wake_recorder(StubSharedMemory *shared_memory);

/* Sends the event `event_code` with `address` and `size`, and without a stack. Acquires and
 * releases the guard. */
void ring_send_event(const StubContext *context, const StubCall *call, EventCode event_code,
                     uint64_t address, uint64_t size);

#pragma GCC visibility pop

/* Sets `context->thread` without blocking. Fails if the thread is not registered, or is not the
 * first in its hash bucket. */
INLINE bool ring_try_find_thread(StubContext *context) {
    if (UNLIKELY(!stub_state.can_read_thread_pointer))
        return false;
    StubSharedMemory *shared_memory = context->shared_memory;
    uint64_t key = intrinsic_read_thread_pointer() + 1;
    /* The first thread is often the only one, and testing it first avoids two dependent loads. */
    context->thread = &shared_memory->threads[1];
    if (LIKELY(context->thread->key == key))
        return true;
    uint32_t index = LOAD_RELAXED(shared_memory->buckets[stub_get_bucket_index(key)]);
    context->thread = &shared_memory->threads[index % STUB_MAX_THREADS];
    return LIKELY(context->thread->key == key);
}

/* Sets `context->thread`, and blocks to register the thread if necessary. */
INLINE bool ring_find_thread(StubContext *context) {
    return ring_try_find_thread(context) || (context->thread = ring_register_thread(context));
}

INLINE bool ring_has_space(const StubThread *thread, uint32_t size) {
    return LIKELY(LOAD_RELAXED(thread->head) + size <= thread->head_limit);
}

/* Returns the storage of the next event. Precondition: the ring has space for it. */
INLINE StubEvent *ring_get_next_event(const StubContext *context) {
    StubThread *thread = context->thread;
    StubSpan ring = LOAD_RELAXED(thread->ring);
    StubEvent *event =
        context_resolve_offset(context, ring.offset + (LOAD_RELAXED(thread->head) & ring.extent));
    /* The following cache lines were last read by the recorder's CPU. */
    intrinsic_prefetch_cache_line(event);
    return event;
}

/* Returns the storage of the next event, which has `size` bytes. Blocks while the ring is full. */
INLINE StubEvent *ring_reserve_event(const StubContext *context, uint32_t size) {
    bool has_space = ring_has_space(context->thread, size) || ring_wait_for_space(context, size);
    return has_space ? ring_get_next_event(context) : nullptr;
}

/* Sets the timestamp of `event`, which has `size` bytes, and makes it visible to the recorder. */
INLINE void ring_publish_event(const StubContext *context, StubEvent *event, uint32_t size) {
    StubSharedMemory *shared_memory = context->shared_memory;
    event->timestamp =
        stub_get_timestamp(shared_memory, LOAD_RELAXED(shared_memory->timestamp_source));
    atomic_store_explicit(&context->thread->head, LOAD_RELAXED(context->thread->head) + size,
                          memory_order_release);
}
