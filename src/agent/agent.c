/* The JVMTI agent's entry points, and the lifecycle of one recording. The agent prints nothing, and
 * after any failure the JVM continues without it. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/blocked_stacks.h"
#include "agent/connection.h"
#include "agent/events.h"
#include "agent/metadata.h"
#include "agent/running_stacks.h"

JavaVM *jvm;
jvmtiEnv *jvmti;

static atomic_bool is_recording, is_jvm_exiting;
static bool is_object_sampling_enabled;
/* The JVM was started with this agent, and a recorder accepted the connection. */
static bool was_loaded_at_launch;

/* Only one agent can have can_generate_sampled_object_alloc_events, so it is relinquished after
 * each recording. */
static const jvmtiCapabilities OBJECT_SAMPLING_CAPABILITY = {
    .can_generate_sampled_object_alloc_events = 1};

static void set_event_mode(jvmtiEventMode mode) {
    static const jvmtiEvent events[] = {
        JVMTI_EVENT_VM_DEATH,
        JVMTI_EVENT_CLASS_LOAD,
        JVMTI_EVENT_CLASS_PREPARE,
        JVMTI_EVENT_COMPILED_METHOD_LOAD,
        JVMTI_EVENT_SAMPLED_OBJECT_ALLOC,
        JVMTI_EVENT_MONITOR_CONTENDED_ENTERED,
        JVMTI_EVENT_MONITOR_CONTENDED_ENTER,
        JVMTI_EVENT_MONITOR_WAITED,
        JVMTI_EVENT_MONITOR_WAIT,
    };
    for (size_t i = 0; i < ARRAY_LENGTH(events); i++)
        (*jvmti)->SetEventNotificationMode(jvmti, mode, events[i], nullptr);
}

static void stop_recording(void) {
    set_event_mode(JVMTI_DISABLE);
    if (is_object_sampling_enabled)
        (*jvmti)->RelinquishCapabilities(jvmti, &OBJECT_SAMPLING_CAPABILITY);
    running_stacks_remove_handler();
    connection_close();
    is_recording = false;
}

static void send_handshake(int signal_number) {
    char *version = nullptr, *class_path = nullptr;
    (*jvmti)->GetSystemProperty(jvmti, "java.vm.version", &version);
    if (CALL_JVMTI(GetSystemProperty, "java.class.path", &class_path))
        class_path[strnlen(class_path, AGENT_MAX_PAYLOAD_BYTES / 2)] = '\0';
    connection_send_message(
        &(AgentMessage){AGENT_HANDSHAKE, is_object_sampling_enabled ? 0 : AGENT_NO_OBJECT_SAMPLING,
                        .value = signal_number},
        nullptr, 0,
        (const char *[]){version ? version : "", class_path ? class_path : "", nullptr});
    jvm_free(version);
    jvm_free(class_path);
}

static void JNICALL serve_requests(jvmtiEnv *, JNIEnv *jni, void *) {
    AgentStackRequest requests[256];
    for (int request_count;
         (request_count = connection_wait_for_requests(requests, ARRAY_LENGTH(requests))) >= 0;) {
        running_stacks_send_pending_stacks(jni);
        blocked_stacks_handle_requests(jni, requests, request_count);
        (*jni)->ExceptionClear(jni);
        if (is_jvm_exiting)
            return;
    }
    blocked_stacks_clear_cache(jni);
    stop_recording();
}

static jthread create_thread_object(JNIEnv *jni) {
    jclass thread_class = (*jni)->FindClass(jni, "java/lang/Thread");
    jmethodID constructor =
        thread_class ? (*jni)->GetMethodID(jni, thread_class, "<init>", "(Ljava/lang/String;)V")
                     : nullptr;
    jstring thread_name = constructor ? (*jni)->NewStringUTF(jni, "perfdbg") : nullptr;
    jthread agent_thread =
        thread_name ? (*jni)->NewObject(jni, thread_class, constructor, thread_name) : nullptr;
    (*jni)->ExceptionClear(jni);
    return agent_thread;
}

/* Precondition: the JVM is initialized. */
static bool start_recording(JNIEnv *jni) {
    jthread agent_thread = create_thread_object(jni);
    set_event_mode(JVMTI_ENABLE);
    send_handshake(running_stacks_install_handler(jni));
    if (agent_thread && CALL_JVMTI(RunAgentThread, agent_thread, serve_requests, nullptr,
                                   JVMTI_THREAD_NORM_PRIORITY))
        return true;
    stop_recording();
    return false;
}

static void JNICALL handle_vm_init(jvmtiEnv *, JNIEnv *jni, jthread) {
    start_recording(jni);
}

/* At exit the JVM waits 300 ms for any thread that is in native code, as serve_requests() is, so
 * that thread is woken and returns. */
static void JNICALL handle_vm_death(jvmtiEnv *, JNIEnv *) {
    is_jvm_exiting = true;
    connection_wake_agent_thread();
}

static bool initialize_jvmti(JavaVM *java_vm) {
    static const jvmtiCapabilities required_capabilities = {
        .can_get_source_file_name = 1,
        .can_get_line_numbers = 1,
        .can_get_thread_cpu_time = 1,
        .can_tag_objects = 1,
        .can_generate_monitor_events = 1,
        .can_generate_compiled_method_load_events = 1,
    };
    jvm = java_vm;
    if (!jvmti && (*java_vm)->GetEnv(java_vm, (void **)&jvmti, JVMTI_VERSION_11) != JNI_OK)
        return false;
    jvmtiEventCallbacks callbacks = {.VMInit = handle_vm_init, .VMDeath = handle_vm_death};
    events_add_callbacks(&callbacks);
    running_stacks_add_callbacks(&callbacks);
    return CALL_JVMTI(AddCapabilities, &required_capabilities) &&
           CALL_JVMTI(SetEventCallbacks, &callbacks, sizeof callbacks);
}

/* Connects to the recorder that `options` specifies; see protocol.h. Returns AGENT_STARTED or the
 * code of the failure. */
static jint prepare_recording(JavaVM *java_vm, const char *options) {
    /* The previous recording may still be shutting down; wait up to a second for it. */
    for (int remaining_attempts = 1000; atomic_exchange(&is_recording, true); usleep(1000))
        if (--remaining_attempts == 0)
            return AGENT_BUSY;
    char *interval_end;
    long sampling_interval = strtol(options ? options : "", &interval_end, 10);
    bool is_connected = *interval_end == ',' && connection_open(interval_end + 1);
    if (!is_connected || !initialize_jvmti(java_vm)) {
        connection_close();
        is_recording = false;
        return is_connected ? AGENT_UNSUPPORTED : AGENT_UNREACHABLE;
    }
    metadata_clear_cache();
    is_object_sampling_enabled = CALL_JVMTI(AddCapabilities, &OBJECT_SAMPLING_CAPABILITY) &&
                                 CALL_JVMTI(SetHeapSamplingInterval, (jint)sampling_interval);
    return AGENT_STARTED;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *java_vm, char *options, void *) {
    was_loaded_at_launch = prepare_recording(java_vm, options) == AGENT_STARTED;
    if (was_loaded_at_launch)
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, nullptr);
    return JNI_OK; /* any other value would terminate the JVM */
}

/* The agent deletes its own temporary library at exit. The file must exist for as long as the JVM's
 * options name it, and the recorder may have exited by then. */
JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *) {
    Dl_info library_info;
    if (was_loaded_at_launch && dladdr(&was_loaded_at_launch, &library_info) &&
        strstr(library_info.dli_fname, "/" AGENT_FILE_PREFIX))
        unlink(library_info.dli_fname);
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *java_vm, char *options, void *) {
    JNIEnv *jni;
    if ((*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_1_8) != JNI_OK)
        return AGENT_UNSUPPORTED;
    jint load_status = prepare_recording(java_vm, options);
    return load_status == AGENT_STARTED && !start_recording(jni) ? AGENT_UNSUPPORTED : load_status;
}
