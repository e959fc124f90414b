/* Runs one CPU-bound thread and argv[1] sleeping threads. Prints the loop's wall time in
 * seconds. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void *sleep_forever(void *unused) {
    pause();
    return unused;
}

int main(int argc, char **argv) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 16);
    for (long remaining_count = argc == 2 ? strtol(argv[1], NULL, 10) : 0; remaining_count > 0;
         remaining_count--) {
        pthread_t thread;
        if (pthread_create(&thread, &attributes, sleep_forever, NULL) != 0)
            return 1;
    }
    struct timespec start_time, end_time;
    clock_gettime(CLOCK_MONOTONIC, &start_time);
    uint64_t random_state = 1;
    for (long i = 0; i < 1500000000; i++)
        random_state = random_state * 6364136223846793005U + (random_state >> 33);
    clock_gettime(CLOCK_MONOTONIC, &end_time);
    printf("%f %llx\n",
           (double)(end_time.tv_sec - start_time.tv_sec) +
               (double)(end_time.tv_nsec - start_time.tv_nsec) / 1e9,
           (unsigned long long)random_state);
    return 0;
}
