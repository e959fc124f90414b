/* The functions that the stub's assembly entry points call. */
#pragma once

#include "stub/abi.h"

#pragma GCC visibility push(hidden)

/* The three stub_handle_*call() functions return true if the trampoline must still run the original
 * function, and false if the call is complete and `call->result` is set. */
bool stub_handle_call(StubCall *call);
bool stub_handle_minimal_call(StubCall *call);    /* for Hook.saves_minimal_registers */
bool stub_handle_unwindable_call(StubCall *call); /* for Hook.may_unwind */

/* Called with the registers in `return_state` after a function that ran under a synthetic frame has
 * returned. */
void stub_handle_return(StubCall *return_state);

/* Returns true if the call is handled and the original function can run with no further work.
 * `stack_top` has the meaning of StubCall.stack_top. Defined in fast_path.c. */
bool stub_try_fast_path(uint64_t argument1, uint64_t argument2, const uint64_t *stack_top);

#pragma GCC visibility pop
