/* Stops and resumes threads. Suspensions are counted: a thread runs only if its own count and that
 * of its address space are 0, and suspend_all_threads() is not in effect. */
#pragma once

#include "tracer/control/tracer.h"

/* Requests a TRACE_SNAPSHOT event for `thread`. Does not wait. */
void suspend_request_snapshot(Thread *thread);

/* Waits until `thread` is stopped. Returns false if it has exited or cannot be stopped now. In
 * either case the caller must call suspend_resume_thread(), and must own a reference until then. */
[[nodiscard]] bool suspend_thread(Thread *thread);

/* Decrements the suspend count of `thread`, and resumes it if no suspension remains. */
void suspend_resume_thread(Thread *thread);

typedef enum {
    /* Does not stop blocked threads whose system call a stop would observably change. */
    SUSPEND_IF_RESTARTABLE,
    /* Also stops threads that SUSPEND_IF_RESTARTABLE skips, after a timeout, if no other thread can
       be stopped. */
    SUSPEND_AT_LEAST_ONE,
} SuspendMode;

/* Returns when no thread in the address space of `process` executes the program's code. A thread
 * that is not THREAD_STOPPED is then blocked in the kernel, at the position in its `activity`. */
void suspend_address_space(Process *process, SuspendMode mode);

/* Reverts one suspend_address_space() of `process`. */
void suspend_resume_address_space(Process *process);

/* Stops the blocked threads that have woken since suspend_address_space(). */
void suspend_woken_threads(Process *process);

/* Returns the stopped thread of `process` that has the highest priority for executing injected
 * code, or null. */
[[nodiscard]] Thread *suspend_find_stopped_thread(const Process *process);

/* Like suspend_find_stopped_thread(), but falls back to a thread of a vfork child, whose parent
 * cannot stop until the child exits or calls exec. */
[[nodiscard]] Thread *suspend_find_stopped_thread_in_space(const Process *process);

/* Suspends every traced thread as SUSPEND_IF_RESTARTABLE does, until suspend_resume_all_threads().
 * Call it again to stop threads that have woken since. */
void suspend_all_threads(Tracer *tracer);
void suspend_resume_all_threads(Tracer *tracer);

/* Detaches from `process` and unregisters it. Precondition: all its threads are stopped. */
void suspend_detach_process(Process *process);

/* Waits for all requested stops, and prepares each stopped thread to run untraced. */
void suspend_prepare_detach(Tracer *tracer);

/* Resumes `thread` if it is stopped and not suspended. Exported for tracer.c. */
void suspend_resume_thread_if_allowed(Thread *thread);

/* Resumes `thread`, delivering `signal_number`, from a stop in which it cannot stay suspended.
 * Requests another stop first if one is needed. Exported for tracer.c. */
void suspend_continue_thread(Thread *thread, int signal_number);
