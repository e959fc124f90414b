/* Converts the unwound frames and stacks of a process image to location ids and stack ids. */
#pragma once

#include "collector/recording/recorded_process.h"
#include "tracer/unwind/unwind.h"

/* Returns the id of the stack of a hooked call, without perfdbg's frames. */
uint32_t process_stacks_intern_callers(RecordedProcess *image, const Stack *stack);

/* Returns the id of a sampled stack. If its innermost frame is in perfdbg's code, it ends with the
 * overhead location. */
uint32_t process_stacks_intern_sample(RecordedProcess *image, const Stack *stack);

/* Returns the location id of `frame`, or 0 if the frame exists only because of perfdbg. */
uint32_t process_stacks_intern_frame(RecordedProcess *image, const Frame *frame);

/* Like process_stacks_intern_frame(), but also returns 0 for an allocator that forwards to malloc.
 */
uint32_t process_stacks_intern_caller_frame(RecordedProcess *image, const Frame *frame);
