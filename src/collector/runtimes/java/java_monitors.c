/* Records waits on Java monitors, and identifies the native waits that must not also be recorded.
 */
#include <inttypes.h>

#include "collector/runtimes/java/jvm.h"

void java_monitors_begin_wait(JavaThread *thread, const JavaPacket *packet) {
    JavaNameTable *name_table = java_find_jvm(thread->recorded_thread->image)->name_table;
    /* The JDK's finalizer and cleaner threads wait on a ReferenceQueue$Lock while they are idle. */
    if (packet->header.kind == AGENT_MONITOR_WAIT &&
        g_str_equal(java_names_get_class_name(name_table, packet->header.id),
                    "java.lang.ref.ReferenceQueue$Lock"))
        return;
    thread->wait_start = packet->header;
    thread->wait_stack_id = java_names_intern_stack(name_table, packet);
}

static uint32_t intern_lock(Jvm *jvm, const AgentMessage *wait_start) {
    bool is_enter = wait_start->kind == AGENT_MONITOR_ENTER;
    void *key = GSIZE_TO_POINTER(2 * wait_start->value + is_enter);
    uint32_t lock_id = GPOINTER_TO_UINT(g_hash_table_lookup(jvm->lock_ids, key));
    if (lock_id)
        return lock_id;
    const char *class_name = java_names_get_class_name(jvm->name_table, wait_start->id);
    g_autofree char *name = wait_start->id == wait_start->value
                                ? g_strconcat(class_name, ".class", nullptr)
                                : g_strdup_printf("%s#%" PRIu64, class_name, wait_start->value);
    lock_id = RECORD(jvm->image->recording, RECORD_LOCK,
                     .lock = {jvm->image->id, is_enter ? LOCK_MONITOR : LOCK_MONITOR_NOTIFY,
                              wait_start->value, .name = name});
    g_hash_table_insert(jvm->lock_ids, key, GUINT_TO_POINTER(lock_id));
    return lock_id;
}

void java_monitors_end_wait(JavaThread *thread, uint64_t end_ns) {
    const RecordedProcess *image = thread->recorded_thread->image;
    Recording *recording = image->recording;
    AgentMessage wait_start = thread->wait_start;
    thread->wait_start.kind = 0;
    uint64_t now_ns = recording_get_elapsed_ns(recording),
             duration_ns = MIN(end_ns - wait_start.time_ns, now_ns);
    if (!wait_start.kind || end_ns < wait_start.time_ns || recording->pause_reasons ||
        (recording->settings.is_sync_enabled &&
         duration_ns < (uint64_t)recording->settings.sync_threshold_ns))
        return;
    uint32_t lock_id = intern_lock(java_find_jvm(image), &wait_start);
    RECORD(recording, RECORD_WAIT,
           .wait = {CLAMP(recording_convert_time(recording, end_ns), duration_ns, now_ns),
                    duration_ns, thread->recorded_thread->id, thread->wait_stack_id, lock_id});
}

static bool is_in_jvm_library(const RecordedProcess *image, uint32_t location_id) {
    const StackInterner *interner = image->recording->interner;
    const LocationRecord *record = stack_interner_find_location(interner, location_id);
    FOR_EACH_LOAD_OBJECT(object, image->process->space->modules) {
        if (record && record->object_id && java_is_jvm_library(object->module) &&
            GPOINTER_TO_UINT(g_hash_table_lookup(interner->object_ids, object->module)) ==
                record->object_id)
            return true;
    }
    return false;
}

bool java_monitors_is_internal_wait(RecordedProcess *image, uint32_t stack_id) {
    Jvm *jvm = java_find_jvm(image);
    if (!jvm || !jvm->endpoint || !stack_id)
        return false;
    uint32_t location_id = image->recording->interner->stacks.pairs[stack_id].second;
    void *key = GUINT_TO_POINTER(location_id), *is_internal;
    if (!g_hash_table_lookup_extended(jvm->internal_locations, key, nullptr, &is_internal)) {
        is_internal = GINT_TO_POINTER(is_in_jvm_library(image, location_id));
        g_hash_table_insert(jvm->internal_locations, key, is_internal);
    }
    return is_internal;
}
