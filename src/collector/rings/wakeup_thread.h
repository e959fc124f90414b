/* A thread that converts the stub's futex wakeups to writes to an eventfd, which the recorder
 * polls. It also owns the robust futex by which the stub detects the recorder's exit. */
#pragma once

#include <glib.h>

#include "stub/abi.h"

typedef struct WakeupThread WakeupThread;

/* Writes to the eventfd `wakeup_fd` whenever the stub signals. Returns null on failure. */
WakeupThread *wakeup_thread_start(StubSharedMemory *shared, int wakeup_fd, GError **error);

/* Releases the robust futex, joins the thread and frees `wakeup_thread`. */
void wakeup_thread_stop(WakeupThread *wakeup_thread);

/* Wakes all threads that wait on `futex_word`, which is in the shared memory. */
void wakeup_thread_wake_futex(_Atomic uint32_t *futex_word);
