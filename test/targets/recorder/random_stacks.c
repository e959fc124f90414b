/* Allocates along a seeded random walk through frames of every layout, so that consecutive stacks
 * often have the same inner frames at the same addresses but different outer frames. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
#define DO_NOT_OPTIMIZE(pointer) __asm__ volatile("" ::"r"(pointer) : "memory")

static unsigned long random_state = 1;
static int depth;

static unsigned get_random_index(unsigned limit) {
    random_state = random_state * 6364136223846793005UL + 1442695040888963407UL;
    return (random_state >> 33) % limit;
}

static void call_random_function(void);

static NOINLINE void call_fixed_frame_a(void) {
    call_random_function();
    DO_NOT_OPTIMIZE(0);
}

static NOINLINE void call_fixed_frame_b(void) {
    call_random_function();
    DO_NOT_OPTIMIZE(1);
}

static NOINLINE void call_alloca_frame(void) {
    DO_NOT_OPTIMIZE(alloca(16UL * get_random_index(3)));
    call_random_function();
    DO_NOT_OPTIMIZE(0);
}

/* Over-alignment together with alloca makes the compiler save the caller's stack pointer. */
static NOINLINE void call_realigned_frame(void) {
    _Alignas(64) char aligned_array[8];
    DO_NOT_OPTIMIZE(alloca(16UL * get_random_index(3)));
    call_random_function();
    DO_NOT_OPTIMIZE(aligned_array);
}

static NOINLINE void call_signal_frame(void) {
    raise(SIGUSR1);
    DO_NOT_OPTIMIZE(0);
}

static NOINLINE void call_random_function(void) {
    static void (*const functions[])(void) = {
        call_fixed_frame_a, call_fixed_frame_b, call_fixed_frame_a,   call_fixed_frame_b,
        call_alloca_frame,  call_alloca_frame,  call_realigned_frame, call_signal_frame};
    depth++;
    for (unsigned call_count = 1 + get_random_index(2); depth < 7 && call_count > 0; call_count--)
        functions[get_random_index(sizeof functions / sizeof *functions)]();
    if (get_random_index(3) == 0)
        free(malloc(1 + get_random_index(4)));
    depth--;
}

static void handle_sigusr1(int signal) {
    call_random_function();
    DO_NOT_OPTIMIZE(signal);
}

int main(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_sigusr1, .sa_flags = SA_NODEFER},
              NULL);
    /* Odd rounds reuse 8 seeds and repeat their stacks. Even rounds have unique seeds, which fill
     * the stack caches. */
    for (unsigned round = 0; round < 3000; round++) {
        random_state = round % 2 ? round % 16 : round;
        call_random_function();
    }
    return 0;
}
