/* The recorder's backend for stub/hook_semantics.h. */
#include "collector/hooks/traps.h"

#include <math.h>
#include <string.h>

#include "collector/hooks/probe_events.h"
#include "collector/hooks/probe_notify.h"
#include "collector/recording/process_stacks.h"
#include "collector/recording/trap_purpose.h"
#include "tracer/patch/injected_code.h"

constexpr int MAX_FRAME_WORDS = SYNTHETIC_FRAME_MAX_BYTES / 8;

/* A hooked call whose thread is stopped at the function's entry or at its return. */
typedef struct {
    Probe *probe;
    RecordedThread *recorded_thread;
    Thread *thread;
    Registers caller; /* as they will be after the return */
    uint64_t arguments[6];
    bool enters_allocator;
    Stack stack; /* empty until get_caller_stack() */
} TrappedCall;

typedef TrappedCall *HookCall;

/* A synthetic frame has no space for the arguments. */
constexpr bool BACKEND_PRESERVES_ARGUMENTS = false;

#include "stub/hook_semantics.h"

bool traps_insert_return_breakpoint(Process *process, GError **error) {
    if (!injected_code_install(process))
        return FAIL(error, "process %d has no executable memory with space for the return trap",
                    process->pid);
    process->space->is_injected_code_pinned = true;
    return breakpoint_add_trap(process,
                               injected_code_get_address(process->space, injected_code_return),
                               TRAP_HOOK_RETURN, error);
}

void traps_remove_return_breakpoint(Process *process) {
    breakpoint_remove_trap(process, injected_code_get_address(process->space, injected_code_return),
                           TRAP_HOOK_RETURN);
}

static const Stack *get_caller_stack(TrappedCall *call) {
    if (!call->stack.frame_count)
        unwind_stack_from_caller(call->thread->process, &call->caller, nullptr, 0, &call->stack);
    return &call->stack;
}

static void dispatch_event(TrappedCall *call, EventCode event_code, uint64_t address, uint64_t size,
                           bool has_stack) {
    const StubEventHeader header = {.code = event_code};
    uint32_t stack_id =
        has_stack ? process_stacks_intern_callers(call->probe->image, get_caller_stack(call)) : 0;
    Event event = {call->recorded_thread, address,       size,     stack_id,
                   header.kind,           header.detail, has_stack};
    probe_dispatch_events(&event, 1, call->probe);
}

static const uint64_t *backend_get_arguments(HookCall call) {
    return call->arguments;
}

static bool backend_is_paused(HookCall call) {
    return call->probe->image->recording->pause_reasons;
}

static bool backend_find_thread(HookCall) {
    return true;
}

static void backend_send_event(HookCall call, EventCode event_code, uint64_t address,
                               uint64_t size) {
    dispatch_event(call, event_code, address, size, false);
}

static void backend_send_event_with_stack(HookCall call, EventCode event_code, uint64_t address,
                                          uint64_t size) {
    dispatch_event(call, event_code, address, size, true);
}

static void backend_notify_recorder(HookCall call, Hook hook) {
    probe_handle_notification(call->probe, call->recorded_thread, hook.detail, &call->caller);
}

static bool backend_may_be_tracked(HookCall, uint64_t block_key) {
    return block_key;
}

/* The probability is that of the stub's exponentially distributed sampling intervals. */
static bool backend_sample_block(HookCall call, uint64_t block_key, uint64_t size) {
    double mean_bytes =
        (double)settings_get_heap_sample_bytes(&call->probe->image->recording->settings);
    return block_key && !backend_is_paused(call) &&
           (!mean_bytes || g_random_double() < -expm1(-(double)MAX(size, 1) / mean_bytes));
}

/* An exception leaves `outer_frame_address` set, so the stack must confirm that the frame still
 * exists. */
static bool backend_is_nested(HookCall call) {
    Address outer_sp = call->recorded_thread->outer_frame_address;
    const Stack *stack =
        outer_sp >= registers_get_sp(&call->caller) ? get_caller_stack(call) : nullptr;
    for (size_t i = 0; stack && i < stack->frame_count; i++)
        if (stack->frames[i].sp == outer_sp)
            return !probe_is_visible_frame(call->probe, &stack->frames[i]);
    return stack && stack->is_truncated;
}

static void backend_mark_allocator_entry(HookCall call, bool) {
    call->enters_allocator = true;
}

static void backend_mark_allocator_return(HookCall call) {
    call->recorded_thread->outer_frame_address = 0;
}

static uint64_t backend_read_word(HookCall call, uint64_t address) {
    uint64_t word;
    return memory_read(&call->thread->process->space->memory, address, &word, sizeof word) ? word
                                                                                           : 0;
}

static uint64_t backend_get_string_size(HookCall call, uint64_t address) {
    const Memory *memory = &call->thread->process->space->memory;
    char buffer[PAGE_BYTES];
    for (uint64_t length = 0;;) {
        size_t read_bytes = memory_read_partial(memory, address + length, buffer, sizeof buffer);
        size_t chunk_length = strnlen(buffer, read_bytes);
        length += chunk_length;
        if (!read_bytes || chunk_length < read_bytes)
            return length + 1;
    }
}

static uint64_t backend_get_time(HookCall) {
    return time_get_monotonic_ns();
}

/* The thread is stopped already, so every wait and every release is traced. */
static HookAction backend_try_lock(HookCall, Hook, uint64_t) {
    return HOOK_ACTION_OBSERVE_RETURN;
}

static bool backend_may_have_waiters(HookCall, uint64_t) {
    return true;
}

static void backend_add_waiters(HookCall, uint64_t, int) {}

/* Makes the function return to the trap at injected_code_return, with `pending_call` stored in its
 * synthetic frame. Returns the address of that frame, or 0 on failure. */
static Address push_synthetic_frame(const TrappedCall *call, const PendingCall *pending_call) {
    Registers *registers = &call->thread->registers;
    const AddressSpace *space = call->thread->process->space;
    SyntheticFrameLayout layout = {injected_code_get_address(space, injected_code_return),
                                   SYNTHETIC_FRAME_MIN_BYTES};
    if (pending_call->hook.may_unwind)
        layout = call->probe->synthetic_frame_layout;
    uint64_t words[MAX_FRAME_WORDS + 1 + SYNTHETIC_FRAME_ARGUMENT_COUNT] = {};
    uint64_t *frame_top = &words[MAX_FRAME_WORDS];
    uint64_t callee_saved[CALLEE_SAVED_COUNT];
    registers_get_callee_saved(registers, callee_saved);
    Address sp = registers_get_sp(registers);
    /* The stack may end before the last argument, but not before the return address. */
    if (memory_read_partial(&space->memory, sp, frame_top,
                            sizeof *frame_top * (1 + SYNTHETIC_FRAME_ARGUMENT_COUNT)) <
        sizeof *frame_top)
        return 0;
    SyntheticFrame *frame = synthetic_frame_build(&layout, frame_top, sp, callee_saved);
    frame->call = *pending_call;
    if (!memory_write_checked(call->thread->tid, sp - layout.size, (uint64_t *)frame - 1,
                              layout.size))
        return 0;
    registers_set_sp(registers, sp - layout.size);
    registers_set_frame_pointer(registers, callee_saved[CALLEE_SAVED_FRAME_POINTER]);
    if (pending_call->hook.may_unwind)
        registers_set_gadget_target(
            registers,
            injected_code_get_address(space, layout.is_call_gadget ? injected_code_gadget_return
                                                                   : injected_code_return));
    call->thread->has_dirty_registers = true;
    return sp - layout.size + sizeof(Address);
}

static void handle_entry(TrappedCall *call, Hook hook) {
    for (unsigned i = 0; i < G_N_ELEMENTS(call->arguments); i++)
        call->arguments[i] = registers_get_argument(&call->thread->registers, i);
    PendingCall pending_call = {};
    if (hook_handle_call_entry(call, hook, &pending_call) != HOOK_ACTION_OBSERVE_RETURN)
        return;
    Address frame_address = push_synthetic_frame(call, &pending_call);
    if (call->enters_allocator)
        call->recorded_thread->outer_frame_address = frame_address;
}

/* A vfork child's calls count as those of its parent, whose heap it uses. */
static RecordedThread *find_recorded_thread(const Probe *probe, const Thread *thread) {
    FOR_EACH_RECORDED_THREAD(recorded_thread, probe->image) {
        if (thread->process == probe->image->process
                ? recorded_thread->thread == thread
                : registers_get_thread_pointer(&recorded_thread->thread->registers) ==
                      registers_get_thread_pointer(&thread->registers))
            return recorded_thread;
    }
    return nullptr;
}

void traps_handle_hit(Thread *thread, const Breakpoint *breakpoint) {
    const Memory *memory = &thread->process->space->memory;
    Probe *probe = thread->process->space->user_data;
    bool is_return_trap = breakpoint->trap_purposes & TRAP_HOOK_RETURN;
    if (!probe || probe->is_stopped || !probe->uses_traps ||
        !(is_return_trap || breakpoint->hook_kind))
        return;
    TrappedCall call = {probe, find_recorded_thread(probe, thread), thread, thread->registers};
    SyntheticFrame frame = {};
    if (is_return_trap) {
        if (!memory_read(memory, registers_get_sp(&thread->registers), &frame, sizeof frame))
            return;
        registers_set_gadget_target(&call.caller, frame.bx);
        registers_set_frame_pointer(&call.caller, frame.bp);
        registers_set_sp(&call.caller, frame.sp);
    }
    Address sp = registers_get_sp(&call.caller), return_address = 0;
    if (!call.recorded_thread || !memory_read(memory, sp, &return_address, sizeof return_address))
        return;
    registers_set_pc(&call.caller, return_address);
    registers_set_sp(&call.caller, sp + sizeof return_address);
    if (is_return_trap)
        hook_handle_call_return(&call, &frame.call, registers_get_result(&thread->registers));
    else
        handle_entry(&call, (Hook){.tag = breakpoint->tag});
    stack_clear(&call.stack);
}
