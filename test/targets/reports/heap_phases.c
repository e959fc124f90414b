/* A heap with a known history, between labeled sample points and in two named threads. */
#define _GNU_SOURCE
#include <perfdbg.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MIB = 1 << 20 };

static void *volatile table, *volatile cache[50], *volatile sessions[20], *volatile temporary_block;

static void load_table(void) {
    table = malloc(100000);
}

static void fill_cache(void) {
    for (int i = 0; i < 50; i++)
        cache[i] = malloc(200);
}

static void open_sessions(void) {
    for (int i = 0; i < 20; i++)
        sessions[i] = malloc(300);
}

static void allocate_peak(void) {
    temporary_block = malloc(4L * MIB);
    free(temporary_block);
}

static void allocate_temporaries(void) {
    for (int i = 0; i < 1000; i++)
        free(temporary_block = malloc(48));
}

static void map_arena(void) {
    memset(mmap(NULL, 8L * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
           8L * MIB);
}

static void *run_worker(void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    allocate_temporaries();
    return unused;
}

int main(void) {
    pthread_t worker_thread;
    load_table();
    pthread_create(&worker_thread, NULL, run_worker, NULL);
    pthread_join(worker_thread, NULL);
    perfdbg_sample("warm");
    fill_cache();
    open_sessions();
    allocate_peak();
    perfdbg_sample("busy");
    for (int i = 0; i < 20; i++)
        free(sessions[i]);
    map_arena();
    return 0;
}
