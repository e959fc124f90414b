/* Performs the actions in its arguments, in order:
 *
 *     N                 allocates N bytes
 *     pause, resume     calls that function of perfdbg.h
 *     @LABEL            calls perfdbg_sample()
 *     USR1, USR2        raises the signal, for which it has no handler
 *     read              prints "waiting", and waits for a line
 *     fork              performs the remaining actions in a child, and waits for it
 *     thread            performs the next action in a new thread
 *     [ ... ]           performs the enclosed actions inside run_section() */
#include <perfdbg.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char **next_argument;
static void *volatile sink;

static void *run_next_action(void *unused);

__attribute__((noinline)) void run_section(void) {
    while (strcmp(*next_argument, "]") != 0)
        run_next_action(NULL);
    next_argument++;
}

__attribute__((noinline)) static void allocate_block(const char *size) {
    sink = malloc(strtoul(size, NULL, 10));
}

static void wait_for_line(void) {
    char character = 0;
    if (write(STDOUT_FILENO, "waiting\n", 8) < 0)
        exit(1);
    while (character != '\n' && read(STDIN_FILENO, &character, 1) == 1)
        continue;
}

static void continue_in_child(void) {
    int status;
    if (fork() != 0)
        exit(wait(&status) < 0 || status != 0);
}

static void *run_next_action(void *unused) {
    const char *action = *next_argument++;
    pthread_t thread;
    if (strcmp(action, "pause") == 0)
        perfdbg_pause();
    else if (strcmp(action, "resume") == 0)
        perfdbg_resume();
    else if (*action == '@')
        perfdbg_sample(action + 1);
    else if (*action == 'U')
        raise(action[3] == '1' ? SIGUSR1 : SIGUSR2);
    else if (strcmp(action, "read") == 0)
        wait_for_line();
    else if (strcmp(action, "fork") == 0)
        continue_in_child();
    else if (*action == '[')
        run_section();
    else if (strcmp(action, "thread") != 0)
        allocate_block(action);
    else if (pthread_create(&thread, NULL, run_next_action, NULL) != 0 ||
             pthread_join(thread, NULL) != 0)
        exit(1);
    return unused;
}

int main(int argc, char **argv) {
    for (next_argument = argv + 1; next_argument < argv + argc;)
        run_next_action(NULL);
    return 0;
}
