/* Finds threads that wait in a cycle for each other's pthread mutexes. It needs no hook: the kernel
 * reports the futex on which a thread is blocked, and glibc stores the owner's tid in the same
 * pthread_mutex_t. */
#pragma once

#include "collector/recording/recording.h"

/* Records each cycle once. Suspends only the threads of a suspected cycle. */
void deadlock_detect_cycles(Recording *recording);
