// An unwinder can stop early or compute wrong frames in deep, variable-size, realigned, signal,
// libc and coroutine frames, or reuse a cached stack that has changed. Each test_ function must
// appear in the stacks of its blocks.
// build: cc -O2 -g {src} -o {out}
// build: cc -O0 -g {src} -o {out}
// build: cc -O2 -g -fno-omit-frame-pointer {src} -o {out}
// build: clang -O2 -g {src} -o {out}
// build: cc -O2 -g -static {src} -o {out}
// build: gcc-12 -O2 -g {src} -o {out}
// build: clang-22 -O2 -g {src} -o {out}
// expect: test_recursion alloc=100 balloc=1100
// expect: allocate_recursively alloc=100 balloc=1100
// expect: test_alloca alloc=100 balloc=1300
// expect: test_realigned_frame alloc=100 balloc=1700
// expect: test_signal alloc=100 balloc=1900
// expect: handle_sigusr1 alloc=100 balloc=1900
// expect: test_qsort alloc=100 balloc=2300
// expect: test_longjmp alloc=200 balloc=6000
// expect: allocate_and_longjmp alloc=100 balloc=2900
// expect: run_coroutine alloc=100 balloc=3700
// expect: test_context alloc=100 balloc=4100
// expect: test_same_sp_a alloc=100 balloc=4300
// expect: test_same_sp_b alloc=100 balloc=4700
// expect: allocate_block alloc=1100 balloc=31100 inuse=0 binuse=0
#include <alloca.h>
#include <err.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))
// The barrier after `call` prevents a tail call, which would remove the caller's frame.
#define NO_TAIL_CALL(call)                 \
    do {                                   \
        call;                              \
        __asm__ volatile("" ::: "memory"); \
    } while (0)

enum { ROUND_COUNT = 100, DEPTH = 5000, STACK_SIZE = 1 << 16 };

static char signal_stack[STACK_SIZE], coroutine_stack[STACK_SIZE];
static ucontext_t main_context, coroutine_context;
static jmp_buf jump_buffer;
static volatile int allocation_count, comparison_count;

// Also spins, so that clock samples have the same stacks as the allocations.
NOINLINE void allocate_block(size_t size) {
    void *volatile block = malloc(size);
    for (volatile int i = 0; i < 400000; i++)
        continue;
    free(block);
    allocation_count++;
}

NOINLINE void allocate_recursively(int depth) {
    NO_TAIL_CALL(depth > 1 ? allocate_recursively(depth - 1) : allocate_block(11));
}

NOINLINE void allocate_in_alloca_frame(size_t length) {
    volatile char *bytes = memset(alloca(length), 'a', length);
    allocate_block(13);
    if (bytes[0] != 'a' || bytes[length - 1] != 'a')
        errx(1, "the %zu bytes from alloca start with %#x and end with %#x, expected 'a'", length,
             bytes[0], bytes[length - 1]);
}

// With both a variable size and a large alignment, gcc describes the frame by DWARF expressions.
NOINLINE void allocate_in_realigned_frame(size_t length) {
    _Alignas(256) volatile char aligned_array[256];
    volatile char variable_length_array[length];
    aligned_array[0] = variable_length_array[0] = 'r';
    allocate_block(17);
    if (aligned_array[0] != 'r' || variable_length_array[0] != 'r')
        errx(1, "aligned_array[0] is %#x and variable_length_array[0] is %#x, expected 'r'",
             aligned_array[0], variable_length_array[0]);
}

// Only raise() sends SIGUSR1, so the handler may allocate.
NOINLINE void handle_sigusr1(int signal) {
    if ((uintptr_t)&signal - (uintptr_t)signal_stack >= STACK_SIZE)
        errx(1, "the handler's frame is at %p, outside signal_stack at %p", (void *)&signal,
             (void *)signal_stack);
    NO_TAIL_CALL(allocate_block(19));
}

static int compare_ints(const void *a, const void *b) {
    if (comparison_count++ == 0)
        allocate_block(23);
    return *(const int *)a - *(const int *)b;
}

NOINLINE void allocate_and_longjmp(void) {
    allocate_block(29), longjmp(jump_buffer, 1);
}

NOINLINE void run_coroutine(void) {
    for (;;)
        allocate_block(37), swapcontext(&coroutine_context, &main_context);
}

// Called from test_same_sp_a() and test_same_sp_b() with the same stack pointer; only a return
// address distinguishes the two stacks.
NOINLINE void call_allocate_block(size_t size) {
    NO_TAIL_CALL(allocate_block(size));
}

NOINLINE void test_recursion(void) {
    NO_TAIL_CALL(allocate_recursively(DEPTH));
}
NOINLINE void test_alloca(int round) {
    NO_TAIL_CALL(allocate_in_alloca_frame(1 + 997 * round));
}
NOINLINE void test_realigned_frame(int round) {
    NO_TAIL_CALL(allocate_in_realigned_frame(1 + 53 * round));
}
NOINLINE void test_signal(void) {
    NO_TAIL_CALL(raise(SIGUSR1));
}
// qsort does not call malloc for an array of 4 ints.
NOINLINE void test_qsort(void) {
    NO_TAIL_CALL(qsort((int[]){3, 1, 4, 2}, 4, sizeof(int), compare_ints));
}
NOINLINE void test_longjmp(void) {
    NO_TAIL_CALL(if (setjmp(jump_buffer) == 0) allocate_and_longjmp(); allocate_block(31));
}
NOINLINE void test_context(void) {
    NO_TAIL_CALL(swapcontext(&main_context, &coroutine_context); allocate_block(41));
}
NOINLINE void test_same_sp_a(void) {
    NO_TAIL_CALL(call_allocate_block(43));
}
NOINLINE void test_same_sp_b(void) {
    NO_TAIL_CALL(call_allocate_block(47));
}

int main(void) {
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = STACK_SIZE}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_sigusr1, .sa_flags = SA_ONSTACK},
              NULL);
    getcontext(&coroutine_context);
    coroutine_context.uc_stack = (stack_t){.ss_sp = coroutine_stack, .ss_size = STACK_SIZE};
    makecontext(&coroutine_context, run_coroutine, 0);
    for (int round = 0; round < ROUND_COUNT; round++) {
        comparison_count = 0;
        test_recursion(), test_alloca(round), test_realigned_frame(round), test_signal(),
            test_qsort();
        test_longjmp(), test_context(), test_same_sp_a(), test_same_sp_b();
    }
    if (allocation_count != 11 * ROUND_COUNT)
        errx(1, "allocation_count is %d, expected %d", allocation_count, 11 * ROUND_COUNT);
    puts("ok");
}
