/* Traces a tree of processes with ptrace, and reports their events to a client.
 *
 * A wait status updates the model in process.h as soon as it is collected, which any function that
 * waits can do. The client receives the resulting events later, from a queue. The thread of an
 * event stays suspended until tracer_finish_event(). */
#pragma once

#include "tracer/control/process.h"
#include "tracer/control/wait.h"

typedef enum {
    TRACE_PROCESS_START, /* after a fork or exec, before `thread` runs; not reported on attach */
    TRACE_THREAD_START,
    TRACE_THREAD_EXIT,  /* the exit stop; `value` is the wait status that the thread will exit with
                         */
    TRACE_THREAD_END,   /* `thread` has terminated */
    TRACE_PROCESS_END,  /* `value` is the wait status */
    TRACE_PROCESS_EXEC, /* the process image has ended, and TRACE_PROCESS_START follows */
    TRACE_SNAPSHOT,     /* the stop that suspend_request_snapshot() requested */
    TRACE_TRAP,         /* `thread` is stopped at a trap breakpoint */
    TRACE_SIGNAL,       /* the caught signal `value` was suppressed */
    TRACE_JOB_STOP,     /* the stop signal `value` has taken effect on `thread` */
} TraceEventKind;

typedef struct {
    TraceEventKind kind;
    Process *process;
    Thread *thread; /* null for the end of a process */
    int value;
} TraceEvent;

/* `injected_elf_file` is the ELF file of the code that the client maps into targets, or null. A
 * tracer is never freed: the exit of its process detaches the tracees. */
Tracer *tracer_new(GBytes *injected_elf_file);

/* Handles outstanding stops, then exits the tracer's process with status 0. Precondition: the
 * caller is the main thread. */
[[noreturn]] void tracer_detach_and_exit(Tracer *tracer);

/* Returns the traced thread `tid`, or null. */
Thread *tracer_find_thread(const Tracer *tracer, pid_t tid);

/* Handles the wait statuses that are ready. If there is none, waits up to `timeout_ns` for one. */
void tracer_collect_statuses(Tracer *tracer, uint64_t timeout_ns);

/* Polls only the threads in `tracer->snapshot_tids`, and removes from it those that had a status.
 */
void tracer_collect_snapshots(Tracer *tracer);

/* Removes the oldest event from the queue, or returns false if it is empty. The caller must pass
 * `event` to tracer_finish_event(), which resumes its thread. */
bool tracer_pop_event(Tracer *tracer, TraceEvent *event);
void tracer_finish_event(TraceEvent *event);

/* Handles one `status`. Exported for inject.c, which intercepts the statuses of its thread. */
void tracer_handle_status(Tracer *tracer, const WaitStatus *status);
