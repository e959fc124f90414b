/* argv[1] threads make 4,000,000 allocations in total, from 256 different stacks. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum { ALLOCATION_COUNT = 4000000, MAX_THREADS = 64, SLOT_COUNT = 64, DEPTH = 8 };

static long allocations_per_thread;

/* Each bit of `path` selects one of two call sites, and so a different return address. */
__attribute__((noinline)) static void *allocate_recursively(unsigned path, int depth) {
    void *volatile block;
    if (depth == 0) {
        block = malloc(16 + path % 4 * 16);
    } else if (path & 1) {
        block = allocate_recursively(path >> 1, depth - 1);
        __asm__ volatile("nop");
    } else {
        block = allocate_recursively(path >> 1, depth - 1);
    }
    return block;
}

static void *run_worker(void *seed) {
    void *slots[SLOT_COUNT] = {0};
    uint32_t random_state = (uint32_t)(uintptr_t)seed;
    for (long i = 0; i < allocations_per_thread; i++) {
        random_state = random_state * 1664525 + 1013904223;
        free(slots[i % SLOT_COUNT]);
        slots[i % SLOT_COUNT] = allocate_recursively(random_state >> 16, DEPTH);
    }
    for (int i = 0; i < SLOT_COUNT; i++)
        free(slots[i]);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t threads[MAX_THREADS];
    long thread_count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (thread_count < 1 || thread_count > MAX_THREADS)
        return 2;
    allocations_per_thread = ALLOCATION_COUNT / thread_count;
    for (long i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, run_worker, (void *)(i + 1));
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
