/* A server with 4 threads. For each line on stdin, each thread handles 500 requests, of which every
 * tenth leaks a block and adds a cache entry. The cache's bucket arrays are allocated before any
 * attach. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

enum { THREAD_COUNT = 4, REQUEST_COUNT = 500, BUCKET_COUNT = 64 };

typedef struct Entry {
    struct Entry *next;
    char text[88];
} Entry;

typedef struct {
    char padding[32];
    char *name;
} Request;

static pthread_barrier_t batch_barrier;
static int is_finished;

static NOINLINE void leak_name(Request *request) {
    request->name = calloc(1, 56);
}

static NOINLINE void add_to_cache(Entry **bucket) {
    Entry *entry = calloc(1, sizeof *entry);
    entry->next = *bucket;
    *bucket = entry;
}

static NOINLINE void handle_request(Entry **cache, int request_index) {
    Request *request = calloc(1, sizeof *request);
    if (request_index % 10 == 0) {
        leak_name(request);
        add_to_cache(&cache[request_index % BUCKET_COUNT]);
    }
    free(request);
}

static void *serve_requests(void *unused) {
    Entry **cache = calloc(BUCKET_COUNT, sizeof(Entry *));
    for (pthread_barrier_wait(&batch_barrier); !is_finished; pthread_barrier_wait(&batch_barrier)) {
        for (int request_index = 0; request_index < REQUEST_COUNT; request_index++)
            handle_request(cache, request_index);
        pthread_barrier_wait(&batch_barrier);
    }
    return unused;
}

int main(void) {
    pthread_t threads[THREAD_COUNT];
    setlinebuf(stdout);
    pthread_barrier_init(&batch_barrier, NULL, THREAD_COUNT + 1);
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_create(&threads[i], NULL, serve_requests, NULL);
    for (char line[80]; fgets(line, sizeof line, stdin); puts("served")) {
        pthread_barrier_wait(&batch_barrier);
        pthread_barrier_wait(&batch_barrier);
    }
    is_finished = 1;
    pthread_barrier_wait(&batch_barrier);
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
    puts("ok");
    return 0;
}
