/* Allocates along several call paths, one of them recursive. */
#include <stdlib.h>

static void *volatile sink;

void allocate_once(size_t size) {
    sink = malloc(size);
    free(sink);
}

void allocate_twice(size_t size) {
    allocate_once(size);
    sink = malloc(2 * size);
    free(sink);
}

void allocate_at_depth(int depth) {
    allocate_once(10 + depth);
    if (depth)
        allocate_at_depth(depth - 1);
    else
        allocate_twice(1000);
}

int main(void) {
    for (int i = 1; i <= 20; i++) {
        allocate_twice(i);
        allocate_at_depth(i % 7);
    }
    return 0;
}
