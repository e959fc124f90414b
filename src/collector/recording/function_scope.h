/* Implements --during: the recording is paused unless some thread is inside one function. A trap at
 * the function's entry inserts another at its return address. */
#pragma once

#include "collector/recording/recorded_process.h"
#include "tracer/patch/breakpoint.h"

/* Must be called for every trap that `recorded_thread` hits. */
void function_scope_handle_trap(RecordedThread *recorded_thread, const Breakpoint *breakpoint);

/* Ends the thread's call if `sp` is above its frame, as after an exception or a longjmp. */
void function_scope_check_stack_pointer(RecordedThread *recorded_thread, Address sp);

/* Ends the thread's call, if it is in one. Pauses the recording if no other thread is in a call. */
void function_scope_end_call(RecordedThread *recorded_thread);
