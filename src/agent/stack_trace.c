#include "agent/stack_trace.h"

#include <stdlib.h>

#include "agent/connection.h"
#include "agent/metadata.h"

static_assert(sizeof(jvmtiFrameInfo) == sizeof(AgentFrame) &&
                  offsetof(jvmtiFrameInfo, location) == offsetof(AgentFrame, bytecode_index),
              "jvmtiFrameInfo arrays are sent without conversion");

void stack_trace_capture(StackTrace *trace, jthread thread) {
    trace->frames = trace->inline_frames;
    if (!CALL_JVMTI(GetStackTrace, thread, 0, ARRAY_LENGTH(trace->inline_frames), trace->frames,
                    &trace->frame_count))
        trace->frame_count = 0;
    if (trace->frame_count < (jint)ARRAY_LENGTH(trace->inline_frames))
        return;
    trace->frames = malloc(AGENT_MAX_FRAMES * sizeof *trace->frames);
    if (!trace->frames ||
        !CALL_JVMTI(GetStackTrace, thread, 0, AGENT_MAX_FRAMES, trace->frames, &trace->frame_count))
        trace->frame_count = 0;
}

void stack_trace_clear(StackTrace *trace) {
    if (trace->frames != trace->inline_frames)
        free(trace->frames);
}

void stack_trace_send(JNIEnv *jni, AgentMessage message, const jvmtiFrameInfo *frames,
                      jint frame_count) {
    for (jint i = 0; i < frame_count; i++)
        metadata_send_method(jni, frames[i].method);
    if (frame_count == AGENT_MAX_FRAMES)
        message.flags |= AGENT_STACK_TRUNCATED;
    connection_send_message(&message, frames, frame_count * sizeof *frames, nullptr);
}
