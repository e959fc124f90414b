/* Which events each kind of hooked call produces, at its entry and at its return.
 *
 * There are two backends: the stub, which runs in the target (dispatch.c), and the recorder, which
 * handles trap breakpoints (collector/hooks/traps.c). A backend defines the type `HookCall` and the
 * constant `BACKEND_PRESERVES_ARGUMENTS`, includes hook_semantics.h, and defines the backend_*
 * functions that it declares. They are bound at compile time so that the stub can inline them. */
#pragma once

#include "stub/abi.h"

#define HOOK_INLINE [[gnu::always_inline]] static inline

/* What the backend must do with a call after hook_handle_call_entry(). */
typedef enum {
    HOOK_ACTION_RUN,            /* run the original function */
    HOOK_ACTION_OBSERVE_RETURN, /* run it, and then call hook_handle_call_return() */
    HOOK_ACTION_SKIP,           /* return to the caller; the backend has set the result */
} HookAction;

/* Valid at the entry and, if BACKEND_PRESERVES_ARGUMENTS is true, at a mapping call's return. */
HOOK_INLINE const uint64_t *backend_get_arguments(HookCall call);
HOOK_INLINE bool backend_is_paused(HookCall call);

/* Prepares the calling thread to send events. If it returns false, the call is not traced. */
HOOK_INLINE bool backend_find_thread(HookCall call);
HOOK_INLINE void backend_send_event(HookCall call, EventCode event_code, uint64_t address,
                                    uint64_t size);
HOOK_INLINE void backend_send_event_with_stack(HookCall call, EventCode event_code,
                                               uint64_t address, uint64_t size);

/* Returns after the recorder has processed the notification `hook.detail`. */
HOOK_INLINE void backend_notify_recorder(HookCall call, Hook hook);

/* Returns false if `block_key` is 0, or is known not to be a recorded block. */
HOOK_INLINE bool backend_may_be_tracked(HookCall call, uint64_t block_key);

/* Returns whether to record a new block of `size` bytes. False if `block_key` is 0. */
HOOK_INLINE bool backend_sample_block(HookCall call, uint64_t block_key, uint64_t size);

/* Returns whether the call was made between backend_mark_allocator_entry() and
 * backend_mark_allocator_return(), that is, by another hooked allocator function. */
HOOK_INLINE bool backend_is_nested(HookCall call);
HOOK_INLINE void backend_mark_allocator_entry(HookCall call, bool may_unwind);
HOOK_INLINE void backend_mark_allocator_return(HookCall call);

/* backend_read_word() and backend_get_string_size() read the target's memory. The size of a string
 * includes its terminator. */
HOOK_INLINE uint64_t backend_read_word(HookCall call, uint64_t address);
HOOK_INLINE uint64_t backend_get_string_size(HookCall call, uint64_t address);

/* Returns CLOCK_MONOTONIC in nanoseconds, or 0 if the recorder has to supply the time. */
static uint64_t backend_get_time(HookCall call);

/* May try to acquire `lock_address` without blocking. Returns HOOK_ACTION_OBSERVE_RETURN if the
 * wait must be traced, and otherwise the action for the call. */
HOOK_INLINE HookAction backend_try_lock(HookCall call, Hook hook, uint64_t lock_address);
HOOK_INLINE bool backend_may_have_waiters(HookCall call, uint64_t lock_address);
HOOK_INLINE void backend_add_waiters(HookCall call, uint64_t lock_address, int count_delta);

HOOK_INLINE HookAction hook_handle_allocator_entry(HookCall call, const Hook hook,
                                                   PendingCall *pending_call) {
    uint64_t old_block = pending_call->block = hook_get_block(hook, backend_get_arguments(call));
    if (hook.kind == HOOK_REALLOCATE && !backend_may_be_tracked(call, old_block))
        pending_call->block = 0;
    /* A recorded block can be freed during a pause, so its reallocation is always traced. */
    bool frees_block = hook.kind == HOOK_REALLOCATE && pending_call->block;
    if (__builtin_expect((backend_is_paused(call) && !frees_block) || !backend_find_thread(call),
                         false) ||
        backend_is_nested(call))
        return HOOK_ACTION_RUN;
    pending_call->size = hook_get_size(hook, backend_get_arguments(call));
    if (frees_block)
        backend_send_event(call, STUB_REALLOCATING, old_block, 0);
    backend_mark_allocator_entry(call, hook.may_unwind);
    return HOOK_ACTION_OBSERVE_RETURN;
}

HOOK_INLINE void hook_handle_allocator_return(HookCall call, const Hook hook,
                                              const PendingCall *pending_call, uint64_t result) {
    uint64_t block = result, size = pending_call->size;
    backend_mark_allocator_return(call);
    if (__builtin_expect(hook.kind == HOOK_ALLOCATE_INTO, false))
        block = (int)result == 0 ? backend_read_word(call, pending_call->block) : 0;
    if (__builtin_expect(hook.kind == HOOK_DUPLICATE, false) && block)
        size = backend_get_string_size(call, block);
    uint64_t block_key = hook_get_block_key(hook, block);
    bool frees_block = hook.kind == HOOK_REALLOCATE && pending_call->block;
    if (__builtin_expect(backend_sample_block(call, block_key, size), true))
        backend_send_event_with_stack(call, frees_block ? STUB_REALLOCATED : STUB_ALLOCATE,
                                      block_key, size);
    else if (frees_block)
        backend_send_event(call, STUB_REALLOCATED, block_key, size);
}

/* A nested free needs no check: it repeats the outer free, or frees a block that was not recorded,
 * and the recorder ignores both. */
HOOK_INLINE void hook_handle_free_entry(HookCall call, Hook hook) {
    uint64_t block_key =
        hook_get_block_key(hook, hook_get_block(hook, backend_get_arguments(call)));
    if (backend_may_be_tracked(call, block_key) &&
        __builtin_expect(backend_find_thread(call), true))
        backend_send_event(call, STUB_FREE, block_key, 0);
}

/* The functions for mappings and locks are not inlined, to keep the allocator path's frame
 * small. */
[[gnu::noinline]] static HookAction hook_handle_mapping_entry(HookCall call,
                                                              PendingCall *pending_call) {
    const uint64_t *arguments = backend_get_arguments(call);
    HookKind kind = pending_call->hook.kind;
    if ((kind == HOOK_MAP && !hook_maps_anonymous_memory(arguments)) || !backend_find_thread(call))
        return HOOK_ACTION_RUN;
    /* Without the arguments at the return, an mremap() is assumed to succeed. */
    if (kind == HOOK_UNMAP || (kind == HOOK_REMAP && !BACKEND_PRESERVES_ARGUMENTS))
        backend_send_event(call, STUB_UNMAP, arguments[0], arguments[1]);
    pending_call->size = hook_get_size(pending_call->hook, arguments);
    return kind == HOOK_UNMAP ? HOOK_ACTION_RUN : HOOK_ACTION_OBSERVE_RETURN;
}

/* A mapping that an allocator makes is sent without a stack. */
[[gnu::noinline]] static void
hook_handle_mapping_return(HookCall call, const PendingCall *pending_call, uint64_t result) {
    EventCode event_code = pending_call->hook.kind == HOOK_REMAP ? STUB_REMAP : STUB_MAP;
    if (result == UINT64_MAX) /* MAP_FAILED */
        return;
    if (event_code == STUB_REMAP && BACKEND_PRESERVES_ARGUMENTS) {
        const uint64_t *arguments = backend_get_arguments(call);
        backend_send_event(call, STUB_UNMAP, arguments[0], arguments[1]);
    }
    if (backend_is_nested(call))
        backend_send_event(call, event_code, result, pending_call->size);
    else
        backend_send_event_with_stack(call, event_code, result, pending_call->size);
}

[[gnu::noinline]] static void hook_release_lock(HookCall call, uint64_t lock_address) {
    if (backend_may_have_waiters(call, lock_address) && backend_find_thread(call))
        backend_send_event_with_stack(call, STUB_RELEASE, lock_address, backend_get_time(call));
}

[[gnu::noinline]] static HookAction hook_handle_wait_entry(HookCall call,
                                                           PendingCall *pending_call) {
    Hook hook = pending_call->hook;
    uint64_t lock_address = pending_call->block = backend_get_arguments(call)[0];
    HookAction action =
        backend_is_paused(call) ? HOOK_ACTION_RUN : backend_try_lock(call, hook, lock_address);
    if (action != HOOK_ACTION_OBSERVE_RETURN)
        return action;
    if (hook.unlocks_mutex)
        hook_release_lock(call, backend_get_arguments(call)[1]);
    /* Read first, because backend_find_thread() blocks while a new thread is registered. */
    uint64_t start_time_ns = backend_get_time(call);
    if (!backend_find_thread(call))
        return HOOK_ACTION_RUN;
    backend_add_waiters(call, lock_address, 1);
    backend_send_event_with_stack(call, STUB_EVENT_CODE(STUB_WAIT, STACK_NONE, hook.detail),
                                  lock_address, start_time_ns);
    return HOOK_ACTION_OBSERVE_RETURN;
}

[[gnu::noinline]] static void hook_handle_wait_return(HookCall call,
                                                      const PendingCall *pending_call) {
    backend_add_waiters(call, pending_call->block, -1);
    backend_send_event(call, STUB_WAIT_END, pending_call->block, backend_get_time(call));
}

/* Sends the events for the entry of a function that has `hook`, and initializes `pending_call`. */
HOOK_INLINE HookAction hook_handle_call_entry(HookCall call, Hook hook, PendingCall *pending_call) {
    pending_call->hook = hook;
    switch (hook.kind) {
    case HOOK_ALLOCATE:
    case HOOK_ALLOCATE_INTO:
    case HOOK_DUPLICATE:
    case HOOK_REALLOCATE:
        return hook_handle_allocator_entry(call, hook, pending_call);
    case HOOK_FREE:
        hook_handle_free_entry(call, hook);
        break;
    case HOOK_MAP:
    case HOOK_UNMAP:
    case HOOK_REMAP:
        return hook_handle_mapping_entry(call, pending_call);
    case HOOK_WAIT:
        return hook_handle_wait_entry(call, pending_call);
    case HOOK_RELEASE:
        hook_release_lock(call, backend_get_arguments(call)[0]);
        break;
    case HOOK_PRCTL:
    case HOOK_SYSCALL:
        if (!hook_enables_sandbox(hook, backend_get_arguments(call)))
            break;
        [[fallthrough]];
    case HOOK_NOTIFY:
        backend_notify_recorder(call, hook);
        break;
    }
    return HOOK_ACTION_RUN;
}

/* Sends the events for the return of `pending_call`, which has returned `result`. */
HOOK_INLINE void hook_handle_call_return(HookCall call, const PendingCall *pending_call,
                                         uint64_t result) {
    switch (pending_call->hook.kind) {
    case HOOK_ALLOCATE:
    case HOOK_ALLOCATE_INTO:
    case HOOK_DUPLICATE:
    case HOOK_REALLOCATE:
        hook_handle_allocator_return(call, pending_call->hook, pending_call, result);
        break;
    case HOOK_MAP:
    case HOOK_REMAP:
        hook_handle_mapping_return(call, pending_call, result);
        break;
    case HOOK_WAIT:
        hook_handle_wait_return(call, pending_call);
        break;
    case HOOK_FREE:
    case HOOK_UNMAP:
    case HOOK_RELEASE:
    case HOOK_NOTIFY:
    case HOOK_PRCTL:
    case HOOK_SYSCALL:
        break; /* their returns are not observed */
    }
}
