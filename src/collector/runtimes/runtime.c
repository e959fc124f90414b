#include "collector/runtimes/runtime.h"

#include "collector/recording/data_source.h"

#define HAS_RUNTIME_CALLBACK(source, callback) ((source)->runtime && (source)->runtime->callback)

uint32_t runtimes_intern_frame(RecordedProcess *image, const Frame *frame) {
    FOR_EACH_DATA_SOURCE(source, image->recording) {
        uint32_t location_id = HAS_RUNTIME_CALLBACK(source, intern_frame)
                                   ? source->runtime->intern_frame(image, frame)
                                   : 0;
        if (location_id)
            return location_id;
    }
    return 0;
}

void runtimes_adjust_stack(RecordedThread *recorded_thread, Stack *stack, bool is_cpu_sample) {
    FOR_EACH_DATA_SOURCE(source, recorded_thread->image->recording) {
        if (HAS_RUNTIME_CALLBACK(source, adjust_stack))
            source->runtime->adjust_stack(recorded_thread, stack, is_cpu_sample);
    }
}

bool runtimes_has_deferred_stacks(const RecordedThread *recorded_thread) {
    FOR_EACH_DATA_SOURCE(source, recorded_thread->image->recording) {
        if (HAS_RUNTIME_CALLBACK(source, has_deferred_stacks) &&
            source->runtime->has_deferred_stacks(recorded_thread))
            return true;
    }
    return false;
}

bool runtimes_defer_cpu_sample(TimeAccumulator *accumulator, const Stack *stack,
                               SampleContext context) {
    FOR_EACH_DATA_SOURCE(source, accumulator->recorded_thread->image->recording) {
        if (HAS_RUNTIME_CALLBACK(source, defer_cpu_sample) &&
            source->runtime->defer_cpu_sample(accumulator, stack, context))
            return true;
    }
    return false;
}

void runtimes_refine_sleep_sample(TimeAccumulator *accumulator, const Stack *stack) {
    FOR_EACH_DATA_SOURCE(source, accumulator->recorded_thread->image->recording) {
        if (HAS_RUNTIME_CALLBACK(source, refine_sleep_sample))
            source->runtime->refine_sleep_sample(accumulator, stack);
    }
}

bool runtimes_is_internal_wait(RecordedProcess *image, uint32_t stack_id) {
    FOR_EACH_DATA_SOURCE(source, image->recording) {
        if (HAS_RUNTIME_CALLBACK(source, is_internal_wait) &&
            source->runtime->is_internal_wait(image, stack_id))
            return true;
    }
    return false;
}
