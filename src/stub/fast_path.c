/* Handles frequent calls that need little or no work, before all registers are saved. The fast path
 * never blocks and calls no function; a hooked call that requires blocking or a function call falls
 * back to dispatch.c. */
#include "stub/dispatch.h"
#include "stub/heap.h"
#include "stub/ring.h"

/* A request above MAX_FAST_PATH_BYTES may fail, and operator new then runs its new-handler and
 * throws. */
constexpr uint64_t MAX_FAST_PATH_BYTES = UINT64_C(1) << 30;

INLINE bool try_send_free(StubContext *context, uint64_t block, const uint64_t *stack_top) {
    const uint32_t event_bytes = stub_event_get_size(STUB_FREE, 0);
    if (!heap_may_be_tracked(context, block))
        return true;
    if (UNLIKELY(!ring_try_find_thread(context) || context->thread->guard_sp))
        return false;
    context->thread->guard_sp = (uint64_t)stack_top;
    atomic_signal_fence(memory_order_seq_cst);
    bool has_space = ring_has_space(context->thread, event_bytes);
    if (has_space) {
        StubEvent *event = ring_get_next_event(context);
        event->header = (StubEventHeader){.code = STUB_FREE};
        event->address = block;
        ring_publish_event(context, event, event_bytes);
    }
    context_release_guard(context);
    return has_space;
}

/* Returns true, and subtracts `size` from `bytes_until_sample`, if the call is not sampled. */
INLINE bool try_skip_allocation(StubContext *context, uint64_t size, const uint64_t *stack_top) {
    if (context_is_paused(context))
        return true;
    if (!context->shared_memory->sample_bytes || !ring_try_find_thread(context))
        return false;
    StubThread *thread = context->thread;
    if (size - 1 >= MAX_FAST_PATH_BYTES || thread->bytes_until_sample <= (int64_t)size ||
        heap_may_be_nested(context, stack_top))
        return false;
    thread->bytes_until_sample -= (int64_t)size;
    return true;
}

bool stub_try_fast_path(uint64_t argument1, uint64_t argument2, const uint64_t *stack_top) {
    Hook hook = call_get_hook(stack_top);
    StubContext context;
    if (UNLIKELY(!context_init(&context)))
        return true;
    if (LIKELY(hook.kind == HOOK_FREE))
        return try_send_free(&context, argument1, stack_top);
    if (hook.kind == HOOK_REALLOCATE)
        return !argument1 || (!heap_may_be_tracked(&context, argument1) &&
                              try_skip_allocation(&context, argument2, stack_top));
    if (hook.forwards_to_malloc)
        return argument1 - 1 < MAX_FAST_PATH_BYTES;
    if (hook.kind == HOOK_ALLOCATE)
        return (argument1 | (hook.count_argument ? argument2 : 0)) < MAX_FAST_PATH_BYTES &&
               try_skip_allocation(
                   &context, hook.count_argument ? argument1 * argument2 : argument1, stack_top);
    /* HOOK_RELEASE is the only other kind that has a fast path. */
    return !LOAD_RELAXED(*context_get_waiter_count(&context, argument1));
}
