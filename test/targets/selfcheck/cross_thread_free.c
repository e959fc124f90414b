// Blocks are freed by a thread other than the one that allocated them, and their addresses are
// reused immediately. A profiler that drops events, or misorders them across threads, matches a
// free with the wrong allocation.
// build: cc -O2 -g -pthread {src} -o {out}
// expect: allocate_batch alloc=1024000 balloc=589824000 inuse=0 binuse=0
// expect: grow_block alloc=64000 balloc=96000000 inuse=0 binuse=0
// expect: retain_blocks alloc=8000 balloc=4608000 inuse=8000 binuse=4608000
#include <err.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

// LARGE_BYTES exceeds glibc's tcache limit, so any thread may reuse a freed block.
enum {
    PAIR_COUNT = 2,
    BATCH_COUNT = 2000,
    BATCH_SIZE = 256,
    SMALL_BYTES = 48,
    LARGE_BYTES = 1104,
    REALLOC_BYTES = 1500
};

typedef struct {
    uint64_t serial_number, complement;
} Block;

static int pipe_fds[2]; // A batch is smaller than PIPE_BUF, so its write is atomic.
static _Atomic uint64_t serial_sum;
static void *volatile sink;

NOINLINE void allocate_batch(Block **batch, uint64_t serial_number) {
    for (int i = 0; i < BATCH_SIZE; i++, serial_number++) {
        if (!(batch[i] = malloc(i % 2 ? SMALL_BYTES : LARGE_BYTES)))
            err(1, "malloc for serial_number %lu", serial_number);
        *batch[i] = (Block){serial_number, ~serial_number};
    }
}

NOINLINE void grow_block(Block **block) {
    if (!(*block = realloc(*block, REALLOC_BYTES)))
        err(1, "realloc to %d bytes", REALLOC_BYTES);
}

// Reuses addresses that a consumer has just freed. If the consumer's free were recorded after these
// allocations, their blocks would be reported as freed.
NOINLINE void retain_blocks(void) {
    sink = malloc(SMALL_BYTES);
    sink = malloc(LARGE_BYTES);
}

static void *run_producer(void *unused) {
    Block *batch[BATCH_SIZE];
    for (int i = 0; i < BATCH_COUNT; i++) {
        allocate_batch(batch, (uint64_t)i * BATCH_SIZE);
        if (write(pipe_fds[1], batch, sizeof batch) != sizeof batch)
            err(1, "write of batch %d to the pipe", i);
        retain_blocks();
    }
    return unused;
}

static void *run_consumer(void *unused) {
    Block *batch[BATCH_SIZE];
    uint64_t sum = 0;
    for (int i = 0; i < BATCH_COUNT; i++) {
        if (read(pipe_fds[0], batch, sizeof batch) != sizeof batch)
            err(1, "read of batch %d from the pipe", i);
        for (int j = 0; j < BATCH_SIZE; j++) {
            if (j % 16 == 0)
                grow_block(&batch[j]);
            if (batch[j]->complement != ~batch[j]->serial_number)
                errx(1, "block %p has complement %#lx, expected %#lx", (void *)batch[j],
                     batch[j]->complement, ~batch[j]->serial_number);
            sum += batch[j]->serial_number;
            free(batch[j]);
        }
    }
    serial_sum += sum;
    return unused;
}

int main(void) {
    const uint64_t block_count = (uint64_t)BATCH_COUNT * BATCH_SIZE;
    pthread_t threads[2 * PAIR_COUNT];
    mallopt(M_ARENA_MAX, 1);
    if (pipe(pipe_fds))
        err(1, "pipe");
    for (int i = 0; i < 2 * PAIR_COUNT; i++)
        if ((errno = pthread_create(&threads[i], NULL, i % 2 ? run_consumer : run_producer, NULL)))
            err(1, "pthread_create for thread %d", i);
    for (int i = 0; i < 2 * PAIR_COUNT; i++)
        pthread_join(threads[i], NULL);
    const uint64_t expected_sum = PAIR_COUNT * block_count * (block_count - 1) / 2;
    if (serial_sum != expected_sum)
        errx(1, "serial_sum is %lu, expected %lu", serial_sum, expected_sum);
    puts("ok");
}
