/* A server that grows in two ways: it leaks each log line, and its cache never shrinks. It
 * generates its own requests, for ten minutes. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct Entry {
    struct Entry *next;
    char reply[248];
} Entry;

static Entry *cache;

static void cache_reply(int request) {
    Entry *entry = malloc(sizeof *entry);
    snprintf(entry->reply, sizeof entry->reply, "reply %d", request);
    entry->next = cache;
    cache = entry;
}

static void log_request(int request) {
    char *line = malloc(64);
    snprintf(line, 64, "request %d", request);
}

static void handle_request(int request) {
    char *buffer = malloc(4096);
    log_request(request);
    cache_reply(request);
    free(buffer);
}

int main(void) {
    /* Allows any process of this user to attach, even if Yama's ptrace_scope is 1. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (int request = 0; request < 60000; request++) {
        handle_request(request);
        usleep(10000);
    }
    return 0;
}
