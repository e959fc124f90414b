// A profiler that stops every thread at each tick needlessly wakes hundreds of blocked threads and
// interrupts their system calls. One that uses a ring or descriptors for each thread can exhaust
// them.
// build: cc -O2 -g -pthread {src} -o {out}
// build: cc -O2 -g -pthread -fno-omit-frame-pointer {src} -o {out}
// --address-space stops the process to track each new mapping, which includes each thread stack.
// skip: pages
// expect: allocate_before_sleep alloc=500 balloc=48500 inuse=0 binuse=0
// expect: allocate_after_sleep alloc=500 balloc=50500 inuse=500 binuse=50500
// expect: allocate_and_spin alloc=1000 balloc=103000 inuse=0 binuse=0
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

// An unprofiled thread makes 1 voluntary context switch in its wait, and about 80 if it is stopped
// every 10 ms. MAX_MEAN_SWITCHES allows only the few stops that unwinding its stack requires.
enum { THREAD_COUNT = 500, WORK_MS = 400, MAX_MEAN_SWITCHES = 20 };

static int wakeup_pipe[2], epoll_fd;
static sem_t ready_semaphore, wakeup_semaphore;
static _Atomic int is_work_done;
static _Atomic long switch_count;
static void *volatile sink;

NOINLINE void allocate_before_sleep(void **block) {
    *block = malloc(97);
}
NOINLINE void allocate_after_sleep(void) {
    sink = malloc(101);
}

NOINLINE void allocate_and_spin(void) {
    for (long i = 1; i <= 1000; i++) {
        void *volatile block = malloc(103);
        struct timespec cpu_time;
        do
            clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu_time);
        while (cpu_time.tv_sec * 1000000 + cpu_time.tv_nsec / 1000 < i * WORK_MS);
        free(block);
    }
}

static int sleep_until_woken(int wait_call_index) {
    switch (wait_call_index) {
    case 0:
        return read(wakeup_pipe[0], &(char){0}, 1) == 0;
    case 1:
        return poll(&(struct pollfd){.fd = wakeup_pipe[0], .events = POLLIN}, 1, -1) == 1;
    case 2:
        return epoll_wait(epoll_fd, &(struct epoll_event){0}, 1, -1) == 1;
    default:
        return sem_wait(&wakeup_semaphore) == 0;
    }
}

static void *run_blocked_thread(void *thread_index) {
    struct rusage usage_before, usage_after;
    int wait_call_index = (intptr_t)thread_index % 4;
    void *block;
    allocate_before_sleep(&block);
    sem_post(&ready_semaphore);
    getrusage(RUSAGE_THREAD, &usage_before);
    if (!sleep_until_woken(wait_call_index) || !is_work_done)
        err(1, "wait call %d returned before is_work_done was set, or failed", wait_call_index);
    getrusage(RUSAGE_THREAD, &usage_after);
    switch_count += usage_after.ru_nvcsw - usage_before.ru_nvcsw;
    free(block);
    allocate_after_sleep();
    return NULL;
}

int main(void) {
    pthread_t threads[THREAD_COUNT];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 17);
    if (sem_init(&ready_semaphore, 0, 0) || sem_init(&wakeup_semaphore, 0, 0) ||
        pipe(wakeup_pipe) || (epoll_fd = epoll_create1(0)) < 0 ||
        epoll_ctl(epoll_fd, EPOLL_CTL_ADD, wakeup_pipe[0],
                  &(struct epoll_event){.events = EPOLLIN}))
        err(1, "cannot create the semaphores, wakeup_pipe or epoll_fd");
    for (intptr_t i = 0; i < THREAD_COUNT; i++)
        if ((errno = pthread_create(&threads[i], &attributes, run_blocked_thread, (void *)i)))
            err(1, "pthread_create for thread %ld", (long)i);
    for (int i = 0; i < THREAD_COUNT; i++)
        sem_wait(&ready_semaphore);

    allocate_and_spin();
    is_work_done = 1;
    close(wakeup_pipe[1]);
    for (int i = 0; i < THREAD_COUNT; i++)
        sem_post(&wakeup_semaphore);
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
    if (switch_count > MAX_MEAN_SWITCHES * THREAD_COUNT)
        errx(1, "%ld voluntary context switches per thread, expected at most %d",
             switch_count / THREAD_COUNT, MAX_MEAN_SWITCHES);
    puts("ok");
}
