/* The interface of a language runtime, whose code is not in load objects or whose stacks the native
 * unwinder cannot unwind. A runtime is a DataSource with a `runtime` member: the DataSource
 * provides its lifecycle and private state, and the Runtime provides the callbacks that other
 * sources call. */
#pragma once

#include "collector/shared/time_accumulator.h"
#include "tracer/unwind/unwind.h"

/* Each callback may be null, and is called for all processes, including those without the runtime.
 */
typedef struct Runtime {
    /* Returns the location id of `frame`, which is outside all load objects, or 0 if unknown. */
    uint32_t (*intern_frame)(RecordedProcess *image, const Frame *frame);

    /* Edits the native `stack` of a clock sample. The thread has not run since it was unwound. If
     * `is_cpu_sample`, the thread is stopped, and the runtime may request its own stack from it. */
    void (*adjust_stack)(RecordedThread *recorded_thread, Stack *stack, bool is_cpu_sample);

    /* Returns whether the stacks of the thread can arrive after its samples. */
    bool (*has_deferred_stacks)(const RecordedThread *recorded_thread);

    /* Returns true if the runtime attributes this CPU sample itself, when its stack arrives. The
     * caller then does not call time_accumulator_add_running_sample(). */
    bool (*defer_cpu_sample)(TimeAccumulator *accumulator, const Stack *stack,
                             SampleContext context);

    /* Called after time_accumulator_add_sleep_sample(). May correct the sleep's context, now or
     * later. */
    void (*refine_sleep_sample)(TimeAccumulator *accumulator, const Stack *stack);

    /* Returns whether a traced native wait with the stack `stack_id` is internal to the runtime,
     * and so must not be recorded. */
    bool (*is_internal_wait)(RecordedProcess *image, uint32_t stack_id);
} Runtime;

/* Each runtimes_*() function calls the runtimes in the order of the data sources. A function with a
 * result stops at the first result other than 0 or false. */
uint32_t runtimes_intern_frame(RecordedProcess *image, const Frame *frame);
void runtimes_adjust_stack(RecordedThread *recorded_thread, Stack *stack, bool is_cpu_sample);
bool runtimes_has_deferred_stacks(const RecordedThread *recorded_thread);
bool runtimes_defer_cpu_sample(TimeAccumulator *accumulator, const Stack *stack,
                               SampleContext context);
void runtimes_refine_sleep_sample(TimeAccumulator *accumulator, const Stack *stack);
bool runtimes_is_internal_wait(RecordedProcess *image, uint32_t stack_id);
