// A profiler can suppress the program's own SIGTRAP, SIGPROF or SIGSEGV, or deliver one that it
// caused. An int3 executed while SIGTRAP is blocked or ignored also resets that signal's
// disposition and mask.
// build: cc -O2 -g -pthread {src} -o {out}
// skip: trap
// expect: allocate_while_handled alloc=2000 balloc=106000 inuse=0 binuse=0
// expect: allocate_while_blocked alloc=1000 balloc=59000 inuse=0 binuse=0
// expect: allocate_while_ignored alloc=1000 balloc=61000 inuse=0 binuse=0
// expect: handle_sigtrap alloc=200 balloc=13400 inuse=0 binuse=0
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

enum { ROUND_COUNT = 100, PAGE_BYTES = 4096 };

static volatile sig_atomic_t allocation_count, int3_count, raised_trap_count, fault_count,
    sigprof_count, unexpected_count;
static char *protected_page;

static int allocate_blocks(int block_count, size_t size) {
    for (int i = 0; i < block_count; i++) {
        void *volatile block = malloc(size);
        free(block);
    }
    return block_count;
}

NOINLINE void allocate_while_handled(void) {
    allocation_count += allocate_blocks(1000, 53);
}
NOINLINE void allocate_while_blocked(void) {
    allocation_count += allocate_blocks(1000, 59);
}
NOINLINE void allocate_while_ignored(void) {
    allocation_count += allocate_blocks(1000, 61);
}

// The program raises SIGTRAP only outside the allocator. SIGTRAP is blocked during its handler.
NOINLINE void handle_sigtrap(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    allocation_count += allocate_blocks(1, 67);
    int3_count += info->si_code == SI_KERNEL;
    raised_trap_count += info->si_code == SI_TKILL;
    unexpected_count += info->si_code != SI_KERNEL && info->si_code != SI_TKILL;
}

static void handle_sigprof_or_sigsegv(int signal, siginfo_t *info, void *context) {
    (void)context;
    if (signal == SIGPROF)
        ++*(info->si_code == SI_KERNEL ? &sigprof_count : &unexpected_count);
    else if (info->si_addr == protected_page &&
             mprotect(protected_page, PAGE_BYTES, PROT_READ | PROT_WRITE) == 0)
        fault_count++;
    else
        errx(1, "SIGSEGV at %p, expected only at protected_page %p", info->si_addr,
             (void *)protected_page);
}

// Runs `workload` and 50 ms of computation, which must not change any disposition or mask bit.
static void check_signal_state(void (*workload)(void), const char *phase) {
    struct sigaction actions_before[NSIG] = {0};
    sigset_t mask_before, mask_after;
    for (int signal = 1; signal < NSIG; signal++)
        sigaction(signal, NULL, &actions_before[signal]);
    pthread_sigmask(SIG_BLOCK, NULL, &mask_before);
    workload();
    for (clock_t deadline = clock() + CLOCKS_PER_SEC / 20; clock() < deadline;)
        continue;
    pthread_sigmask(SIG_BLOCK, NULL, &mask_after);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action_after = {0};
        sigaction(signal, NULL, &action_after);
        if (action_after.sa_handler != actions_before[signal].sa_handler ||
            action_after.sa_flags != actions_before[signal].sa_flags)
            errx(1, "%s: the disposition of signal %d changed", phase, signal);
        if (sigismember(&mask_before, signal) != sigismember(&mask_after, signal))
            errx(1, "%s: the mask of signal %d changed", phase, signal);
    }
}

static void *run_with_signals_blocked(void *unused) {
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    check_signal_state(allocate_while_blocked, "all signals blocked");
    sigemptyset(&signals);
    sigpending(&signals);
    if (!sigisemptyset(&signals))
        errx(1, "sigpending returned a non-empty set, expected no pending signal");
    return unused;
}

int main(void) {
    protected_page = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = handle_sigtrap, .sa_flags = SA_SIGINFO},
              NULL);
    sigaction(
        SIGSEGV,
        &(struct sigaction){.sa_sigaction = handle_sigprof_or_sigsegv, .sa_flags = SA_SIGINFO},
        NULL);
    sigaction(
        SIGPROF,
        &(struct sigaction){.sa_sigaction = handle_sigprof_or_sigsegv, .sa_flags = SA_SIGINFO},
        NULL);
    check_signal_state(allocate_while_handled, "handlers installed");
    if (sigprof_count || int3_count || raised_trap_count)
        errx(1, "sigprof_count is %d, int3_count %d and raised_trap_count %d, expected 0 each",
             sigprof_count, int3_count, raised_trap_count);

    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, run_with_signals_blocked, NULL)) ||
        (errno = pthread_join(thread, NULL)))
        err(1, "pthread_create or pthread_join for run_with_signals_blocked");

    setitimer(ITIMER_PROF, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    for (int round = 0; round < ROUND_COUNT; round++) {
        __asm__ volatile("int3" ::: "memory");
        raise(SIGTRAP);
        mprotect(protected_page, PAGE_BYTES, PROT_NONE);
        *(volatile char *)protected_page = round;
    }
    check_signal_state(allocate_while_handled, "profiling timer running");
    for (clock_t deadline = clock() + 5 * CLOCKS_PER_SEC; sigprof_count < 5 && clock() < deadline;)
        continue;
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    if (int3_count != ROUND_COUNT || raised_trap_count != ROUND_COUNT ||
        fault_count != ROUND_COUNT || sigprof_count < 5 || unexpected_count)
        errx(1,
             "received %d int3, %d raised SIGTRAP and %d SIGSEGV (expected %d each), %d SIGPROF "
             "(expected at least 5) and %d other signals (expected 0)",
             int3_count, raised_trap_count, fault_count, ROUND_COUNT, sigprof_count,
             unexpected_count);

    signal(SIGTRAP, SIG_IGN);
    check_signal_state(allocate_while_ignored, "SIGTRAP ignored");
    puts("ok");
}
