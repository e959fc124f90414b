/* The stub's per-thread allocator state: the free filter, heap sampling and nested calls. */
#pragma once

#include "stub/context.h"

/* An upper bound on the stack that an allocator uses between its entry and a nested hooked call. */
constexpr int MAX_ALLOCATOR_STACK_BYTES = 1 << 20;

/* Returns a random number of bytes until the next sampled allocation. */
[[gnu::visibility("hidden")]] int64_t heap_draw_sample_interval(const StubContext *context);

INLINE _Atomic uint16_t *heap_get_tracked_count(const StubContext *context, uint64_t block_key) {
    return &context->shared_memory
                ->tracked_block_counts[stub_hash_key(block_key, STUB_FILTER_BITS)];
}

/* Returns false if `block_key` is 0, or if the free filter shows that it is not a recorded
 * block. */
INLINE bool heap_may_be_tracked(const StubContext *context, uint64_t block_key) {
    return block_key && (LIKELY(!LOAD_RELAXED(context->shared_memory->filters_frees)) ||
                         LOAD_RELAXED(*heap_get_tracked_count(context, block_key)));
}

/* Returns whether to record a new block of `size` bytes. Adds a sampled block to the free
 * filter. */
INLINE bool heap_sample_block(const StubContext *context, uint64_t block_key, uint64_t size) {
    StubThread *thread = context->thread;
    if (UNLIKELY(!block_key || context_is_paused(context)))
        return false;
    if (LIKELY(!context->shared_memory->sample_bytes))
        return true;
    if (UNLIKELY(!thread->bytes_until_sample))
        thread->bytes_until_sample = heap_draw_sample_interval(context);
    if (LIKELY((thread->bytes_until_sample -= (int64_t)(size ?: 1)) > 0))
        return false;
    thread->bytes_until_sample = 0;
    ++*heap_get_tracked_count(context, block_key);
    return true;
}

/* Returns false if the call whose StubCall.stack_top is `stack_top` cannot be inside another
 * allocator call. */
INLINE bool heap_may_be_nested(const StubContext *context, const uint64_t *stack_top) {
    return UNLIKELY(context->thread->allocator_sp - (uint64_t)stack_top <
                    MAX_ALLOCATOR_STACK_BYTES);
}

/* Marks the thread as executing the allocator function of `call`, until
 * heap_mark_allocator_return(). */
INLINE void heap_mark_allocator_entry(const StubContext *context, const StubCall *call,
                                      bool may_unwind) {
    context->thread->allocator_sp = (uint64_t)call->stack_top;
    context->thread->allocator_may_unwind = may_unwind;
}

INLINE void heap_mark_allocator_return(const StubContext *context) {
    context->thread->allocator_sp = 0;
}
