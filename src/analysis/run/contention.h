/* Lock contention: the locks that threads waited for, with the stacks of the waiters and holders.
 */
#pragma once

#include "analysis/model/view.h"

/* The wait time that one stack incurred or caused. */
typedef struct {
    uint32_t trace_id;
    Amount time_ns;
    Amount wait_count;            /* 0 if the time comes only from clock samples */
    const WaitEvent *latest_wait; /* prevents counting one wait twice */
} LockStack;

typedef struct {
    Lock lock;
    const char *name;  /* its symbol, or else its address; owned by the profile */
    Amount time_ns;    /* of its traced waits, or of its clock samples if it has none */
    Amount wait_count; /* of its traced waits */
    Amount max_wait_ns;
    Amount sampled_ns;     /* the time of the clock samples blocked on it */
    GArray *waiter_stacks; /* LockStack, in descending order of time */
    GArray *holder_stacks;
    bool is_runtime_internal; /* idle threads of a managed runtime wait on it; sorted last */
} Contention;

/* Returns a new array with a Contention for each lock, in descending order of wait time. A global
 * variable is one lock in all processes of its program. A futex that is not part of a traced lock
 * is a separate lock. */
GArray *contention_list_locks(View *view);

/* Returns whether the lock of `contention` provides mutual exclusion, as opposed to signaling that
 * work is available. */
bool contention_is_mutual_exclusion(Profile *profile, const Contention *contention);

/* Returns the name of `lock`, as in Contention.name. `profile` owns it. */
const char *contention_get_lock_name(Profile *profile, const Lock *lock);

/* One edge of a deadlock. */
typedef struct {
    unsigned cycle_number; /* from 1 */
    DeadlockEvent edge;
} DeadlockStep;

/* Returns a new array of the DeadlockSteps of each distinct cycle in the selected processes, in
 * cycle order. */
GArray *contention_list_deadlocks(const View *view);
