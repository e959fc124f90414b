/* The time that each thread spent in each state, in time buckets of equal length. */
#pragma once

#include "analysis/model/view.h"

typedef struct {
    uint64_t bucket_ns; /* the first bucket starts at time 0 */
    unsigned bucket_count;
    Amount *times_ns; /* see thread_states_get_bucket() */
} ThreadStates;

/* Divides `duration_ns` into at most `max_bucket_count` buckets, none shorter than the clock
 * interval. `thread_ids` has the uint32_t id of the thread for each row. */
ThreadStates thread_states_sum_buckets(const View *view, const GArray *thread_ids,
                                       uint64_t duration_ns, unsigned max_bucket_count);

/* Returns the nanoseconds, indexed by ThreadState, of the thread at `row_index` in the bucket
 * `bucket_index`. */
static inline Amount *thread_states_get_bucket(const ThreadStates *states, size_t row_index,
                                               size_t bucket_index) {
    return &states->times_ns[(row_index * states->bucket_count + bucket_index) * STATE_COUNT];
}

static inline void thread_states_clear(ThreadStates *states) {
    g_free(states->times_ns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThreadStates, thread_states_clear)
