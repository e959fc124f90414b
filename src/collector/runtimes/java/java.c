#include "collector/runtimes/java/java.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collector/recording/target_files.h"
#include "collector/runtimes/java/java_clock.h"
#include "collector/runtimes/java/java_launch.h"
#include "collector/runtimes/java/jvm.h"
#include "collector/runtimes/runtime.h"

/* The JVM's default object sampling interval. It estimates a total of 0.1 GB to within 7%. */
constexpr int DEFAULT_SAMPLING_INTERVAL_BYTES = 512 << 10;

/* The socket buffers about 500 messages. It is not in the poll set, because a wakeup for each
 * message would add more overhead to the target than sending it. If one event loop iteration
 * receives BUSY_MESSAGE_COUNT messages, the poll timeout is BUSY_POLL_TIMEOUT_NS for
 * BUSY_DURATION_NS. */
constexpr int BUSY_MESSAGE_COUNT = 32;
constexpr uint64_t BUSY_POLL_TIMEOUT_NS = 250 * MICROSECOND;
constexpr uint64_t BUSY_DURATION_NS = 30 * MILLISECOND;

constexpr uint64_t ATTACH_WARNING_THRESHOLD_NS = 10 * SECOND;

typedef struct {
    Jvm *jvm;                     /* null unless the image is a JVM */
    unsigned module_change_count; /* ModuleMap.change_count at the last search for libjvm.so */
} JavaProcessState;

typedef struct {
    JavaThread *thread; /* created on demand */
} JavaThreadState;

static JavaProcessState *get_process_state(const RecordedProcess *image) {
    return data_source_get_process_state(&java_data_source, image);
}

static JavaThreadState *get_thread_state(const RecordedThread *recorded_thread) {
    return data_source_get_thread_state(&java_data_source, recorded_thread);
}

Jvm *java_find_jvm(const RecordedProcess *image) {
    return get_process_state(image)->jvm;
}

JavaThread *java_find_thread(const RecordedThread *recorded_thread) {
    return get_thread_state(recorded_thread)->thread;
}

static bool check_settings(const CollectorSettings *settings, GError **error) {
    return !settings->is_java_enabled || agent_endpoint_is_supported() ||
           FAIL(error,
                "this perfdbg was built without a JDK, so it cannot record Java; install one "
                "(Debian's default-jdk-headless), and run cmake and the build again");
}

/* Returns the agent's object sampling interval, or 0 for every object. */
static uint64_t get_sampling_interval_bytes(const RecordedProcess *image) {
    uint64_t requested_bytes = image->recording->settings.heap_sample_bytes;
    return requested_bytes == 1 ? 0
           : requested_bytes    ? MIN(requested_bytes, INT32_MAX)
                                : DEFAULT_SAMPLING_INTERVAL_BYTES;
}

static void report_java_unrecorded(Jvm *jvm, const char *reason) {
    g_autofree char *text =
        g_strdup_printf("Java is not recorded in process %d: %s", jvm->image->process->pid, reason);
    recorded_process_add_note(jvm->image, NOTE_WARNING, text);
}

static Jvm *jvm_new(RecordedProcess *image) {
    Jvm *jvm = get_process_state(image)->jvm = g_new(Jvm, 1);
    *jvm = (Jvm){image,
                 .detected_ns = time_get_monotonic_ns(),
                 .connection_fd = -1,
                 .name_table = java_names_new(image->recording->interner),
                 .objects = java_objects_new(image),
                 .threads = g_hash_table_new(nullptr, nullptr),
                 .lock_ids = g_hash_table_new(nullptr, nullptr),
                 .internal_locations = g_hash_table_new(nullptr, nullptr)};
    g_autoptr(GError) error = nullptr;
    if (!image->recording->settings.is_java_enabled)
        recorded_process_add_note(
            image, NOTE_WARNING,
            "this is a JVM; for its Java methods and objects, record with 'collect -j on' or "
            "'collector java on'");
    else if (!(jvm->endpoint =
                   agent_endpoint_open(image->process, get_sampling_interval_bytes(image), &error)))
        report_java_unrecorded(jvm, error->message);
    return jvm;
}

static bool launch_with_agent(Jvm *jvm, const char *option_prefix) {
    g_autofree char *agent_option = g_strdup_printf("%s-agentpath:%s=%s", option_prefix,
                                                    agent_endpoint_get_library_path(jvm->endpoint),
                                                    agent_endpoint_get_options(jvm->endpoint));
    /* The JVM does not report the objects that it allocates in a thread-local allocation buffer
     * (TLAB). */
    g_autofree char *no_tlab_option = get_sampling_interval_bytes(jvm->image)
                                          ? nullptr
                                          : g_strconcat(option_prefix, "-XX:-UseTLAB", nullptr);
    return java_launch_add_arguments(jvm->image->process->threads->pdata[0],
                                     (const char *[]){agent_option, no_tlab_option, nullptr});
}

static void start_process(RecordedProcess *image) {
    const char *option_prefix =
        image->is_recorded_from_start ? java_launch_get_option_prefix(image->process) : nullptr;
    /* A JVM that cannot load its agent fails to start, and a different root directory may have an
     * incompatible libc. */
    if (!option_prefix || !target_files_has_same_root(image->process))
        return;
    Jvm *jvm = jvm_new(image);
    jvm->is_launched_with_agent = jvm->endpoint && launch_with_agent(jvm, option_prefix);
    if (jvm->endpoint && !jvm->is_launched_with_agent)
        jvm->attach = java_attach_new(image->process, jvm->endpoint);
}

bool java_is_jvm_library(const Module *module) {
    return g_str_has_suffix(module_get_path(module), "/libjvm.so") ||
           g_str_has_suffix(module_get_path(module), "/libjli.so");
}

static void detect_jvm(RecordedProcess *image) {
    const ModuleMap *modules = image->process->space->modules;
    /* A forked child has libjvm.so mapped, but none of the JVM's threads. */
    if (image->process->is_forked ||
        get_process_state(image)->module_change_count == modules->change_count)
        return;
    get_process_state(image)->module_change_count = modules->change_count;
    FOR_EACH_LOAD_OBJECT(object, modules) {
        if (!g_str_has_suffix(module_get_path(object->module), "/libjvm.so"))
            continue;
        Jvm *jvm = jvm_new(image);
        if (jvm->endpoint)
            jvm->attach = java_attach_new(image->process, jvm->endpoint);
        return;
    }
}

static void advance_attach(Jvm *jvm) {
    uint64_t now_ns = time_get_monotonic_ns(), age_ns = now_ns - jvm->detected_ns;
    if (now_ns < jvm->next_attach_step_ns)
        return;
    jvm->next_attach_step_ns = now_ns + MIN(age_ns / 8, SECOND);
    g_autoptr(GError) error = nullptr;
    JavaAttachStatus status = java_attach_advance_state(jvm->attach, &error);
    if (status == JAVA_ATTACH_FAILED)
        report_java_unrecorded(jvm, error->message);
    if (status != JAVA_ATTACH_PENDING) {
        g_clear_pointer(&jvm->attach, java_attach_free);
        /* /proc/PID/map_files requires privilege, so the library must be opened before it is
         * unlinked. */
        recorded_process_update_load_objects(jvm->image);
        agent_endpoint_remove_library(jvm->endpoint);
    } else if (age_ns > ATTACH_WARNING_THRESHOLD_NS && !jvm->has_reported_slow_attach) {
        jvm->has_reported_slow_attach = true;
        recorded_process_add_note(jvm->image, NOTE_WARNING,
                                  "a JVM has not responded to the attach request for 10 s, and "
                                  "Java is not recorded until it does; if "
                                  "it is not stopped, start it under perfdbg");
    }
}

JavaThread *java_get_thread(RecordedThread *recorded_thread) {
    JavaThreadState *state = get_thread_state(recorded_thread);
    if (!state->thread) {
        state->thread = g_new(JavaThread, 1);
        *state->thread = (JavaThread){recorded_thread,
                                      target_files_get_namespace_tid(recorded_thread->thread->tid)};
        g_hash_table_insert(java_find_jvm(recorded_thread->image)->threads,
                            GINT_TO_POINTER(state->thread->namespace_tid), state->thread);
    }
    return state->thread;
}

static JavaThread *find_thread_by_tid(Jvm *jvm, pid_t namespace_tid) {
    JavaThread *thread = g_hash_table_lookup(jvm->threads, GINT_TO_POINTER(namespace_tid));
    if (thread)
        return thread;
    FOR_EACH_RECORDED_THREAD(recorded_thread, jvm->image) {
        if (java_get_thread(recorded_thread)->namespace_tid == namespace_tid)
            return java_find_thread(recorded_thread);
    }
    return nullptr;
}

static void handle_handshake(Jvm *jvm, const JavaPacket *packet) {
    RecordedProcess *image = jvm->image;
    if (jvm->is_handshake_done)
        return;
    jvm->is_handshake_done = true;
    /* The threads that are already blocked must be sampled again, for their Java stacks. */
    CALL_DATA_SOURCES(image->recording, invalidate_stacks, image);
    size_t offset = 0;
    const char *version = java_packet_read_string(packet, &offset);
    RECORD(image->recording, RECORD_NOTE,
           .note = {image->id, NOTE_JAVA, get_sampling_interval_bytes(image), version});
    java_names_set_class_path(jvm->name_table, image->process->pid,
                              java_packet_read_string(packet, &offset));
    if (packet->header.value == SIGURG || packet->header.value == SIGWINCH)
        jvm->stack_signal = (int)packet->header.value;
    else if (image->recording->settings.is_clock_enabled)
        recorded_process_add_note(
            image, NOTE_WARNING,
            "a JVM's CPU time has no Java stacks: it is not HotSpot, or its program uses both "
            "SIGURG and SIGWINCH");
    if (!jvm->is_launched_with_agent && image->recording->settings.is_clock_enabled)
        RECORD(image->recording, RECORD_NOTE,
               .note = {image->id, NOTE_WARNING, 0,
                        "in Java code compiled before the attach, a short inlined method's time "
                        "may be attributed to its caller"});
    if (packet->header.flags & AGENT_NO_OBJECT_SAMPLING)
        recorded_process_add_note(
            image, NOTE_WARNING,
            "a JVM's objects are not recorded, since another agent samples them");
    else if (!jvm->is_launched_with_agent && !get_sampling_interval_bytes(image))
        recorded_process_add_note(
            image, NOTE_WARNING,
            "some objects of an attached JVM are not reported; to count all of them, start it "
            "under perfdbg");
}

/* Returns the thread `packet->header.tid`. If it is unknown, increments `lost_event_count` and
 * returns null. */
static JavaThread *find_event_thread(Jvm *jvm, const JavaPacket *packet) {
    JavaThread *thread = find_thread_by_tid(jvm, packet->header.tid);
    jvm->lost_event_count += !thread;
    return thread;
}

static void handle_object(Jvm *jvm, const JavaThread *thread, const JavaPacket *packet) {
    if (jvm->image->recording->pause_reasons)
        return;
    java_objects_add_allocation(
        jvm->objects,
        &(SiteRecord){SITE_OBJECT, thread->recorded_thread->id,
                      java_names_intern_stack(jvm->name_table, packet), packet->header.value,
                      java_names_get_class_name(jvm->name_table, packet->header.id)});
}

/* `packet->header.kind` is untrusted; a packet of an unknown kind is ignored. */
static void handle_packet(Jvm *jvm, const JavaPacket *packet) {
    JavaThread *thread;
    switch (packet->header.kind) {
    case AGENT_HANDSHAKE:
        handle_handshake(jvm, packet);
        break;
    case AGENT_METHOD:
        java_names_add_method(jvm->name_table, packet);
        break;
    case AGENT_CLASS:
        java_names_add_class(jvm->name_table, packet);
        break;
    case AGENT_OBJECT:
        if ((thread = find_event_thread(jvm, packet)))
            handle_object(jvm, thread, packet);
        break;
    case AGENT_MONITOR_ENTER:
    case AGENT_MONITOR_WAIT:
        if ((thread = find_event_thread(jvm, packet)))
            java_monitors_begin_wait(thread, packet);
        break;
    case AGENT_WAIT_END:
        if ((thread = find_event_thread(jvm, packet)))
            java_monitors_end_wait(thread, packet->header.time_ns);
        break;
    case AGENT_STACK:
        /* A response can arrive after its thread has exited, which loses no event. */
        if ((thread = find_thread_by_tid(jvm, packet->header.tid)))
            java_clock_handle_stack(thread, packet);
        break;
    }
}

/* Receives only the packets that are already queued, because the JVM can send faster than this
 * function receives. */
static void receive_packets(Jvm *jvm) {
    static JavaPacket packet;
    if (jvm->connection_fd < 0 && jvm->endpoint)
        jvm->connection_fd = agent_endpoint_accept_connection(jvm->endpoint);
    int queued_bytes = 0;
    if (jvm->connection_fd < 0 || ioctl(jvm->connection_fd, FIONREAD, &queued_bytes) != 0)
        return;
    unsigned packet_count = 0;
    for (ssize_t size; queued_bytes > 0; queued_bytes -= (int)size, packet_count++) {
        size = recv(jvm->connection_fd, &packet, sizeof packet.header + AGENT_MAX_PAYLOAD_BYTES,
                    MSG_TRUNC);
        /* If the JVM exits with an unread request, one recv() fails with ECONNRESET, but the queued
         * packets remain readable. */
        if (size < 0 && errno == ECONNRESET)
            size = 0;
        else if (size <= 0)
            return;
        if ((size_t)size < sizeof packet.header)
            continue;
        packet.payload_size = MIN(size - sizeof packet.header, AGENT_MAX_PAYLOAD_BYTES);
        packet.bytes[packet.payload_size] = '\0';
        handle_packet(jvm, &packet);
    }
    if (packet_count >= BUSY_MESSAGE_COUNT)
        jvm->busy_until_ns = time_get_monotonic_ns() + BUSY_DURATION_NS;
}

static void poll_process(RecordedProcess *image) {
    if (!java_find_jvm(image))
        detect_jvm(image);
    Jvm *jvm = java_find_jvm(image);
    if (jvm && jvm->attach)
        advance_attach(jvm);
    if (jvm)
        receive_packets(jvm);
}

static uint64_t get_poll_timeout(const Recording *recording, uint64_t now_ns) {
    FOR_EACH_POINTER (const RecordedProcess, image, recording->images) {
        const Jvm *jvm = java_find_jvm(image);
        if (jvm && now_ns < jvm->busy_until_ns)
            return BUSY_POLL_TIMEOUT_NS;
    }
    return UINT64_MAX;
}

/* Records all messages that the agent has sent so far. */
static void flush_process(RecordedProcess *image) {
    Jvm *jvm = java_find_jvm(image);
    if (!jvm)
        return;
    receive_packets(jvm);
    java_objects_end_slice(jvm->objects);
}

static void end_thread(RecordedThread *recorded_thread) {
    Jvm *jvm = java_find_jvm(recorded_thread->image);
    if (!jvm)
        return;
    receive_packets(jvm);
    JavaThread *thread = g_steal_pointer(&get_thread_state(recorded_thread)->thread);
    if (!thread)
        return;
    /* An unfinished monitor enter is contention, so it is recorded. An unfinished Object.wait() is
     * only an idle thread. */
    if (thread->wait_start.kind == AGENT_MONITOR_ENTER)
        java_monitors_end_wait(thread, time_get_monotonic_ns());
    g_queue_clear_full(&thread->pending_requests, g_free);
    g_hash_table_remove(jvm->threads, GINT_TO_POINTER(thread->namespace_tid));
    g_free(thread);
}

static void end_process(RecordedProcess *image, EndKind kind) {
    Jvm *jvm = g_steal_pointer(&get_process_state(image)->jvm);
    if (!jvm)
        return;
    java_objects_end_slice(jvm->objects);
    if (jvm->lost_event_count)
        RECORD(image->recording, RECORD_NOTE,
               .note = {image->id, NOTE_LOST_EVENTS, jvm->lost_event_count,
                        "a JVM's agent sent events for unknown thread ids"});
    close(jvm->connection_fd);
    g_clear_pointer(&jvm->attach, java_attach_free);
    /* A JVM that continues to run may pass its options to a new JVM, which fails to start without
     * the library. */
    if (jvm->endpoint)
        agent_endpoint_close(jvm->endpoint, jvm->is_launched_with_agent && kind == END_UNRECORDED);
    java_names_free(jvm->name_table);
    java_objects_free(jvm->objects);
    g_hash_table_unref(jvm->threads);
    g_hash_table_unref(jvm->lock_ids);
    g_hash_table_unref(jvm->internal_locations);
    g_free(jvm);
}

static bool has_deferred_stacks(const RecordedThread *recorded_thread) {
    return java_find_thread(recorded_thread) != nullptr;
}

static const Runtime java_runtime = {
    .adjust_stack = java_clock_adjust_stack,
    .has_deferred_stacks = has_deferred_stacks,
    .defer_cpu_sample = java_clock_defer_cpu_sample,
    .refine_sleep_sample = java_clock_refine_sleep_sample,
    .is_internal_wait = java_monitors_is_internal_wait,
};

const DataSource java_data_source = {
    .process_state_size = sizeof(JavaProcessState),
    .thread_state_size = sizeof(JavaThreadState),
    .runtime = &java_runtime,
    .check_settings = check_settings,
    .get_poll_timeout = get_poll_timeout,
    .start_process = start_process,
    .poll_process = poll_process,
    .end_slice = flush_process,
    .flush_process = flush_process,
    .end_process = end_process,
    .end_thread = end_thread,
};
