/* The calling thread's view of the shared memory, and its reentrancy guard. All stub code must use
 * small stack frames, because a thread may have only 1 KiB of stack left. */
#pragma once

#include "stub/abi.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define INLINE static inline __attribute__((always_inline))
#define LOAD_RELAXED(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)

/* Hidden, so that the compiler addresses it directly and the stub needs no relocation. */
[[gnu::visibility("hidden")]] extern StubState stub_state;

/* The calling thread within one recording. */
typedef struct {
    StubSharedMemory *shared_memory;
    StubThread *thread; /* set by ring_find_thread() */
    uint32_t generation;
} StubContext;

/* Sets `shared` and `generation`. Returns false if the stub is disabled. */
INLINE bool context_init(StubContext *context) {
    context->generation = atomic_load_explicit(&stub_state.generation, memory_order_acquire);
    context->shared_memory = stub_state.shared_memory;
    return context->generation;
}

/* Returns false if the recording has ended since context_init(). Another may have started. */
INLINE bool context_is_current(const StubContext *context) {
    return LIKELY(LOAD_RELAXED(stub_state.generation) == context->generation);
}

INLINE bool context_is_paused(const StubContext *context) {
    return LOAD_RELAXED(context->shared_memory->is_paused);
}

/* Converts an offset in the shared memory to a pointer. */
INLINE void *context_resolve_offset(const StubContext *context, uint64_t offset) {
    return (char *)context->shared_memory + offset;
}

/* Acquires the guard that a thread holds while it writes an event. Fails if the recording has
 * ended, and in a signal handler that has interrupted the stub, which counts as a lost event. If a
 * handler exited the stub by longjmp(), the stack pointer is above `guard_sp`, and the stale guard
 * is replaced. */
INLINE bool context_acquire_guard(const StubContext *context, const StubCall *call) {
    StubThread *thread = context->thread;
    uint64_t sp = (uint64_t)call->stack_top;
    if (!context_is_current(context))
        return false;
    if (UNLIKELY(thread->guard_sp) &&
        !(sp >= thread->guard_sp && thread->guard_sp >= thread->stack_low &&
          sp < thread->stack_high)) {
        context->shared_memory->lost_event_count++;
        return false;
    }
    thread->guard_sp = sp;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

INLINE void context_release_guard(const StubContext *context) {
    atomic_signal_fence(memory_order_seq_cst);
    context->thread->guard_sp = 0;
}

/* Returns the number of traced waiters for `lock_address` and for the locks that have the same
 * hash. */
INLINE _Atomic uint32_t *context_get_waiter_count(const StubContext *context,
                                                  uint64_t lock_address) {
    uint64_t index = stub_hash_key(lock_address, __builtin_ctz(STUB_WAITER_COUNTER_COUNT));
    return &context->shared_memory->waiter_counts[index];
}
