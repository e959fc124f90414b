#include "tracer/syscalls/restart_policy.h"

#include <errno.h>
#include <signal.h>

bool restart_policy_is_restart_result(int64_t result) {
    return result <= RESULT_ERESTARTSYS && result >= RESULT_ERESTART_RESTARTBLOCK;
}

bool restart_policy_is_interrupted_result(int64_t result) {
    return result == -EINTR || restart_policy_is_restart_result(result);
}

int64_t restart_policy_merge_result(uint64_t transferred_bytes, int64_t result) {
    if (transferred_bytes)
        return (int64_t)(transferred_bytes + (uint64_t)MAX(result, 0));
    return restart_policy_is_interrupted_result(result) ? RESULT_ERESTARTNOHAND : result;
}

bool restart_policy_is_signal_ignored(int signal_number, uint64_t ignored_mask,
                                      uint64_t handled_mask) {
    const uint64_t ignored_by_default_mask =
        1 << (SIGCHLD - 1) | 1 << (SIGCONT - 1) | 1 << (SIGURG - 1) | 1 << (SIGWINCH - 1);
    return (ignored_mask | (ignored_by_default_mask & ~handled_mask)) >> (signal_number - 1) & 1;
}

uint64_t restart_policy_get_syscall_start(const Activity *activity, const ThreadClocks *clocks,
                                          uint64_t now_ns) {
    return clocks->timeslice_count - activity->clocks.timeslice_count <= 1 ? activity->start_time_ns
                                                                           : now_ns;
}

uint64_t restart_policy_backdate_start(uint64_t start_ns, uint64_t blocked_ns, uint64_t now_ns) {
    return MIN(start_ns, now_ns - MIN(blocked_ns, now_ns));
}

bool restart_policy_get_elapsed_time(uint64_t start_ns, uint64_t now_ns, uint64_t *elapsed_ns) {
    if (now_ns - start_ns < RESTART_TOLERANCE_NS)
        return false;
    *elapsed_ns = now_ns - start_ns - RESTART_TOLERANCE_NS;
    return true;
}

bool restart_policy_shorten_milliseconds(uint64_t *timeout_ms, uint64_t elapsed_ns) {
    if ((int)*timeout_ms <= 0)
        return false;
    *timeout_ms = (uint32_t)*timeout_ms - MIN(elapsed_ns / MILLISECOND, (uint32_t)*timeout_ms);
    return true;
}

bool restart_policy_shorten_timespec(struct timespec *timeout, uint64_t elapsed_ns) {
    if (timeout->tv_sec > INT_MAX)
        return false;
    uint64_t timeout_ns = time_convert_from_timespec(*timeout);
    *timeout = time_convert_to_timespec(timeout_ns - MIN(elapsed_ns, timeout_ns));
    return true;
}

size_t restart_policy_advance_iovecs(const struct iovec *iovecs, size_t iovec_count,
                                     uint64_t transferred_bytes, struct iovec *remaining_iovecs,
                                     size_t capacity) {
    size_t remaining_count = 0;
    for (size_t i = 0; i < iovec_count; i++) {
        size_t skipped_bytes = MIN(transferred_bytes, iovecs[i].iov_len);
        transferred_bytes -= skipped_bytes;
        if (skipped_bytes == iovecs[i].iov_len)
            continue;
        if (remaining_count == capacity)
            return 0;
        remaining_iovecs[remaining_count++] =
            (struct iovec){GSIZE_TO_POINTER((uintptr_t)iovecs[i].iov_base + skipped_bytes),
                           iovecs[i].iov_len - skipped_bytes};
    }
    return remaining_count;
}
