/* The state of one JVM and its threads, shared by the files of this directory. */
#pragma once

#include "collector/runtimes/java/java_attach.h"
#include "collector/runtimes/java/java_names.h"
#include "collector/runtimes/java/java_objects.h"
#include "collector/shared/time_accumulator.h"

/* The times are CLOCK_MONOTONIC. */
typedef struct Jvm {
    RecordedProcess *image;
    AgentEndpoint *endpoint; /* null if the agent will not be loaded */
    JavaAttach *attach;      /* null unless an attach is in progress */
    bool is_launched_with_agent;
    uint64_t detected_ns, next_attach_step_ns;
    bool has_reported_slow_attach;

    int connection_fd; /* -1 until the agent has connected */
    bool is_handshake_done;
    int stack_signal;       /* the signal that requests the stack of a running thread, or 0 */
    uint64_t busy_until_ns; /* until then, the socket is read every BUSY_POLL_TIMEOUT_NS */
    uint64_t last_request_id;
    unsigned unanswered_signal_count; /* since the last response to a signal */
    uint64_t lost_event_count;        /* of the messages from unknown threads */

    JavaNameTable *name_table;
    JavaObjects *objects;
    GHashTable *threads;            /* JavaThreads, by `namespace_tid` */
    GHashTable *lock_ids;           /* by 2 * object id, plus 1 for AGENT_MONITOR_ENTER */
    GHashTable *internal_locations; /* by location id: whether it is in the JVM's libraries */
} Jvm;

typedef struct JavaThread {
    RecordedThread *recorded_thread;
    pid_t namespace_tid;     /* in the JVM's PID namespace */
    AgentMessage wait_start; /* the message that started the current wait; kind 0 if none */
    uint32_t wait_stack_id;
    GQueue pending_requests;   /* java_clock.c's StackRequests, oldest first */
    uint64_t cpu_request_id;   /* the request for the CPU sample in progress, or 0 */
    bool is_in_signal_handler; /* that sample interrupted the agent's handler */
    uint64_t sleep_request_id; /* the request for the latest sleep sample, or 0 */
} JavaThread;

/* Returns the JVM that runs in `image`, or null. */
Jvm *java_find_jvm(const RecordedProcess *image);

/* Returns the state of `recorded_thread`, or null if java_get_thread() has not created it. */
JavaThread *java_find_thread(const RecordedThread *recorded_thread);

/* Returns the state of `recorded_thread`, and creates it if necessary. Precondition: its image has
 * a JVM. */
JavaThread *java_get_thread(RecordedThread *recorded_thread);

/* Returns whether `module` is libjvm.so or the launcher's library, libjli.so. */
bool java_is_jvm_library(const Module *module);

/* ---- java_monitors.c ---- */

/* Handles AGENT_MONITOR_ENTER or AGENT_MONITOR_WAIT. */
void java_monitors_begin_wait(JavaThread *thread, const JavaPacket *packet);

/* Records the current wait of `thread`, if any, as ending at the CLOCK_MONOTONIC time `end_ns`. */
void java_monitors_end_wait(JavaThread *thread, uint64_t end_ns);

/* Implements Runtime.is_internal_wait. A native wait is internal if the JVM's libraries call it:
 * either an idle worker, or the implementation of a monitor wait that the agent reports. */
bool java_monitors_is_internal_wait(RecordedProcess *image, uint32_t stack_id);

/* ---- java_clock.c ---- */

/* Handles AGENT_STACK. Ignores a response whose request is no longer pending. */
void java_clock_handle_stack(JavaThread *java_thread, const JavaPacket *packet);
