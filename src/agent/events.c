#include "agent/events.h"

#include <time.h>
#include <unistd.h>

#include "agent/connection.h"
#include "agent/metadata.h"
#include "agent/stack_trace.h"

static uint64_t get_monotonic_ns(void) {
    struct timespec current_time;
    clock_gettime(CLOCK_MONOTONIC, &current_time);
    return (uint64_t)current_time.tv_sec * 1000000000 + (uint64_t)current_time.tv_nsec;
}

static void send_message_with_stack(JNIEnv *jni, AgentMessage message) {
    StackTrace trace;
    stack_trace_capture(&trace, nullptr);
    message.tid = gettid();
    stack_trace_send(jni, message, trace.frames, trace.frame_count);
    stack_trace_clear(&trace);
}

static void JNICALL handle_sampled_allocation(jvmtiEnv *, JNIEnv *jni, jthread, jobject,
                                              jclass java_class, jlong size) {
    send_message_with_stack(jni,
                            (AgentMessage){AGENT_OBJECT, .id = metadata_get_class_id(java_class),
                                           .value = (uint64_t)size});
}

/* The stack is captured before the wait, so that the time for which the monitor is held does not
 * increase. */
static void send_wait_start(JNIEnv *jni, AgentMessageKind kind, jobject object) {
    AgentMessage message = {kind, .time_ns = get_monotonic_ns(),
                            .value = metadata_get_object_id(object)};
    jint class_status;
    bool is_class = CALL_JVMTI(GetClassStatus, object, &class_status);
    message.id = metadata_get_class_id(is_class ? object : (*jni)->GetObjectClass(jni, object));
    send_message_with_stack(jni, message);
}

static void send_wait_end(void) {
    connection_send_message(
        &(AgentMessage){AGENT_WAIT_END, .tid = gettid(), .time_ns = get_monotonic_ns()}, nullptr, 0,
        nullptr);
}

static void JNICALL handle_contended_enter(jvmtiEnv *, JNIEnv *jni, jthread, jobject object) {
    send_wait_start(jni, AGENT_MONITOR_ENTER, object);
}

static void JNICALL handle_contended_entered(jvmtiEnv *, JNIEnv *, jthread, jobject) {
    send_wait_end();
}

static void JNICALL handle_monitor_wait(jvmtiEnv *, JNIEnv *jni, jthread, jobject object, jlong) {
    send_wait_start(jni, AGENT_MONITOR_WAIT, object);
}

static void JNICALL handle_monitor_waited(jvmtiEnv *, JNIEnv *, jthread, jobject, jboolean) {
    send_wait_end();
}

void events_add_callbacks(jvmtiEventCallbacks *callbacks) {
    callbacks->SampledObjectAlloc = handle_sampled_allocation;
    callbacks->MonitorContendedEnter = handle_contended_enter;
    callbacks->MonitorContendedEntered = handle_contended_entered;
    callbacks->MonitorWait = handle_monitor_wait;
    callbacks->MonitorWaited = handle_monitor_waited;
}
