/* The data source for traced lock waits and for deadlocks. */
#pragma once

#include "collector/recording/data_source.h"

extern const DataSource locks_data_source;

typedef struct {
    struct Wait *wait;  /* the current traced wait, or null */
    bool is_deadlocked; /* a deadlock that includes the thread has been recorded */
} LocksThread;

static inline LocksThread *locks_source_get_thread(const RecordedThread *recorded_thread) {
    return data_source_get_thread_state(&locks_data_source, recorded_thread);
}
