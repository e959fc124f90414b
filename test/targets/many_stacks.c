/* Allocates twice from each of 100,000 stacks. Each stack encodes a 5-digit number forward and then
 * backward, so that stacks share their outer frames but not their inner frames. */
#include <stdlib.h>

enum { DIGIT_COUNT = 5, STACK_COUNT = 100000, ROUND_COUNT = 2 };

typedef void Step(const int *digits, int depth);
static Step *const steps[10];
static void *volatile sink;

static inline __attribute__((always_inline)) void call_next_step(const int *digits, int depth) {
    if (depth == 2 * DIGIT_COUNT)
        free(sink = malloc(16 + digits[0]));
    else
        steps[digits[depth < DIGIT_COUNT ? depth : 2 * DIGIT_COUNT - 1 - depth]](digits, depth + 1);
    sink = NULL; /* prevents a tail call, which would remove the frame */
}

#define STEP(name)                                   \
    static void name(const int *digits, int depth) { \
        call_next_step(digits, depth);               \
    }
STEP(call_digit_0)
STEP(call_digit_1)
STEP(call_digit_2)
STEP(call_digit_3)
STEP(call_digit_4)
STEP(call_digit_5)
STEP(call_digit_6)
STEP(call_digit_7)
STEP(call_digit_8)
STEP(call_digit_9)

static Step *const steps[10] = {call_digit_0, call_digit_1, call_digit_2, call_digit_3,
                                call_digit_4, call_digit_5, call_digit_6, call_digit_7,
                                call_digit_8, call_digit_9};

int main(void) {
    for (int number = 0; number < ROUND_COUNT * STACK_COUNT; number++) {
        int digits[DIGIT_COUNT];
        for (int i = 0, remainder = number; i < DIGIT_COUNT; i++, remainder /= 10)
            digits[i] = remainder % 10;
        call_next_step(digits, 0);
    }
    return 0;
}
