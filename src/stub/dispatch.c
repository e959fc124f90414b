/* Handles hooked calls in the target: the stub's backend for hook_semantics.h. */
#include "stub/dispatch.h"

#include "stub/heap.h"
#include "stub/stack_cache.h"
#include "stub/walk.h"

typedef struct {
    StubContext *context;
    StubCall *registers;
} HookCall;

constexpr bool BACKEND_PRESERVES_ARGUMENTS = true;

#include "stub/hook_semantics.h"

static const uint64_t *backend_get_arguments(HookCall call) {
    return call.registers->arguments;
}

static bool backend_is_paused(HookCall call) {
    return context_is_paused(call.context);
}

static bool backend_find_thread(HookCall call) {
    return ring_find_thread(call.context);
}

static void backend_send_event(HookCall call, EventCode event_code, uint64_t address,
                               uint64_t size) {
    ring_send_event(call.context, call.registers, event_code, address, size);
}

static void backend_send_event_with_stack(HookCall call, EventCode event_code, uint64_t address,
                                          uint64_t size) {
    stack_cache_send_event(call.context, call.registers, event_code, address, size);
}

[[gnu::noinline]] static void send_notification(StubContext *context, const StubCall *call,
                                                Hook hook) {
    if (!ring_find_thread(context) || !context_acquire_guard(context, call))
        return;
    context->thread->hook = hook;
    ring_send_request(context, STUB_REQUEST_NOTIFY, call);
    context_release_guard(context);
}

static void backend_notify_recorder(HookCall call, Hook hook) {
    send_notification(call.context, call.registers, hook);
}

static bool backend_may_be_tracked(HookCall call, uint64_t block_key) {
    return heap_may_be_tracked(call.context, block_key);
}

static bool backend_sample_block(HookCall call, uint64_t block_key, uint64_t size) {
    return heap_sample_block(call.context, block_key, size);
}

/* An exception leaves `allocator_sp` set. So if the outer allocator can throw, the stack is walked
 * to verify that its synthetic frame still exists. */
static bool backend_is_nested(HookCall call) {
    const StubThread *thread = call.context->thread;
    if (!heap_may_be_nested(call.context, call.registers->stack_top))
        return false;
    if (!thread->allocator_may_unwind)
        return thread->allocator_sp != (uint64_t)call.registers->stack_top;
    if (!context_acquire_guard(call.context, call.registers))
        return true;
    const SyntheticFrameLayout *layout = &stub_state.synthetic_frame_layout;
    bool is_nested =
        walk_find_frame(call.context, call.registers,
                        call_get_gadget_sp(thread->allocator_sp, layout), layout->gadget_address);
    context_release_guard(call.context);
    return is_nested;
}

static void backend_mark_allocator_entry(HookCall call, bool may_unwind) {
    heap_mark_allocator_entry(call.context, call.registers, may_unwind);
}

static void backend_mark_allocator_return(HookCall call) {
    heap_mark_allocator_return(call.context);
}

static uint64_t backend_read_word(HookCall, uint64_t address) {
    return *(const uint64_t *)address;
}

static uint64_t backend_get_string_size(HookCall, uint64_t address) {
    uint64_t size = 0;
    /* volatile prevents the compiler from replacing the loop with a call of strlen(). */
    while (((const volatile char *)address)[size++])
        continue;
    return size;
}

static uint64_t backend_get_time(HookCall call) {
    constexpr int MONOTONIC_CLOCK_ID = 1;
    int64_t timespec[2] = {};
    /* In a sandbox even the vDSO is unsafe, since reading the cycle counter may raise SIGSEGV. */
    if (call.context->shared_memory->syscalls_forbidden)
        return 0;
    if (stub_state.clock_gettime)
        stub_state.clock_gettime(MONOTONIC_CLOCK_ID, timespec);
    else
        intrinsic_invoke_syscall(STUB_SYSCALL_CLOCK_GETTIME, MONOTONIC_CLOCK_ID, (uint64_t)timespec,
                                 0, 0);
    return (uint64_t)(timespec[0] * 1000000000 + timespec[1]);
}

static HookAction backend_try_lock(HookCall call, Hook hook, uint64_t lock_address) {
    constexpr int ERRNO_BUSY = 16;
    if (!hook.try_offset || call.context->shared_memory->traces_every_wait)
        return HOOK_ACTION_OBSERVE_RETURN;
    uint64_t try_lock_address = call_get_entry_address(call.registers) + (int64_t)hook.try_offset;
    int result = ((int (*)(uint64_t))try_lock_address)(lock_address);
    if (result == ERRNO_BUSY)
        return context_is_current(call.context) ? HOOK_ACTION_OBSERVE_RETURN : HOOK_ACTION_RUN;
    call.registers->result = (uint32_t)result;
    return HOOK_ACTION_SKIP;
}

static bool backend_may_have_waiters(HookCall call, uint64_t lock_address) {
    return LOAD_RELAXED(*context_get_waiter_count(call.context, lock_address));
}

static void backend_add_waiters(HookCall call, uint64_t lock_address, int count_delta) {
    *context_get_waiter_count(call.context, lock_address) += count_delta;
}

INLINE HookAction handle_call_entry(StubContext *context, StubCall *call,
                                    PendingCall *pending_call) {
    if (UNLIKELY(!context_init(context)))
        return HOOK_ACTION_RUN;
    return hook_handle_call_entry((HookCall){context, call}, call_get_hook(call->stack_top),
                                  pending_call);
}

[[gnu::noinline]] bool stub_handle_call(StubCall *call) {
    StubContext context;
    PendingCall pending_call;
    HookAction action = handle_call_entry(&context, call, &pending_call);
    if (action != HOOK_ACTION_OBSERVE_RETURN)
        return action == HOOK_ACTION_RUN;
    uint64_t second_result = call_invoke_original(call);
    if (context_is_current(&context))
        hook_handle_call_return((HookCall){&context, call}, &pending_call, call->result);
    call_set_second_result(call, second_result);
    return false;
}

/* stub_handle_call() specialized for realloc(). The constant hook halves the instruction count. */
[[gnu::noinline]] static bool handle_realloc(StubCall *call) {
    const Hook hook = {{HOOK_REALLOCATE, .size_argument = 2, .block_argument = 1}};
    StubContext context;
    PendingCall pending_call;
    if (UNLIKELY(!context_init(&context)) ||
        hook_handle_allocator_entry((HookCall){&context, call}, hook, &pending_call) ==
            HOOK_ACTION_RUN)
        return true;
    call_invoke_minimal_original(call);
    if (context_is_current(&context))
        hook_handle_allocator_return((HookCall){&context, call}, hook, &pending_call, call->result);
    return false;
}

/* stub_handle_call() specialized for the most frequent case: a malloc() that is not nested, from a
 * registered thread, with heap sampling off. */
INLINE bool handle_malloc(StubCall *call) {
    StubContext context;
    if (UNLIKELY(!context_init(&context) || context_is_paused(&context)))
        return true;
    if (UNLIKELY(context.shared_memory->sample_bytes || !ring_try_find_thread(&context) ||
                 heap_may_be_nested(&context, call->stack_top)))
        return stub_handle_call(call);
    heap_mark_allocator_entry(&context, call, false);
    call_invoke_minimal_original(call);
    if (!context_is_current(&context))
        return false;
    heap_mark_allocator_return(&context);

    if (UNLIKELY(!call->result || context_is_paused(&context) ||
                 !context_acquire_guard(&context, call)))
        return false;
    StackCacheLookup lookup;
    if (LIKELY(stack_cache_start_lookup(&context, call, &lookup))) {
        stack_cache_send_hit(&context, lookup.entry, STUB_ALLOCATE, call->result,
                             call->arguments[0]);
    } else {
        const StubContext context_copy = context; /* so that `context` can stay in registers */
        stack_cache_continue_lookup(&context_copy, call, STUB_ALLOCATE, call->result,
                                    call->arguments[0], lookup);
    }
    return false;
}

bool stub_handle_minimal_call(StubCall *call) {
    Hook hook = call_get_hook(call->stack_top);
    if (LIKELY(hook.kind == HOOK_ALLOCATE && hook.size_argument == 1 && !hook.count_argument))
        return handle_malloc(call);
    if (hook.kind == HOOK_REALLOCATE && hook.size_argument == 2 && hook.block_argument == 1 &&
        !hook.count_argument)
        return handle_realloc(call);
    return stub_handle_call(call);
}

bool stub_handle_unwindable_call(StubCall *call) {
    StubContext context;
    PendingCall pending_call = {};
    HookAction action = handle_call_entry(&context, call, &pending_call);
    const SyntheticFrameLayout *layout = &stub_state.synthetic_frame_layout;
    if (action != HOOK_ACTION_OBSERVE_RETURN || !layout->size)
        return action != HOOK_ACTION_SKIP;
    SyntheticFrame *frame = call_push_synthetic_frame(call, layout);
    frame->call = pending_call;
    frame->generation = context.generation;
    return true;
}

void stub_handle_return(StubCall *return_state) {
    const SyntheticFrame *frame = call_get_synthetic_frame(return_state);
    StubCall call = call_reconstruct_entry(return_state);
    StubContext context;
    if (context_init(&context) && context.generation == frame->generation &&
        ring_find_thread(&context))
        hook_handle_call_return((HookCall){&context, &call}, &frame->call, call.result);
}
