/* Each thread spends its time in one state. Prints the duration in seconds that each thread
 * measured, as JSON. The argument selects the scenario: "mixed", "one-cpu", or "disk", which writes
 * a file in the current directory. */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum { PAGE_BYTES = 4096, FILE_BYTES = 16 << 20 };

static pthread_mutex_t contended_lock = PTHREAD_MUTEX_INITIALIZER;
static double user_seconds, sleep_seconds, lock_seconds, system_seconds;

static double read_clock_seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Under load the scheduler preempts at a read of the CPU clock, which biases samples towards
 * clock_gettime. getrusage does not cause that bias. */
static double get_rusage_seconds(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* Returns CLOCK_MONOTONIC minus the time that the thread has spent on a run queue. */
static double get_seconds_excluding_run_queue(void) {
    char text[100] = "", *queue_time_field;
    int fd = open("/proc/thread-self/schedstat", O_RDONLY);
    if (read(fd, text, sizeof text - 1) <= 0 || !(queue_time_field = strchr(text, ' ')))
        err(1, "cannot read the run queue time from /proc/thread-self/schedstat");
    close(fd);
    return read_clock_seconds(CLOCK_MONOTONIC) - strtod(queue_time_field, NULL) / 1e9;
}

static NOINLINE void *spin_in_user_mode(void *unused) {
    while (get_rusage_seconds() < 0.5)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
    user_seconds = read_clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    return unused;
}

static NOINLINE void *sleep_repeatedly(void *unused) {
    double start_seconds = get_seconds_excluding_run_queue();
    for (int i = 0; i < 8; i++)
        usleep(100000);
    sleep_seconds = get_seconds_excluding_run_queue() - start_seconds;
    return unused;
}

static NOINLINE void *wait_for_lock(void *unused) {
    double start_seconds = get_seconds_excluding_run_queue();
    pthread_mutex_lock(&contended_lock);
    lock_seconds = get_seconds_excluding_run_queue() - start_seconds;
    return unused;
}

static NOINLINE void *spin_in_kernel(void *unused) {
    static char buffer[1 << 18];
    int zero_fd = open("/dev/zero", O_RDONLY);
    while ((system_seconds = read_clock_seconds(CLOCK_THREAD_CPUTIME_ID)) < 0.5) {
        ssize_t length = read(zero_fd, buffer, sizeof buffer);
        if (length != sizeof buffer)
            errx(1, "read from /dev/zero returned %zd, expected %zu", length, sizeof buffer);
    }
    return unused;
}

static NOINLINE void write_synchronously(int fd) {
    static char block[64 << 10];
    memset(block, 1, sizeof block);
    for (int written_bytes = 0; written_bytes < FILE_BYTES; written_bytes += sizeof block)
        if (write(fd, block, sizeof block) != sizeof block)
            err(1, "write of %zu bytes at offset %d", sizeof block, written_bytes);
}

static NOINLINE void touch_pages(const volatile char *pages) {
    for (int offset = 0; offset < FILE_BYTES; offset += PAGE_BYTES)
        (void)pages[offset];
}

static void write_and_read_file(void) {
    int fd = open("data", O_RDWR | O_CREAT | O_SYNC, 0600);
    write_synchronously(fd);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    char *pages = mmap(NULL, FILE_BYTES, PROT_READ, MAP_SHARED, fd, 0);
    madvise(pages, FILE_BYTES, MADV_RANDOM);
    touch_pages(pages);
}

int main(int argc, char **argv) {
    void *(*start_routines[])(void *) = {spin_in_user_mode, sleep_repeatedly, wait_for_lock,
                                         spin_in_kernel};
    pthread_t threads[4];
    int uses_one_cpu = argc > 1 && strcmp(argv[1], "one-cpu") == 0;
    if (argc > 1 && strcmp(argv[1], "disk") == 0) {
        write_and_read_file();
        return 0;
    }
    cpu_set_t cpu_set = {0};
    CPU_SET(sched_getcpu(), &cpu_set);
    if (uses_one_cpu)
        sched_setaffinity(0, sizeof cpu_set, &cpu_set);
    pthread_mutex_lock(&contended_lock);
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, uses_one_cpu ? spin_in_user_mode : start_routines[i],
                       NULL);
    usleep(900000);
    pthread_mutex_unlock(&contended_lock);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    printf("{\"spin_in_user_mode\": %f, \"sleep_repeatedly\": %f, "
           "\"wait_for_lock\": %f, \"spin_in_kernel\": %f}\n",
           user_seconds, sleep_seconds, lock_seconds, system_seconds);
    return 0;
}
