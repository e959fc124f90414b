/* Three rounds of three stages. Each stage allocates a distinct size, which stays reachable. */
#include <stdio.h>
#include <stdlib.h>

static void *blocks[9];
static int block_count;

__attribute__((noinline)) void prepare_input(void) {
    blocks[block_count++] = malloc(10);
}

__attribute__((noinline)) void compute_result(void) {
    blocks[block_count++] = malloc(200); /* the line in compute_result */
}

__attribute__((noinline)) void finish_round(void) {
    blocks[block_count++] = malloc(3000);
}

int main(void) {
    for (int round = 0; round < 3; round++) {
        prepare_input();
        compute_result();
        finish_round();
    }
    printf("%d blocks\n", block_count);
    return blocks[8] == NULL;
}
