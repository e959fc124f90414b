/* Increments each of the kernel's resource counters between two labeled sample points, and prints
 * the differences that getrusage reports as JSON. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "perfdbg.h"

enum {
    PAGE_BYTES = 4096,
    PAGE_COUNT = 3000,
    WRITE_COUNT = 200,
    SIGNAL_COUNT = 25,
    SLEEP_COUNT = 300
};

static void handle_sigusr1(int signal) {}

static void *sleep_repeatedly(void *unused) {
    for (int i = 0; i < SLEEP_COUNT; i++)
        usleep(100);
    return unused;
}

static double get_cpu_seconds(const struct rusage *usage) {
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
}

int main(void) {
    struct rusage usage_before, usage_after;
    pthread_t thread;
    signal(SIGUSR1, handle_sigusr1);
    perfdbg_sample("work");
    getrusage(RUSAGE_SELF, &usage_before);

    char *pages = mmap(NULL, (size_t)PAGE_COUNT * PAGE_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, (size_t)PAGE_COUNT * PAGE_BYTES, MADV_NOHUGEPAGE);
    memset(pages, 1, (size_t)PAGE_COUNT * PAGE_BYTES);
    int fd = open("data", O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < WRITE_COUNT; i++)
        (void)!write(fd, pages, PAGE_BYTES);
    for (int i = 0; i < SIGNAL_COUNT; i++)
        raise(SIGUSR1);
    pthread_create(&thread, NULL, sleep_repeatedly, NULL);
    pthread_join(thread, NULL);
    for (volatile long i = 0; i < 100000000; i++)
        continue;

    getrusage(RUSAGE_SELF, &usage_after);
    perfdbg_sample("end");
    printf("{\"cpu\": %f, \"minor_faults\": %ld, \"blocks_out\": %ld, \"voluntary_switches\": %ld, "
           "\"chars_out\": %d, \"write_calls\": %d, \"signals\": %d}\n",
           get_cpu_seconds(&usage_after) - get_cpu_seconds(&usage_before),
           usage_after.ru_minflt - usage_before.ru_minflt,
           usage_after.ru_oublock - usage_before.ru_oublock,
           usage_after.ru_nvcsw - usage_before.ru_nvcsw, WRITE_COUNT * PAGE_BYTES, WRITE_COUNT,
           SIGNAL_COUNT);
    return 0;
}
