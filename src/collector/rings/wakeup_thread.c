#include "collector/rings/wakeup_thread.h"

#include <linux/futex.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "arch/x86_64/syscall_numbers.h"

struct WakeupThread {
    StubSharedMemory *shared;
    int wakeup_fd;
    atomic_bool is_stopping;
    sem_t start_semaphore;
    GThread *thread;
    /* The robust futex list is in private memory, because the kernel follows its links and the
     * target must not be able to modify them. */
    struct robust_list_head robust_head;
    struct robust_list robust_entry;
};

void wakeup_thread_wake_futex(_Atomic uint32_t *futex_word) {
    syscall(SYSCALL_FUTEX, futex_word, FUTEX_WAKE, INT_MAX);
}

static void *forward_wakeups(void *data) {
    WakeupThread *wakeup_thread = data;
    StubSharedMemory *shared = wakeup_thread->shared;
    wakeup_thread->robust_entry.next = &wakeup_thread->robust_head.list;
    wakeup_thread->robust_head = (struct robust_list_head){
        {&wakeup_thread->robust_entry},
        (long)((uintptr_t)&shared->recorder_futex - (uintptr_t)&wakeup_thread->robust_entry)};
    syscall(SYSCALL_SET_ROBUST_LIST, &wakeup_thread->robust_head,
            sizeof wakeup_thread->robust_head);
    shared->recorder_futex = (uint32_t)gettid();
    uint32_t last_sequence = shared->wakeup_sequence;
    sem_post(&wakeup_thread->start_semaphore);
    while (!wakeup_thread->is_stopping) {
        syscall(SYSCALL_FUTEX, &shared->wakeup_sequence, FUTEX_WAIT, last_sequence, nullptr);
        last_sequence = shared->wakeup_sequence;
        eventfd_write(wakeup_thread->wakeup_fd, 1);
    }
    shared->recorder_futex = 0;
    return nullptr;
}

WakeupThread *wakeup_thread_start(StubSharedMemory *shared, int wakeup_fd, GError **error) {
    g_autofree WakeupThread *wakeup_thread =
        g_memdup2(&(WakeupThread){shared, wakeup_fd}, sizeof *wakeup_thread);
    sem_init(&wakeup_thread->start_semaphore, 0, 0);
    wakeup_thread->thread = g_thread_try_new("wakeup", forward_wakeups, wakeup_thread, error);
    if (!wakeup_thread->thread)
        return nullptr;
    TEMP_FAILURE_RETRY(sem_wait(&wakeup_thread->start_semaphore));
    return g_steal_pointer(&wakeup_thread);
}

void wakeup_thread_stop(WakeupThread *wakeup_thread) {
    wakeup_thread->is_stopping = true;
    wakeup_thread->shared->wakeup_sequence++;
    wakeup_thread_wake_futex(&wakeup_thread->shared->wakeup_sequence);
    g_thread_join(wakeup_thread->thread);
    g_free(wakeup_thread);
}
