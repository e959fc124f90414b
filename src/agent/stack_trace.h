/* Captures Java stacks with JVMTI and sends them to the recorder. */
#pragma once

#include "agent/jvm.h"
#include "agent/protocol.h"

/* Allocated on the stack of a target thread, so `inline_frames` fits only a stack of typical
 * depth. */
typedef struct {
    jvmtiFrameInfo *frames;
    jint frame_count;
    jvmtiFrameInfo inline_frames[256];
} StackTrace;

/* Captures the stack of `thread`, or of the calling thread if `thread` is null. `trace` is empty on
 * failure. Call stack_trace_clear() afterwards. */
void stack_trace_capture(StackTrace *trace, jthread thread);
void stack_trace_clear(StackTrace *trace);

/* Sends `message` with `frames`. If `frame_count` is AGENT_MAX_FRAMES, the stack is marked as
 * truncated. */
void stack_trace_send(JNIEnv *jni, AgentMessage message, const jvmtiFrameInfo *frames,
                      jint frame_count);
