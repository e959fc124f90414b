// The tracer intercepts every signal, and can drop, repeat or reorder it or lose its payload. This
// program's queued signals repeatedly interrupt threads in the allocator, and so in its hooks.
// build: cc -O2 -g -pthread {src} -o {out}
// expect: allocate_burst alloc=400000 balloc=35600000 inuse=0 binuse=0
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define TIMER_SIGNAL (SIGRTMIN + SIGNAL_COUNT)

enum {
    WORKER_COUNT = 2,
    SIGNAL_COUNT = 2,
    ROUND_COUNT = 500,
    SIGNALS_PER_ROUND = 5,
    BURST_SIZE = 400
};

typedef struct {
    pthread_t thread;
    sem_t round_semaphore;
    _Atomic int received_counts[SIGNAL_COUNT], mismatch_count, expiry_count;
} Worker;

static Worker workers[WORKER_COUNT];
static _Thread_local Worker *current_worker;
static sem_t all_sent_semaphore;

// Signals with the same number arrive in order, so `si_int` is the count of earlier deliveries.
static void handle_queued_signal(int signal, siginfo_t *info, void *context) {
    (void)context;
    int expected_payload = current_worker->received_counts[signal - SIGRTMIN]++;
    if (info->si_code != SI_QUEUE || info->si_pid != getpid() || info->si_int != expected_payload)
        current_worker->mismatch_count++;
}

static void handle_timer_signal(int signal) {
    current_worker->expiry_count += signal == TIMER_SIGNAL;
}

NOINLINE void allocate_burst(void) {
    void *volatile blocks[BURST_SIZE];
    for (int i = 0; i < BURST_SIZE; i++)
        blocks[i] = malloc(89);
    for (int i = 0; i < BURST_SIZE; i++)
        free(blocks[i]);
}

static void wait_for_semaphore(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        if (errno != EINTR)
            err(1, "sem_wait");
}

// A timer that expires during each burst interrupts it even if the sender is not scheduled.
static void *run_worker(void *worker) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
    timer_t timer;
    sigset_t empty_set;
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_MONOTONIC, &event, &timer))
        err(1, "timer_create for signal %d", TIMER_SIGNAL);
    current_worker = worker;
    sigemptyset(&empty_set);
    pthread_sigmask(SIG_SETMASK, &empty_set, NULL);
    for (int round = 0; round < ROUND_COUNT; round++) {
        wait_for_semaphore(&current_worker->round_semaphore);
        timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 2000 + 37 * round}}, NULL);
        allocate_burst();
        for (time_t deadline = time(NULL) + 10;
             current_worker->expiry_count <= round && time(NULL) < deadline;)
            continue;
        if (current_worker->expiry_count != round + 1)
            errx(1, "expiry_count is %d, expected %d", current_worker->expiry_count, round + 1);
    }
    wait_for_semaphore(&all_sent_semaphore);
    sched_yield(); // Any signal still queued is delivered when this system call returns.
    return NULL;
}

static void send_signal(Worker *worker, int signal_index, int serial_number) {
    int error;
    while ((error = pthread_sigqueue(worker->thread, SIGRTMIN + signal_index,
                                     (union sigval){serial_number})))
        if (error == EAGAIN)
            usleep(1000);
        else
            errx(1, "pthread_sigqueue of SIGRTMIN+%d failed with error %d", signal_index, error);
}

int main(void) {
    struct sigaction action = {.sa_sigaction = handle_queued_signal, .sa_flags = SA_SIGINFO};
    sigset_t queued_signals;
    signal(TIMER_SIGNAL, handle_timer_signal);
    sigemptyset(&queued_signals);
    for (int signal_index = 0; signal_index < SIGNAL_COUNT; signal_index++) {
        sigaction(SIGRTMIN + signal_index, &action, NULL);
        sigaddset(&queued_signals, SIGRTMIN + signal_index);
    }
    // Each worker unblocks the signals after it has set `current_worker`.
    pthread_sigmask(SIG_BLOCK, &queued_signals, NULL);
    sem_init(&all_sent_semaphore, 0, 0);
    for (Worker *worker = workers; worker < workers + WORKER_COUNT; worker++)
        if (sem_init(&worker->round_semaphore, 0, 0) ||
            (errno = pthread_create(&worker->thread, NULL, run_worker, worker)))
            err(1, "sem_init or pthread_create for worker %td", worker - workers);

    for (int serial_number = 0; serial_number < ROUND_COUNT * SIGNALS_PER_ROUND; serial_number++)
        for (Worker *worker = workers; worker < workers + WORKER_COUNT; worker++) {
            if (serial_number % SIGNALS_PER_ROUND == 0)
                sem_post(&worker->round_semaphore);
            for (int signal_index = 0; signal_index < SIGNAL_COUNT; signal_index++)
                send_signal(worker, signal_index, serial_number);
        }

    for (int i = 0; i < WORKER_COUNT; i++)
        sem_post(&all_sent_semaphore);
    for (Worker *worker = workers; worker < workers + WORKER_COUNT; worker++) {
        pthread_join(worker->thread, NULL);
        for (int signal_index = 0; signal_index < SIGNAL_COUNT; signal_index++)
            if (worker->received_counts[signal_index] != ROUND_COUNT * SIGNALS_PER_ROUND ||
                worker->mismatch_count)
                errx(1, "a worker received %d of %d signals; %d had the wrong sender or payload",
                     worker->received_counts[signal_index], ROUND_COUNT * SIGNALS_PER_ROUND,
                     worker->mismatch_count);
    }
    puts("ok");
}
