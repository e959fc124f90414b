/* Exits while perfdbg has another thread in a ptrace stop. That thread has the only pointer to a
 * block in a register. With an argument, the stopped thread is the main thread. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A deep stack takes longer to unwind, which lengthens the stop. */
enum { DEPTH = 10000, MAX_POLL_COUNT = 1000000 };

static atomic_int holder_stat_fd = -1;

static void *hold_in_register(void *depth) {
    if (depth) {
        void *volatile result = hold_in_register((char *)depth - 1);
        return result;
    }
    register void *block __asm__("r13") = malloc(130);
    holder_stat_fd = open("/proc/thread-self/stat", O_RDONLY);
    for (;;)
        __asm__ volatile("pause" : "+r"(block));
}

static void *exit_when_stopped(void *unused) {
    char stat_text[200] = "";
    for (int i = 0; i < MAX_POLL_COUNT && !strstr(stat_text, ") t "); i++)
        (void)!pread(holder_stat_fd, stat_text, sizeof stat_text - 1, 0);
    usleep(100);
    exit(unused == NULL);
}

int main(int argc, char **argv) {
    (void)argv;
    pthread_t thread;
    pthread_create(&thread, NULL, argc > 1 ? exit_when_stopped : hold_in_register, (void *)DEPTH);
    (argc > 1 ? hold_in_register : exit_when_stopped)((void *)DEPTH);
    return 1;
}
