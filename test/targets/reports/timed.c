/* Three functions that each use a fixed amount of CPU time. */
#include <time.h>

static volatile long sink;

static inline __attribute__((always_inline)) void consume_cpu_time(long duration_ms) {
    clock_t deadline = clock() + duration_ms * (CLOCKS_PER_SEC / 1000);
    while (clock() < deadline)
        /* A sample's pc is the instruction after a slow one, so the hot line needs several slow
         * instructions. */
        for (int i = 0; i < 100000; i++)
            sink = (sink + i) % 1000003; /* the hot line */
}

__attribute__((noinline)) void parse_input(void) {
    consume_cpu_time(300);
}

__attribute__((noinline)) void solve_problem(void) {
    consume_cpu_time(200);
}

__attribute__((noinline)) void print_result(void) {
    consume_cpu_time(100);
}

int main(void) {
    parse_input();
    solve_problem();
    print_result();
    return 0;
}
