/* Prints the minimum time in nanoseconds of one call of malloc or free, or with "lock", of a lock
 * and unlock pair. With "wait" it measures once for each line on stdin. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUND_COUNT = 20, CALL_COUNT = 1000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static double get_time_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double measure_call_ns(int uses_lock) {
    double min_ns = 1e9;
    for (int round = 0; round < ROUND_COUNT; round++) {
        double start_ns = get_time_ns();
        for (int i = 0; uses_lock && i < CALL_COUNT; i++) {
            pthread_mutex_lock(&lock);
            pthread_mutex_unlock(&lock);
        }
        for (int i = 0; !uses_lock && i < CALL_COUNT / 2; i++)
            free(malloc(64));
        double call_ns = (get_time_ns() - start_ns) / CALL_COUNT;
        min_ns = call_ns < min_ns ? call_ns : min_ns;
    }
    return min_ns;
}

int main(int argc, char **argv) {
    setlinebuf(stdout);
    if (argc > 1 && strcmp(argv[1], "wait") == 0)
        for (char line[16]; fgets(line, sizeof line, stdin);)
            printf("%f\n", measure_call_ns(0));
    else
        printf("%f\n", measure_call_ns(argc > 1 && strcmp(argv[1], "lock") == 0));
    return 0;
}
