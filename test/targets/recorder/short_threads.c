/* Does all its work in threads that run for 2 ms, a fifth of the default clock interval. */
#include <pthread.h>
#include <stddef.h>
#include <time.h>

__attribute__((noinline)) static void *run_short_task(void *unused) {
    for (struct timespec cpu_time = {0}; cpu_time.tv_nsec < 2000000;) {
        for (volatile int i = 0; i < 20000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu_time);
    }
    return unused;
}

int main(void) {
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_short_task, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
