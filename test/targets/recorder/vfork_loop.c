/* Spends nearly all its time waiting for a vfork child, until stdin has a line. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    while (poll(&(struct pollfd){0, POLLIN}, 1, 0) == 0) {
        int status = 1;
        if (vfork() == 0)
            _exit(poll(NULL, 0, 2)); // NOLINT(clang-analyzer-unix.Vfork): it only sleeps
        if (wait(&status) < 0 || status != 0)
            return 1;
        free(malloc(10));
    }
    puts("ok");
    return 0;
}
