/* Runs the workload with the defect that its argument names, or with "clean", one that has none. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Declared here because Debian installs omp.h for only one version of Clang at a time. */
int omp_get_thread_num(void);

static void *volatile sink;
static void *volatile cache[400];
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static void spin_for_ms(long duration_ms) {
    struct timespec start_time, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start_time);
    do {
        for (volatile int i = 0; i < 50000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start_time.tv_sec) * 1000000000 + now.tv_nsec - start_time.tv_nsec <
             duration_ms * 1000000);
}

static void run_threads(int thread_count, void *(*start_routine)(void *)) {
    pthread_t threads[8];
    for (int i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, start_routine, NULL);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
}

static void leak_blocks(void) {
    for (int i = 0; i < 100; i++)
        sink = malloc(1000); /* leak */
    sink = NULL;
}

static void grow_cache(void) {
    for (int i = 0; i < 400; i++) {
        cache[i] = malloc(10000); /* growth */
        usleep(4000);
    }
}

static void allocate_temporaries(void) {
    for (int i = 0; i < 200000; i++)
        free(sink = malloc(64)); /* short-lived */
}

static void grow_buffer_linearly(void) {
    for (size_t size = 8; size < 40000; size += 8)
        sink = realloc(sink, size); /* realloc */
    free(sink);
}

static void *hold_lock_repeatedly(void *unused) {
    for (int i = 0; i < 10; i++) {
        pthread_mutex_lock(&table_lock);
        usleep(20000);
        pthread_mutex_unlock(&table_lock); /* lock */
        usleep(1000);
    }
    return unused;
}

static void contend_for_lock(void) {
    run_threads(2, hold_lock_repeatedly);
}

static void run_imbalanced_region(void) {
#pragma omp parallel num_threads(2) /* imbalance */
    spin_for_ms(omp_get_thread_num() ? 40 : 400);
    sink = NULL;
}

static void *run_worker(void *unused) {
    spin_for_ms(100);
    return unused;
}

static void oversubscribe_cpu(void) {
    cpu_set_t cpu_set;
    CPU_ZERO(&cpu_set);
    CPU_SET(sched_getcpu(), &cpu_set);
    sched_setaffinity(0, sizeof cpu_set, &cpu_set);
    run_threads(6, run_worker);
}

static void remap_pages(void) {
    enum { MAPPING_BYTES = 1 << 20 };
    for (int i = 0; i < 500; i++) {
        char *pages =
            mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memset(pages, 1, MAPPING_BYTES); /* paging */
        munmap(pages, MAPPING_BYTES);
    }
}

static void remap_and_read(void) {
    enum { MAPPING_BYTES = 1 << 20 };
    int fd = memfd_create("data", 0);
    if (ftruncate(fd, MAPPING_BYTES))
        exit(1);
    for (int i = 0; i < 500; i++) {
        char *pages =
            mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pread(fd, pages, MAPPING_BYTES, 0) != MAPPING_BYTES) /* paging in a system call */
            exit(1);
        munmap(pages, MAPPING_BYTES);
    }
}

/* The clock() system calls use more system time than the page faults of remap_pages(). */
static void remap_and_make_syscalls(void) {
    remap_pages();
    for (clock_t deadline = 4 * clock(); clock() < deadline;)
        continue;
}

static void run_clean_workload(void) {
    for (size_t size = 8; size < 4000000; size *= 2)
        sink = realloc(sink, size);
    free(sink);
    for (int i = 0; i < 400; i++) {
        pthread_mutex_lock(&table_lock);
        free(cache[i % 40]);
        cache[i % 40] = malloc(10000);
        pthread_mutex_unlock(&table_lock);
        usleep(500);
    }
#pragma omp parallel num_threads(2)
    spin_for_ms(150);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run_workload)(void);
    } workloads[] = {{"leak", leak_blocks},
                     {"growth", grow_cache},
                     {"short-lived", allocate_temporaries},
                     {"realloc", grow_buffer_linearly},
                     {"lock", contend_for_lock},
                     {"imbalance", run_imbalanced_region},
                     {"threads", oversubscribe_cpu},
                     {"paging", remap_pages},
                     {"clean", run_clean_workload},
                     {"syscalls", remap_and_make_syscalls},
                     {"read", remap_and_read}};
    for (size_t i = 0; argc == 2 && i < sizeof workloads / sizeof *workloads; i++)
        if (strcmp(argv[1], workloads[i].name) == 0) {
            workloads[i].run_workload();
            return 0;
        }
    return 2;
}
