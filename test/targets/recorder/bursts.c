/* Runs in short bursts between sleeps, whose wakeups often coincide with a clock tick. */
#include <unistd.h>

__attribute__((noinline)) static void run_burst(void) {
    for (volatile int i = 0; i < 200000; i++)
        continue;
}

int main(void) {
    for (int i = 0; i < 4000; i++) {
        run_burst();
        usleep(500);
    }
    return 0;
}
