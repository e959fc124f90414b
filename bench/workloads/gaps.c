/* Runs argv[1] threads, of which one polls the clock and the others sleep. For each line on stdin,
 * prints the longest gap in seconds between two clock reads since the previous line. The line
 * "retain N" first allocates a list of N blocks, and "free N" allocates and frees N blocks. */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BLOCK_BYTES = 108 };

static atomic_long max_gap_ns;
static atomic_int is_paused;
static void *volatile retained_list;

static long get_time_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void *measure_gaps(void *unused) {
    for (long previous_ns = get_time_ns(), now_ns;; previous_ns = now_ns) {
        now_ns = get_time_ns();
        if (now_ns - previous_ns > max_gap_ns)
            max_gap_ns = now_ns - previous_ns;
        for (; is_paused; now_ns = get_time_ns())
            poll(NULL, 0, 10);
    }
    return unused;
}

static void *sleep_forever(void *unused) {
    for (;;)
        poll(NULL, 0, 1000);
    return unused;
}

static void allocate_blocks(long block_count, int should_retain) {
    is_paused = 1;
    for (long i = 0; i < block_count; i++) {
        void **block = calloc(1, BLOCK_BYTES);
        *block = retained_list;
        if (should_retain)
            retained_list = block;
        else
            free(block);
    }
    is_paused = 0;
}

int main(int argc, char **argv) {
    pthread_t thread;
    setlinebuf(stdout);
    for (long remaining_count = argc > 1 ? strtol(argv[1], NULL, 10) : 2; remaining_count > 1;
         remaining_count--)
        pthread_create(&thread, NULL, remaining_count == 2 ? measure_gaps : sleep_forever, NULL);
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        allocate_blocks(strtol(strchrnul(line, ' '), NULL, 10), line[0] == 'r');
        printf("%f\n", (double)atomic_exchange(&max_gap_ns, 0) / 1e9);
    }
    return 0;
}
