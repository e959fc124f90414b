/* Each function spends a fixed CPU time in its own code. -DSLOWDOWN=2 doubles that of
 * solve_problem(). */
#include <time.h>

#ifndef SLOWDOWN
#define SLOWDOWN 1
#endif

static volatile long sink;

#define SPIN(duration_ms)                                                      \
    for (clock_t deadline = clock() + (duration_ms) * (CLOCKS_PER_SEC / 1000); \
         clock() < deadline;)                                                  \
        for (int i = 0; i < 1000000; i++)                                      \
    sink += i

__attribute__((noinline)) void parse_input(void) {
    SPIN(300);
}

__attribute__((noinline)) void solve_problem(void) {
    SPIN(200L * SLOWDOWN);
}

__attribute__((noinline)) void print_result(void) {
    SPIN(100);
}

int main(void) {
    parse_input();
    solve_problem();
    print_result();
    return 0;
}
