/* Limits or locks its address space with the system call that its argument names. Then it prints
 * its mapped size in MiB, and allocates 100,000 blocks in each of 8 threads. */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { THREAD_COUNT = 8 };

static void *allocate_blocks(void *unused) {
    for (int i = 0; i < 100000; i++)
        free(malloc(48));
    return unused;
}

static void limit_memory(const char *syscall_name) {
    const struct rlimit limit = {200 << 20, 200 << 20}, large_limit = {100UL << 30, 100UL << 30};
    if (strcmp(syscall_name, "setrlimit") == 0) {
        setrlimit(RLIMIT_AS, &limit);
    } else if (strcmp(syscall_name, "prlimit") == 0) {
        prlimit(getpid(), RLIMIT_AS, &limit, NULL);
    } else if (strcmp(syscall_name, "mlockall") == 0) {
        if (mlockall(MCL_CURRENT))
            err(2, "mlockall(MCL_CURRENT)");
    } else {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        setrlimit(RLIMIT_AS, &large_limit);
        prlimit(0, RLIMIT_AS, NULL, NULL);
    }
}

int main(int argc, char **argv) {
    mallopt(M_ARENA_MAX, 1); /* each arena would reserve 64 MiB */
    limit_memory(argv[argc - 1]);
    char statm_text[32];
    FILE *statm = fopen("/proc/self/statm", "r");
    if (!statm || !fgets(statm_text, sizeof statm_text, statm))
        err(1, "cannot read /proc/self/statm");
    printf("%ld\n", strtol(statm_text, NULL, 10) >> 8);

    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++)
        if ((errno = pthread_create(&threads[i], NULL, allocate_blocks, NULL)))
            err(1, "pthread_create for thread %d after %s", i, argv[argc - 1]);
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
