/* Waits for tracees, and classifies each wait status. No other module waits for them. */
#pragma once

#include "arch/x86_64/page.h"
#include "base/error.h"
#include "base/for_each.h"
#include "base/time.h"

typedef enum {
    WAIT_TERMINATED,  /* `value` is the wait status */
    WAIT_SIGNAL_STOP, /* the signal `value` is about to be delivered */
    WAIT_EVENT_STOP,  /* an interrupt, a new thread's first stop, or a job control change */
    WAIT_GROUP_STOP,  /* the stop signal `value` is in effect */
    WAIT_CLONE_STOP,  /* a clone, fork or vfork created the thread `value` */
    WAIT_EXEC_STOP,   /* `value` is the id that the thread had before the exec */
    WAIT_EXIT_STOP,   /* `value` is the wait status that the thread will exit with */
    WAIT_SYSCALL_STOP,
} WaitStatusKind;

typedef struct {
    pid_t tid;
    WaitStatusKind kind;
    int value;
} WaitStatus;

/* Gets the next status of any tracee without blocking. Returns false if there is none. A
 * WAIT_SIGNAL_STOP is not consumed, so that the signal is still delivered if the tracer terminates:
 * resume the thread, or call wait_consume_stop(). */
bool wait_poll_any_thread(WaitStatus *status);

/* Like wait_poll_any_thread() for only `tid`, which avoids the kernel's scan of all tracees. */
bool wait_poll_thread(pid_t tid, WaitStatus *status);

/* Consumes the pending WAIT_SIGNAL_STOP of `tid`. */
void wait_consume_stop(pid_t tid);

/* Blocks SIGCHLD, and returns a signalfd that is readable after a status has arrived. */
int wait_open_signalfd(void);

/* Waits until `signal_fd` is readable or `timeout_ns` has elapsed, and consumes the signal. */
void wait_for_sigchld(int signal_fd, uint64_t timeout_ns);

/* Waits for the caller's own child `child_pid` to terminate, and reaps it. */
void wait_for_child(pid_t child_pid);
