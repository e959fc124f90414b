/* The decisions and arithmetic of system call restart, with fixed clock and /proc values. */
#include "support/unit.h"

#include <errno.h>
#include <signal.h>

#include "arch/x86_64/syscall_numbers.h"
#include "tracer/syscalls/restart.h"
#include "tracer/syscalls/restart_policy.h"

constexpr uint64_t NOW_NS = 1000 * SECOND;

#define SIGNAL_BIT(signal_number) (UINT64_C(1) << ((signal_number) - 1))

static void test_elapsed_time_excludes_tolerance(void **) {
    static const struct {
        uint64_t blocked_ns;
        bool needs_adjustment;
        uint64_t expected_ns;
    } cases[] = {
        {0, false},
        {RESTART_TOLERANCE_NS - 1, false},
        {RESTART_TOLERANCE_NS, true, 0},
        {RESTART_TOLERANCE_NS + 3 * SECOND, true, 3 * SECOND},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t elapsed_ns = 0;
        assert_int_equal(
            restart_policy_get_elapsed_time(NOW_NS - cases[i].blocked_ns, NOW_NS, &elapsed_ns),
            cases[i].needs_adjustment);
        assert_int_equal(elapsed_ns, cases[i].expected_ns);
    }
}

static void test_millisecond_timeout_is_shortened(void **) {
    static const struct {
        uint64_t timeout_ms, elapsed_ns;
        bool is_adjusted;
        uint64_t expected_ms;
    } cases[] = {
        {500, 200 * MILLISECOND, true, 300},
        {500, 201 * MILLISECOND - 1, true, 300}, /* the remaining time is rounded up */
        {500, 500 * MILLISECOND, true, 0},
        {500, 9 * SECOND, true, 0}, /* a negative value would mean no timeout */
        {INT_MAX, SECOND, true, INT_MAX - 1000},
        {UINT64_C(7) << 32 | 500, 200 * MILLISECOND, true,
         300}, /* only the low 32 bits are the int */
        {0, SECOND, false, 0},
        {UINT32_MAX, SECOND, false, UINT32_MAX}, /* -1, zero-extended */
        {UINT64_MAX, SECOND, false, UINT64_MAX}, /* -1, sign-extended */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t timeout_ms = cases[i].timeout_ms;
        assert_int_equal(restart_policy_shorten_milliseconds(&timeout_ms, cases[i].elapsed_ns),
                         cases[i].is_adjusted);
        assert_int_equal(timeout_ms, cases[i].expected_ms);
    }
}

static void test_timespec_timeout_is_shortened(void **) {
    static const struct {
        struct timespec timeout;
        uint64_t elapsed_ns;
        bool is_adjusted;
        struct timespec expected_timeout;
    } cases[] = {
        {{5, 700}, 2 * SECOND + 200, true, {3, 500}},
        {{5, 0}, 1, true, {4, 999'999'999}},
        {{1, 0}, 2 * SECOND, true, {0, 0}},
        {{INT_MAX, 0}, SECOND, true, {INT_MAX - 1, 0}},
        {{LONG_MAX, 0}, SECOND, false, {LONG_MAX, 0}}, /* would overflow in nanoseconds */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct timespec timeout = cases[i].timeout;
        assert_int_equal(restart_policy_shorten_timespec(&timeout, cases[i].elapsed_ns),
                         cases[i].is_adjusted);
        assert_int_equal(timeout.tv_sec, cases[i].expected_timeout.tv_sec);
        assert_int_equal(timeout.tv_nsec, cases[i].expected_timeout.tv_nsec);
    }
}

static void test_recorded_start_is_used_only_for_same_call(void **) {
    const Activity activity = {.kind = ACTIVITY_BLOCKED,
                               .start_time_ns = NOW_NS - SECOND,
                               .clocks = {.timeslice_count = 40}};
    static const struct {
        uint64_t timeslice_count, expected_ns;
    } cases[] = {
        {40, NOW_NS - SECOND},
        {41, NOW_NS - SECOND}, /* scheduled once, to enter the stop */
        {42, NOW_NS},          /* it ran in between, so the call can be a later one */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ThreadClocks clocks = {.timeslice_count = cases[i].timeslice_count};
        assert_int_equal(restart_policy_get_syscall_start(&activity, &clocks, NOW_NS),
                         cases[i].expected_ns);
    }
}

static void test_start_is_only_moved_earlier(void **) {
    static const struct {
        uint64_t start_ns, blocked_ns, expected_ns;
    } cases[] = {
        {NOW_NS - SECOND, 5 * SECOND, NOW_NS - 5 * SECOND},
        {NOW_NS - 5 * SECOND, SECOND, NOW_NS - 5 * SECOND},
        {NOW_NS, NOW_NS + 1, 0}, /* the scheduler's clock is not CLOCK_MONOTONIC */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(
            restart_policy_backdate_start(cases[i].start_ns, cases[i].blocked_ns, NOW_NS),
            cases[i].expected_ns);
}

static void test_continuation_result_includes_earlier_bytes(void **) {
    static const struct {
        uint64_t transferred_bytes;
        int64_t result, expected_result;
    } cases[] = {
        {100, 28, 128},
        {100, 0, 100},
        {100, -EPIPE, 100}, /* an error after a partial transfer is a short count */
        {100, RESULT_ERESTARTSYS, 100},
        {0, 3, 3},
        {0, -EAGAIN, -EAGAIN},
        {0, -EINTR, RESULT_ERESTARTNOHAND},
        {0, RESULT_ERESTARTSYS, RESULT_ERESTARTNOHAND},
        {0, RESULT_ERESTART_RESTARTBLOCK, RESULT_ERESTARTNOHAND},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(restart_policy_merge_result(cases[i].transferred_bytes, cases[i].result),
                         cases[i].expected_result);
}

static void test_iovecs_advance_past_transferred_bytes(void **) {
    static char buffer[60];
    static const struct iovec iovecs[] = {
        {buffer, 10}, {buffer + 10, 0}, {buffer + 10, 20}, {buffer + 30, 30}};
    static const struct {
        uint64_t transferred_bytes;
        size_t capacity, expected_count;
    } cases[] = {
        {4, 3, 3}, {10, 3, 2}, {29, 3, 2}, {30, 3, 1}, {59, 1, 1}, {60, 3, 0}, /* nothing remains */
        {4, 2, 0},                                                             /* too many remain */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct iovec remaining_iovecs[3];
        size_t iovec_count =
            restart_policy_advance_iovecs(iovecs, G_N_ELEMENTS(iovecs), cases[i].transferred_bytes,
                                          remaining_iovecs, cases[i].capacity);
        assert_int_equal(iovec_count, cases[i].expected_count);
        /* The input is contiguous, so the output must cover exactly the rest of `buffer`. */
        size_t offset = cases[i].transferred_bytes;
        for (size_t j = 0; j < iovec_count; j++) {
            assert_ptr_equal(remaining_iovecs[j].iov_base, buffer + offset);
            offset += remaining_iovecs[j].iov_len;
        }
        if (iovec_count)
            assert_int_equal(offset, sizeof buffer);
    }
}

static void test_ignored_signals_are_recognized(void **) {
    static const struct {
        int signal_number;
        uint64_t ignored_mask, handled_mask;
        bool is_ignored;
    } cases[] = {
        {SIGCHLD, 0, 0, true},
        {SIGWINCH, 0, SIGNAL_BIT(SIGCHLD), true},
        {SIGCHLD, 0, SIGNAL_BIT(SIGCHLD), false},
        {SIGTERM, 0, 0, false},
        {SIGPIPE, SIGNAL_BIT(SIGPIPE), 0, true},
        {64, SIGNAL_BIT(64), 0, true},
        {64, SIGNAL_BIT(32), 0, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(restart_policy_is_signal_ignored(
                             cases[i].signal_number, cases[i].ignored_mask, cases[i].handled_mask),
                         cases[i].is_ignored);
}

static void test_only_restartable_calls_are_rewound(void **) {
    constexpr Address PC = 0x401000;
    static const struct {
        long syscall_number;
        int64_t result;
        Address expected_pc;
        int64_t expected_result;
    } cases[] = {
        {SYSCALL_FUTEX, RESULT_ERESTARTSYS, PC - SYSCALL_INSTRUCTION_BYTES, SYSCALL_FUTEX},
        {SYSCALL_FUTEX, RESULT_ERESTART_RESTARTBLOCK, PC - SYSCALL_INSTRUCTION_BYTES,
         SYSCALL_RESTART_SYSCALL},
        {SYSCALL_FUTEX, -EINTR, PC, -EINTR},
        {SYSCALL_NONE, RESULT_ERESTARTSYS, PC, RESULT_ERESTARTSYS}, /* not a system call result */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Registers registers = {};
        registers_set_pc(&registers, PC);
        registers_set_syscall_number(&registers, cases[i].syscall_number);
        registers_set_syscall_result(&registers, cases[i].result);
        registers = restart_get_rewound_registers(&registers);
        assert_int_equal(registers_get_pc(&registers), cases[i].expected_pc);
        assert_int_equal(registers_get_syscall_result(&registers), cases[i].expected_result);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_elapsed_time_excludes_tolerance),
        cmocka_unit_test(test_millisecond_timeout_is_shortened),
        cmocka_unit_test(test_timespec_timeout_is_shortened),
        cmocka_unit_test(test_recorded_start_is_used_only_for_same_call),
        cmocka_unit_test(test_start_is_only_moved_earlier),
        cmocka_unit_test(test_continuation_result_includes_earlier_bytes),
        cmocka_unit_test(test_iovecs_advance_past_transferred_bytes),
        cmocka_unit_test(test_ignored_signals_are_recognized),
        cmocka_unit_test(test_only_restartable_calls_are_rewound),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
