/* AsyncGetCallTrace cannot start from code that has no complete Java frame: a JVM stub, a method's
 * prologue or epilogue, or native code that was called directly. It can start from the caller of
 * such code. */
#pragma once

#include <ucontext.h>

#include "agent/protocol.h"

/* Sets the registers in `caller` to candidate number `candidate_index`, counted from 0, for the
 * caller of the frame in `context`. If `agent_signal` has the Java caller's registers, they are the
 * only candidate. AsyncGetCallTrace validates the result. Returns false if there is no such
 * candidate. */
bool caller_frame_get_candidate(const AgentSignal *agent_signal, const ucontext_t *context,
                                unsigned candidate_index, ucontext_t *caller);
