/* Leaks 3 blocks of 1,000 bytes in leak_blocks(), under argv[1] frames of leak_at_depth(), and
 * spins there. With a second argument it first waits for a line on stdin. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

static void *volatile sink;

NOINLINE void leak_blocks(void) {
    for (volatile int i = 0; i < 4; i++)
        sink = i < 3 ? malloc(1000) : NULL;
    for (clock_t deadline = clock() + CLOCKS_PER_SEC / 20; clock() < deadline;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

NOINLINE void leak_at_depth(long depth) {
    if (depth > 1)
        leak_at_depth(depth - 1);
    else
        leak_blocks();
    sink = NULL;
}

int main(int argc, char **argv) {
    if (argc > 2) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    leak_at_depth(strtol(argv[1], NULL, 10));
    puts("ok");
    return 0;
}
