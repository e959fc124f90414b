/* The decisions and arithmetic of system call restart. These functions access no process and no
 * clock: times and /proc values are arguments. */
#pragma once

#include <sys/uio.h>

#include "tracer/control/process.h"

/* Kernel-internal results of a system call that will be restarted. */
enum {
    RESULT_ERESTARTSYS = -512,
    /* Restarted unless a signal handler runs, which is exactly when an untraced program gets
     * EINTR. */
    RESULT_ERESTARTNOHAND = -514,
    /* Resumed through restart_syscall. */
    RESULT_ERESTART_RESTARTBLOCK = -516,
};

/* A timeout that has run for less than RESTART_TOLERANCE_NS may restart in full, since it is below
 * the timer resolution. It is also the error allowed for in a call's start time. */
constexpr uint64_t RESTART_TOLERANCE_NS = MILLISECOND;

/* Returns whether the kernel restarts a call whose result is `result`. */
bool restart_policy_is_restart_result(int64_t result);

/* Returns whether a continuation that ended with `result` was itself interrupted. */
bool restart_policy_is_interrupted_result(int64_t result);

/* Returns the result that the program must get when a continuation ends with `result` after
 * `transferred_bytes` were transferred earlier. */
int64_t restart_policy_merge_result(uint64_t transferred_bytes, int64_t result);

/* Returns whether `signal_number` has no effect on an untraced program. The masks are the SigIgn
 * and SigCgt fields of its status file. */
bool restart_policy_is_signal_ignored(int signal_number, uint64_t ignored_mask,
                                      uint64_t handled_mask);

/* Returns when a stopped thread entered its interrupted call. `activity` is its last recorded
 * state, blocked in a call with the same number, and `clocks` are its current clocks. That is the
 * same call only if the thread was scheduled at most once since, for the stop; otherwise the result
 * is `now_ns`. */
uint64_t restart_policy_get_syscall_start(const Activity *activity, const ThreadClocks *clocks,
                                          uint64_t now_ns);

/* Returns the earlier of `start_ns` and the time `blocked_ns` before `now_ns`. */
uint64_t restart_policy_backdate_start(uint64_t start_ns, uint64_t blocked_ns, uint64_t now_ns);

/* Sets `elapsed_ns` to the time to subtract from the timeout of a call that started at `start_ns`.
 * It is RESTART_TOLERANCE_NS too small, because a call must never time out early. Returns false if
 * the timeout may restart in full. */
bool restart_policy_get_elapsed_time(uint64_t start_ns, uint64_t now_ns, uint64_t *elapsed_ns);

/* The two restart_policy_shorten_*() functions subtract `elapsed_ns` from a timeout, saturating at
 * 0. They return false, changing nothing, for a timeout that needs no adjustment: `timeout_ms`,
 * which holds an int, is not positive, or `timeout` exceeds INT_MAX seconds. */
bool restart_policy_shorten_milliseconds(uint64_t *timeout_ms, uint64_t elapsed_ns);
bool restart_policy_shorten_timespec(struct timespec *timeout, uint64_t elapsed_ns);

/* Stores in `remaining_iovecs` the parts of `iovecs` that follow the first `transferred_bytes`.
 * Returns their count, or 0 if there are none or more than `capacity`. */
size_t restart_policy_advance_iovecs(const struct iovec *iovecs, size_t iovec_count,
                                     uint64_t transferred_bytes, struct iovec *remaining_iovecs,
                                     size_t capacity);
