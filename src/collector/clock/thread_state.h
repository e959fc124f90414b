/* Classifies why a blocked thread is off the CPU. */
#pragma once

#include "collector/recording/recorded_process.h"

typedef struct {
    ThreadState state;
    uint32_t lock_id;    /* of its RECORD_LOCK, in STATE_LOCK */
    long syscall_number; /* the original one, even if the kernel reports restart_syscall */
    Address pc;
} SleepInfo;

/* Replaces `sleep_info`, which describes the thread's previous sleep, with its current one.
 * Precondition: the thread's `activity` has just been updated. */
void thread_state_classify_sleep(RecordedThread *recorded_thread, SleepInfo *sleep_info);
