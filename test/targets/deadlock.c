/* Three threads each hold a mutex and block on the next thread's. A fourth blocks on one of them
 * without being in the cycle. With the argument "timed" the third waits with a timeout, which is
 * not a deadlock. Exits at EOF on stdin. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static pthread_mutex_t mutex_a = PTHREAD_MUTEX_INITIALIZER, mutex_b = PTHREAD_MUTEX_INITIALIZER,
                       mutex_c;
static pthread_barrier_t all_locked_barrier;
static int uses_timeout;

static void lock_and_synchronize(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    pthread_barrier_wait(&all_locked_barrier);
}

static void *lock_a_then_b(void *unused) {
    lock_and_synchronize(&mutex_a);
    pthread_mutex_lock(&mutex_b);
    return unused;
}

static void *lock_b_then_c(void *unused) {
    lock_and_synchronize(&mutex_b);
    pthread_mutex_lock(&mutex_c);
    return unused;
}

static void *lock_c_then_a(void *unused) {
    lock_and_synchronize(&mutex_c);
    if (uses_timeout)
        pthread_mutex_timedlock(&mutex_a, &(struct timespec){time(NULL) + 1000});
    else
        pthread_mutex_lock(&mutex_a);
    return unused;
}

static void *lock_a_only(void *unused) {
    pthread_barrier_wait(&all_locked_barrier);
    pthread_mutex_lock(&mutex_a);
    return unused;
}

int main(int argc, char **argv) {
    uses_timeout = argc > 1 && strcmp(argv[1], "timed") == 0;
    pthread_mutexattr_t robust_attributes;
    pthread_mutexattr_init(&robust_attributes);
    pthread_mutexattr_setrobust(&robust_attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex_c, &robust_attributes);
    pthread_barrier_init(&all_locked_barrier, NULL, 5);
    void *(*start_routines[])(void *) = {lock_a_only, lock_a_then_b, lock_b_then_c, lock_c_then_a};
    for (int i = 0; i < 4; i++)
        pthread_create(&(pthread_t){0}, NULL, start_routines[i], NULL);
    pthread_barrier_wait(&all_locked_barrier);
    puts("ready");
    fflush(stdout);
    return getchar() != EOF;
}
