#include "collector/recording/process_stacks.h"

#include "collector/hooks/probe.h"
#include "collector/runtimes/runtime.h"

uint32_t process_stacks_intern_frame(RecordedProcess *image, const Frame *frame) {
    const AddressSpace *space = image->process->space;
    if (!probe_is_visible_frame(space->user_data, frame))
        return 0;
    if (!module_map_find_object(space->modules, frame->original_pc))
        return runtimes_intern_frame(image, frame);
    return stack_interner_intern_address(
        image->recording->interner, space->modules,
        frame->is_return_address ? LOCATION_RETURN_ADDRESS : LOCATION_PC, frame->original_pc);
}

uint32_t process_stacks_intern_caller_frame(RecordedProcess *image, const Frame *frame) {
    return probe_is_forwarding_frame(image->probe, frame)
               ? 0
               : process_stacks_intern_frame(image, frame);
}

static uint32_t intern_stack(RecordedProcess *image, const Stack *stack,
                             uint32_t (*intern_frame)(RecordedProcess *, const Frame *)) {
    StackInterner *interner = image->recording->interner;
    uint32_t stack_id =
        stack->is_truncated
            ? stack_interner_push_frame(interner, 0, interner->truncated_location_id)
            : 0;
    for (size_t i = stack->frame_count; i-- > 0;) {
        uint32_t location_id = intern_frame(image, &stack->frames[i]);
        if (location_id)
            stack_id = stack_interner_push_frame(interner, stack_id, location_id);
    }
    return stack_id;
}

uint32_t process_stacks_intern_callers(RecordedProcess *image, const Stack *stack) {
    return intern_stack(image, stack, process_stacks_intern_caller_frame);
}

uint32_t process_stacks_intern_sample(RecordedProcess *image, const Stack *stack) {
    StackInterner *interner = image->recording->interner;
    uint32_t stack_id = intern_stack(image, stack, process_stacks_intern_frame);
    return stack->frame_count && stack->frames[0].is_overhead
               ? stack_interner_push_frame(interner, stack_id, interner->overhead_location_id)
               : stack_id;
}
