/* Makes 100 allocations from each of 4^argv[1] stacks, in 10 rounds. Each round visits the stacks
 * in pseudorandom order. Of the 10 blocks of a visit, one stays allocated until its slot is reused,
 * and one in LEAK_PERIOD of those is leaked. */
#include <stdint.h>
#include <stdlib.h>

enum {
    ROUND_COUNT = 10,
    BURST_SIZE = 10,
    SLOT_COUNT = 1 << 16,
    LEAK_PERIOD = 1009,
    MAX_DEPTH = 12
};

typedef struct {
    long values[4];
} Item;

static Item *slots[SLOT_COUNT];
static uint32_t visit_count;

__attribute__((noinline)) static void allocate_block(void) {
    Item **slot = &slots[++visit_count % SLOT_COUNT];
    if (visit_count % LEAK_PERIOD == 0)
        *slot = NULL;
#pragma GCC unroll 1
    for (int i = 0; i < BURST_SIZE; i++) {
        free(*slot);
        *slot = malloc(sizeof **slot);
    }
}

typedef void Step(uint32_t path, long depth);
static Step call_branch_0, call_branch_1, call_branch_2, call_branch_3;
static Step *const steps[] = {call_branch_0, call_branch_1, call_branch_2, call_branch_3};

/* Each 2 bits of `path` select the next function. */
static inline void call_next_step(uint32_t path, long depth) {
    if (depth == 0)
        allocate_block();
    else
        steps[path % 4](path / 4, depth - 1);
}

/* The asm statement prevents a tail call, and keeps the compiler from merging the 4 functions. */
#define STEP(name)                                                          \
    __attribute__((noinline)) static void name(uint32_t path, long depth) { \
        call_next_step(path, depth);                                        \
        __asm__ volatile("# " #name);                                       \
    }
STEP(call_branch_0)
STEP(call_branch_1)
STEP(call_branch_2)
STEP(call_branch_3)

int main(int argc, char **argv) {
    long depth = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (depth < 1 || depth > MAX_DEPTH)
        return 2;
    /* The generator has full period in its low bits, so each round visits every stack once. */
    uint32_t path = 0;
    for (long i = 0; i < (long)ROUND_COUNT << 2 * depth; i++) {
        path = path * 1664525 + 1013904223;
        call_next_step(path, depth);
    }
    return 0;
}
