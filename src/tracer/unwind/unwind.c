#include "tracer/unwind/unwind.h"

#include "tracer/patch/injected_code.h"
#include "tracer/unwind/unwind_complex.h"

typedef struct {
    Process *process;
    const Registers *registers;
    Stack *stack;
    MemoryWindow window;
    FrameRegisters current_frame;
    bool has_frame_pointer;
    bool has_refreshed_modules;
} Unwinder;

void stack_clear(Stack *stack) {
    g_free(stack->frames);
    *stack = (Stack){};
}

static void find_rule(Unwinder *unwinder, Frame *frame) {
    const AddressSpace *space = unwinder->process->space;
    const LoadObject *object = module_map_find_object(space->modules, frame->pc);
    /* A trap's trampoline can be in the padding of a load object. */
    Address original_pc =
        object && frame->is_return_address ? 0 : address_space_get_original_pc(space, frame->pc);
    frame->original_pc = original_pc ?: frame->pc;
    /* A return address in a trampoline is the thunk's, so the function has not started. */
    if (original_pc)
        object = module_map_find_object(space->modules, original_pc);
    frame->is_overhead =
        (original_pc && frame->is_return_address) || (object && object->is_overhead);
    if (object)
        frame->rule = cfi_get_rule(object->cfi, frame->original_pc - object->bias,
                                   frame->is_return_address && !original_pc);
    else if (module_map_is_jit_code(space->modules, frame->pc))
        frame->rule = CFI_FRAME_POINTER_RULE;
    if (space->injected_code &&
        frame->original_pc - space->injected_code < INJECTED_CODE_RESERVED_BYTES) {
        frame->is_overhead = true;
        frame->rule = (UnwindRule){.kind = RULE_COMPLEX};
    }
    frame->is_in_code = object || frame->rule.kind;
}

static Frame *push_frame(Unwinder *unwinder, Address pc_slot, bool is_return_address) {
    Stack *stack = unwinder->stack;
    if (stack->frame_count == stack->capacity) {
        stack->capacity = MAX(64, 2 * stack->capacity);
        stack->frames = g_renew(Frame, stack->frames, stack->capacity);
    }
    Frame *frame = &stack->frames[stack->frame_count++];
    *frame = (Frame){unwinder->current_frame.pc, unwinder->current_frame.sp, pc_slot,
                     .bp = unwinder->current_frame.bp, .is_return_address = is_return_address};
    find_rule(unwinder, frame);
    uint8_t byte;
    /* Most addresses outside known code are unmapped. A one-byte read is faster than rereading the
     * mappings. */
    if (!frame->is_in_code && !unwinder->has_refreshed_modules &&
        memory_read(&unwinder->process->space->memory, frame->pc, &byte, 1)) {
        unwinder->has_refreshed_modules = true;
        process_refresh_modules(unwinder->process);
        find_rule(unwinder, frame);
    }
    return frame;
}

/* Records the distance from sp to the frame pointer at `frame->pc`, or infers the frame pointer
 * from a recorded distance. The distance is constant at each call site unless the function uses
 * alloca. */
static bool resolve_frame_pointer(Unwinder *unwinder, const Frame *frame) {
    GHashTable *frame_sizes = unwinder->process->space->frame_sizes;
    void *key = GSIZE_TO_POINTER(frame->pc), *size = nullptr;
    if (unwinder->has_frame_pointer)
        g_hash_table_insert(
            frame_sizes, key,
            GSIZE_TO_POINTER(unwinder->current_frame.bp - unwinder->current_frame.sp));
    else if (g_hash_table_lookup_extended(frame_sizes, key, nullptr, &size))
        unwinder->current_frame.bp = unwinder->current_frame.sp + GPOINTER_TO_SIZE(size);
    else
        return false;
    return true;
}

static bool step_to_caller(Unwinder *unwinder, const Frame *frame, CallerSlots *slots) {
    if (frame->rule.kind != RULE_COMPLEX)
        return unwind_rule_step_frame(frame->rule, &unwinder->current_frame, slots,
                                      memory_window_read_word, &unwinder->window);
    if (frame->is_overhead)
        return injected_abi_unwind_return(
            frame->original_pc - unwinder->process->space->injected_code, &unwinder->current_frame,
            slots, memory_window_read_word, &unwinder->window);
    return unwind_complex_step_frame(unwinder->process->space, unwinder->registers,
                                     &unwinder->window, &unwinder->current_frame);
}

/* Returns false if the unwind failed because the frame pointer is unknown. */
static bool unwind_stack(Unwinder *unwinder, bool is_return_address) {
    Stack *stack = unwinder->stack;
    stack->frame_count = 0;
    stack->is_truncated = true;
    if (unwinder->process->is_32_bit)
        return true;

    bool is_innermost_bp = true; /* no frame has restored the frame pointer yet */
    bool is_bp_inferred = false;
    for (Address pc_slot = 0; stack->frame_count < UNWIND_MAX_FRAMES;) {
        const Frame *frame = push_frame(unwinder, pc_slot, is_return_address);
        if (frame->rule.kind == RULE_UNKNOWN || frame->rule.kind == RULE_END) {
            stack->is_truncated = frame->rule.kind == RULE_UNKNOWN && frame->pc != 0;
            break;
        }
        if (is_innermost_bp && unwind_rule_uses_bp(frame->rule) && !frame->rule.is_heuristic) {
            if (!resolve_frame_pointer(unwinder, frame))
                return false;
            is_bp_inferred = !unwinder->has_frame_pointer;
        } else if (is_innermost_bp && unwind_rule_uses_bp(frame->rule) &&
                   !unwinder->has_frame_pointer) {
            return false;
        }
        CallerSlots slots = {};
        if (!step_to_caller(unwinder, frame, &slots)) {
            /* By convention, the outermost frame pointer is null. */
            stack->is_truncated = !(frame->rule.is_heuristic && frame->rule.kind == RULE_BP &&
                                    !unwinder->current_frame.bp);
            break;
        }
        is_innermost_bp &= !slots.bp_address;
        pc_slot = slots.pc_address;
        is_return_address = frame->rule.kind != RULE_SIGNAL;
    }
    return !(is_bp_inferred && stack->is_truncated);
}

/* Initializes `unwinder` to read the target's memory. It is set field by field, to avoid zeroing
 * the window's large buffer. */
static void init_unwinder(Unwinder *unwinder, Process *process, const Registers *registers,
                          Stack *stack) {
    unwinder->process = process;
    unwinder->registers = registers;
    unwinder->stack = stack;
    memory_window_init(&unwinder->window, &process->space->memory);
    unwinder->current_frame =
        (FrameRegisters){registers_get_pc(registers), registers_get_sp(registers),
                         registers_get_frame_pointer(registers)};
    unwinder->has_frame_pointer = true;
    unwinder->has_refreshed_modules = false;
}

void unwind_stack_from_registers(Process *process, const Registers *registers, Stack *stack) {
    Unwinder unwinder;
    init_unwinder(&unwinder, process, registers, stack);
    unwind_stack(&unwinder, false);
}

void unwind_stack_from_caller(Process *process, const Registers *registers, const void *stack_copy,
                              size_t copy_size, Stack *stack) {
    Unwinder unwinder;
    init_unwinder(&unwinder, process, registers, stack);
    if (stack_copy)
        memory_window_init_from_copy(&unwinder.window, registers_get_sp(registers), stack_copy,
                                     copy_size);
    unwind_stack(&unwinder, true);
}

bool unwind_blocked_thread(Thread *thread, Stack *stack) {
    const Activity *activity = &thread->activity;
    if (activity->kind != ACTIVITY_BLOCKED) {
        stack->frame_count = 0;
        stack->is_truncated = true;
        return true;
    }
    Registers registers = {};
    registers_set_pc(&registers, activity->pc);
    registers_set_sp(&registers, activity->sp);
    /* Some frames also need the argument registers: vfork stores its return address in an argument
     * register. */
    registers_set_syscall_arguments(&registers, activity->arguments);
    Unwinder unwinder;
    init_unwinder(&unwinder, thread->process, &registers, stack);
    unwinder.has_frame_pointer = false;
    return unwind_stack(&unwinder, false);
}
