#include "agent/blocked_stacks.h"

#include "agent/stack_trace.h"

constexpr int THREAD_CACHE_SIZE = 4096;

/* Indexed by thread id. An entry is only a hint, and is verified by the thread's CPU time. */
static jweak thread_cache[THREAD_CACHE_SIZE];

static jweak *get_cache_entry(const AgentStackRequest *request) {
    return &thread_cache[(uint64_t)request->tid % THREAD_CACHE_SIZE];
}

static bool has_cpu_time(jthread thread, uint64_t expected_ns) {
    jlong cpu_time_ns;
    return thread && CALL_JVMTI(GetThreadCpuTime, thread, &cpu_time_ns) &&
           (uint64_t)cpu_time_ns == expected_ns;
}

static void set_cache_entry(JNIEnv *jni, jweak *entry, jthread thread) {
    if (*entry)
        (*jni)->DeleteWeakGlobalRef(jni, *entry);
    *entry = thread ? (*jni)->NewWeakGlobalRef(jni, thread) : nullptr;
}

/* Caches each Java thread whose CPU time equals that of one of `requests`. */
static void cache_matching_threads(JNIEnv *jni, const AgentStackRequest *requests,
                                   int request_count) {
    jint thread_count;
    jthread *threads;
    if (!CALL_JVMTI(GetAllThreads, &thread_count, &threads))
        return;
    /* The references exist already, but -Xcheck:jni would warn that they exceed the capacity. */
    (*jni)->EnsureLocalCapacity(jni, thread_count + request_count);
    for (jint i = 0; i < thread_count; i++) {
        jlong cpu_time_ns;
        if (!CALL_JVMTI(GetThreadCpuTime, threads[i], &cpu_time_ns))
            continue;
        for (int j = 0; j < request_count; j++)
            if (requests[j].cpu_time_ns == (uint64_t)cpu_time_ns)
                set_cache_entry(jni, get_cache_entry(&requests[j]), threads[i]);
    }
    jvm_free(threads);
}

static jthread get_cached_thread(JNIEnv *jni, const AgentStackRequest *request) {
    jweak entry = *get_cache_entry(request);
    return entry ? (*jni)->NewLocalRef(jni, entry) : nullptr;
}

static void handle_request(JNIEnv *jni, const AgentStackRequest *request, jthread thread) {
    AgentMessage message = {AGENT_STACK, .tid = (int32_t)request->tid, .id = request->request_id};
    jint thread_state;
    if (!has_cpu_time(thread, request->cpu_time_ns) ||
        !CALL_JVMTI(GetThreadState, thread, &thread_state)) {
        stack_trace_send(jni, message, nullptr, 0);
        return;
    }
    if (thread_state &
        (JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER | JVMTI_THREAD_STATE_IN_OBJECT_WAIT))
        message.flags = AGENT_IN_MONITOR;
    if (thread_state & JVMTI_THREAD_STATE_SLEEPING)
        message.flags = AGENT_IN_SLEEP;
    StackTrace trace;
    stack_trace_capture(&trace, thread);
    bool is_still_blocked = has_cpu_time(thread, request->cpu_time_ns);
    stack_trace_send(jni, message, trace.frames, is_still_blocked ? trace.frame_count : 0);
    stack_trace_clear(&trace);
}

void blocked_stacks_handle_requests(JNIEnv *jni, const AgentStackRequest *requests,
                                    int request_count) {
    if (request_count == 0 || (*jni)->PushLocalFrame(jni, 2 * request_count) != JNI_OK)
        return;
    bool has_searched_threads = false;
    for (int i = 0; i < request_count; i++) {
        jthread thread = get_cached_thread(jni, &requests[i]);
        if (!has_searched_threads && !has_cpu_time(thread, requests[i].cpu_time_ns)) {
            cache_matching_threads(jni, requests + i, request_count - i);
            has_searched_threads = true;
            thread = get_cached_thread(jni, &requests[i]);
        }
        handle_request(jni, &requests[i], thread);
    }
    (*jni)->PopLocalFrame(jni, nullptr);
}

void blocked_stacks_clear_cache(JNIEnv *jni) {
    for (size_t i = 0; i < THREAD_CACHE_SIZE; i++)
        set_cache_entry(jni, &thread_cache[i], nullptr);
}
