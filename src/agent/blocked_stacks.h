/* Captures the stacks of blocked threads with JVMTI, because a signal would wake them.
 * Precondition: the caller is the agent thread. */
#pragma once

#include "agent/jvm.h"
#include "agent/protocol.h"

/* Sends one AGENT_STACK response for each of `requests`. A response has no frames if the thread is
 * not found, or has run since the request. */
void blocked_stacks_handle_requests(JNIEnv *jni, const AgentStackRequest *requests,
                                    int request_count);

/* Releases the weak references to cached threads. */
void blocked_stacks_clear_cache(JNIEnv *jni);
