/* Adds Java stacks to clock samples. The clock source collects the samples and weights them by
 * schedstat. The agent's response determines only the stack, so no time is counted twice. */
#pragma once

#include "collector/shared/time_accumulator.h"
#include "tracer/unwind/unwind.h"

/* Truncates `stack` at its innermost Java frame, because frame pointers are not valid there. If
 * `is_cpu_sample`, the thread is stopped, and is signaled for its Java stack. */
void java_clock_adjust_stack(RecordedThread *recorded_thread, Stack *stack, bool is_cpu_sample);

/* Implements Runtime.defer_cpu_sample. */
bool java_clock_defer_cpu_sample(TimeAccumulator *accumulator, const Stack *stack,
                                 SampleContext context);

/* Implements Runtime.refine_sleep_sample. The agent's response later replaces the sleep's context.
 */
void java_clock_refine_sleep_sample(TimeAccumulator *accumulator, const Stack *stack);
