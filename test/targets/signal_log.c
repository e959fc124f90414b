/* Prints the name of each signal that it receives, and exits with status 7 after SIGTERM. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(void) {
    static const int logged_signals[] = {SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTERM};
    sigset_t signal_set;
    sigemptyset(&signal_set);
    for (size_t i = 0; i < sizeof logged_signals / sizeof *logged_signals; i++)
        sigaddset(&signal_set, logged_signals[i]);
    sigprocmask(SIG_BLOCK, &signal_set, NULL);
    setlinebuf(stdout);
    printf("ready %d\n", getpid());
    for (int signal = 0; signal != SIGTERM;) {
        sigwait(&signal_set, &signal);
        puts(sigabbrev_np(signal));
    }
    return 7;
}
