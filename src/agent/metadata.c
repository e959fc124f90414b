#include "agent/metadata.h"

#include <pthread.h>
#include <stdatomic.h>

#include "agent/connection.h"

constexpr int METADATA_CACHE_SIZE = 1 << 16;
constexpr int MAX_LINES = AGENT_MAX_PAYLOAD_BYTES / sizeof(AgentLine) / 2;

/* Direct-mapped caches of the ids whose metadata has been sent. They need no lock: after an
 * eviction the metadata is only sent again. */
static _Atomic uint64_t sent_methods[METADATA_CACHE_SIZE], sent_classes[METADATA_CACHE_SIZE];

void metadata_clear_cache(void) {
    for (size_t i = 0; i < METADATA_CACHE_SIZE; i++) {
        atomic_store_explicit(&sent_methods[i], 0, memory_order_relaxed);
        atomic_store_explicit(&sent_classes[i], 0, memory_order_relaxed);
    }
}

/* Converts `line_table` to AgentLines in place. Returns how many of its `entry_count` entries fit
 * in a message. */
static size_t pack_line_table(jvmtiLineNumberEntry *line_table, size_t entry_count) {
    entry_count = entry_count < MAX_LINES ? entry_count : MAX_LINES;
    for (size_t i = 0; i < entry_count; i++) {
        AgentLine line = {(uint32_t)line_table[i].start_location,
                          (uint32_t)line_table[i].line_number};
        __builtin_memcpy((char *)line_table + i * sizeof line, &line, sizeof line);
    }
    return entry_count;
}

static void send_method(jmethodID method_id, jclass java_class) {
    char *descriptor = nullptr, *method_name = nullptr, *source_file = nullptr;
    jvmtiLineNumberEntry *line_table = nullptr;
    jint entry_count = 0;
    if (CALL_JVMTI(GetClassSignature, java_class, &descriptor, nullptr) &&
        CALL_JVMTI(GetMethodName, method_id, &method_name, nullptr, nullptr)) {
        bool has_source_file = CALL_JVMTI(GetSourceFileName, java_class, &source_file);
        size_t line_count = CALL_JVMTI(GetLineNumberTable, method_id, &entry_count, &line_table)
                                ? pack_line_table(line_table, entry_count)
                                : 0;
        connection_send_message(
            &(AgentMessage){AGENT_METHOD, .id = (uintptr_t)method_id, .value = line_count},
            line_table, line_count * sizeof(AgentLine),
            (const char *[]){descriptor, method_name, has_source_file ? source_file : ""});
    }
    jvm_free(descriptor);
    jvm_free(method_name);
    jvm_free(source_file);
    jvm_free(line_table);
}

void metadata_send_method(JNIEnv *jni, jmethodID method_id) {
    _Atomic uint64_t *cache_entry =
        &sent_methods[(uintptr_t)method_id / sizeof(void *) % METADATA_CACHE_SIZE];
    jclass java_class;
    if (!method_id || *cache_entry == (uintptr_t)method_id ||
        !CALL_JVMTI(GetMethodDeclaringClass, method_id, &java_class))
        return;
    send_method(method_id, java_class);
    (*jni)->DeleteLocalRef(jni, java_class);
    *cache_entry = (uintptr_t)method_id;
}

uint64_t metadata_get_object_id(jobject object) {
    static pthread_mutex_t tag_mutex = PTHREAD_MUTEX_INITIALIZER;
    static jlong last_tag;
    jlong tag = 0;
    if (!CALL_JVMTI(GetTag, object, &tag) || tag)
        return (uint64_t)tag;
    pthread_mutex_lock(&tag_mutex);
    if (CALL_JVMTI(GetTag, object, &tag) && !tag && CALL_JVMTI(SetTag, object, last_tag + 1))
        tag = ++last_tag;
    pthread_mutex_unlock(&tag_mutex);
    return (uint64_t)tag;
}

uint64_t metadata_get_class_id(jclass java_class) {
    uint64_t class_id = metadata_get_object_id(java_class);
    _Atomic uint64_t *cache_entry = &sent_classes[class_id % METADATA_CACHE_SIZE];
    char *descriptor;
    if (*cache_entry != class_id &&
        CALL_JVMTI(GetClassSignature, java_class, &descriptor, nullptr)) {
        connection_send_message(&(AgentMessage){AGENT_CLASS, .id = class_id}, nullptr, 0,
                                (const char *[]){descriptor, nullptr});
        jvm_free(descriptor);
        *cache_entry = class_id;
    }
    return class_id;
}
