/* Four threads allocate continuously and verify their blocks. For each line on stdin they run the
 * next step, and the program echoes the line. At EOF it prints "ok". */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREAD_COUNT = 4, BLOCK_COUNT = 10, STEP_EXIT = -1 };

static atomic_int requested_step;
static pthread_barrier_t step_barrier;

__attribute__((noinline)) static void allocate_before_pause(void **blocks) {
    for (int i = 0; i < BLOCK_COUNT; i++)
        blocks[i] = malloc(100);
}

/* Frees 6 of the blocks from allocate_before_pause(). */
__attribute__((noinline)) static void allocate_during_pause(void **blocks) {
    for (int i = 0; i < 6; i++) {
        free(blocks[i]);
        blocks[i] = malloc(200);
    }
}

__attribute__((noinline)) static void allocate_after_resume(void **blocks) {
    for (int i = 0; i < BLOCK_COUNT; i++)
        blocks[BLOCK_COUNT + i] = malloc(300);
}

__attribute__((noinline)) static void allocate_and_verify(unsigned round) {
    size_t size = 1 + round % 500;
    unsigned char *block = malloc(size);
    memset(block, (int)(round & 0xff), size);
    for (size_t i = 0; i < size; i++)
        if (block[i] != (round & 0xff))
            abort();
    free(block);
}

static void *run_worker(void *blocks) {
    static void (*const steps[])(void **) = {allocate_before_pause, allocate_during_pause,
                                             allocate_after_resume};
    int completed_count = 0;
    for (unsigned round = 0; requested_step != STEP_EXIT; round++) {
        allocate_and_verify(round);
        if (requested_step > completed_count) {
            steps[completed_count++ % 3](blocks);
            pthread_barrier_wait(&step_barrier);
        }
    }
    return NULL;
}

int main(void) {
    static void *blocks[THREAD_COUNT][2 * BLOCK_COUNT];
    pthread_t threads[THREAD_COUNT];
    setlinebuf(stdout);
    pthread_barrier_init(&step_barrier, NULL, THREAD_COUNT + 1);
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_create(&threads[i], NULL, run_worker, blocks[i]);
    puts("ready");
    for (char line[80]; fgets(line, sizeof line, stdin);) {
        requested_step++;
        pthread_barrier_wait(&step_barrier);
        fputs(line, stdout);
    }
    requested_step = STEP_EXIT;
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
    puts("ok");
    return 0;
}
