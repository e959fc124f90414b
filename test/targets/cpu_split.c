/* Splits each wall-clock cycle 60/30/10 among three functions. The argument is the cycle's period
 * in microseconds, so that it can match the sampling interval. Prints its CPU time in seconds, as
 * the kernel reports it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Under load the scheduler tends to preempt at the system call that reads the CPU clock, so that
 * call is made only once every CYCLES_PER_READING cycles. */
enum { CPU_SECONDS = 12, CYCLES_PER_READING = 100 };

static int64_t cycle_ns;

static int64_t read_clock_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Spins while the phase of the cycle, in tenths, is in [`start_tenth`, `end_tenth`). */
static inline __attribute__((always_inline)) void spin_between(int start_tenth, int end_tenth) {
    int64_t tenth;
    do
        tenth = read_clock_ns(CLOCK_MONOTONIC) % cycle_ns * 10 / cycle_ns;
    while (tenth >= start_tenth && tenth < end_tenth);
}

__attribute__((noinline)) static void spin_60_percent(void) {
    spin_between(0, 6);
}

__attribute__((noinline)) static void spin_30_percent(void) {
    spin_between(6, 9);
}

__attribute__((noinline)) static void spin_10_percent(void) {
    spin_between(9, 10);
}

int main(int argc, char **argv) {
    cycle_ns = strtol(argv[argc - 1], NULL, 10) * 1000;
    while (read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) < CPU_SECONDS * INT64_C(1000000000)) {
        for (int cycle = 0; cycle < CYCLES_PER_READING; cycle++) {
            spin_60_percent();
            spin_30_percent();
            spin_10_percent();
        }
    }
    printf("%f\n", (double)read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) / 1e9);
    return 0;
}
