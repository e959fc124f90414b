/* Allocates in an infinite loop, which overflows perfdbg's rings unless they are drained, and
 * writes the number of completed rounds to the file "ticks". */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static void allocate_batch(unsigned long round) {
    for (unsigned long i = 0; i < 100000; i++)
        free(malloc(1 + (round * 64 + i % 64) % 100000));
}

int main(void) {
    int fd = open("ticks", O_WRONLY | O_CREAT, 0644);
    for (unsigned long round = 1;; round++) {
        char text[32];
        allocate_batch(round);
        if (pwrite(fd, text, snprintf(text, sizeof text, "%020lu", round), 0) < 0)
            return 1;
    }
}
