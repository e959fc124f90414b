/* Requests that should be fast wait for a thread that sleeps while it holds their lock. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_saving = true;
static int table;

static void save_table(void) {
    pthread_mutex_lock(&table_lock);
    usleep(100000); /* simulates a slow disk */
    pthread_mutex_unlock(&table_lock);
}

static void handle_request(void) {
    pthread_mutex_lock(&table_lock);
    table++;
    pthread_mutex_unlock(&table_lock);
}

static void *serve_requests(void *unused) {
    while (is_saving) {
        handle_request();
        usleep(1000);
    }
    return unused;
}

int main(void) {
    pthread_t server;
    pthread_create(&server, NULL, serve_requests, NULL);
    for (int round = 0; round < 10; round++) {
        save_table();
        usleep(10000);
    }
    is_saving = false;
    pthread_join(server, NULL);
    printf("served %d requests\n", table);
    return 0;
}
