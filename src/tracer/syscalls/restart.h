/* Makes an interrupted system call complete as if no ptrace stop had occurred.
 *
 * A stop makes some calls fail with EINTR or return a short count, and a restart resets a timeout.
 * While a thread is stopped, its registers show the call as the program made it. When it resumes,
 * the remainder of the call, its continuation, executes in the injected code, which needs no
 * tracer. */
#pragma once

#include "tracer/control/process.h"

/* Records the interrupted call of `thread`, at a stop that the program must not observe. */
void restart_handle_stop(Thread *thread);

/* Handles a `signal_number` that is about to be delivered to the program. It may interrupt a call
 * only if the program does not ignore it. Returns whether a signal handler will run. */
bool restart_handle_signal(Thread *thread, int signal_number);

/* Sets `thread->registers` to execute the continuation of the interrupted call, if it needs one. */
void restart_prepare_continuation(Thread *thread);

/* Writes the continuation's registers to a thread that will stay suspended, so that it executes the
 * continuation even if the tracer is killed. `thread->registers` still shows the original call. */
void restart_commit_continuation(Thread *thread);

/* Estimates when a thread that is blocked in a call with a timeout entered it. Must be called
 * immediately before interrupting the thread. */
void restart_estimate_syscall_start(Thread *thread);

/* Returns whether, according to `thread->activity`, a stop could observably change a blocked
 * call. */
bool restart_is_stop_unsafe(Thread *thread);

/* Returns registers that repeat the interrupted call on resumption without the kernel's restart
 * logic, or a copy of `registers` if the call is not to be restarted. */
Registers restart_get_rewound_registers(const Registers *registers);
