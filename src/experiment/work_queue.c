#include "experiment/work_queue.h"

#include <glib.h>
#include <signal.h>

typedef struct {
    void *item;
    size_t cost;
} QueueEntry;

struct WorkQueue {
    size_t capacity;
    WorkHandler *handler;
    void *data;
    GThread *thread; /* null if it could not be created */

    GMutex mutex; /* guards the members below */
    GCond state_condition;
    GQueue entries;
    size_t pending_cost;
    bool is_closing;
};

/* Returns null when the queue is empty and closing. */
static QueueEntry *wait_for_entry(WorkQueue *queue) {
    g_mutex_lock(&queue->mutex);
    while (g_queue_is_empty(&queue->entries) && !queue->is_closing)
        g_cond_wait(&queue->state_condition, &queue->mutex);
    QueueEntry *entry = g_queue_pop_head(&queue->entries);
    g_mutex_unlock(&queue->mutex);
    return entry;
}

static void *process_entries(void *data) {
    WorkQueue *queue = data;
    for (QueueEntry *entry; (entry = wait_for_entry(queue)); g_free(entry)) {
        queue->handler(entry->item, queue->data);
        g_mutex_lock(&queue->mutex);
        queue->pending_cost -= entry->cost;
        g_cond_broadcast(&queue->state_condition);
        g_mutex_unlock(&queue->mutex);
    }
    return nullptr;
}

WorkQueue *work_queue_new(const char *thread_name, size_t capacity, WorkHandler *handler,
                          void *data) {
    WorkQueue *queue = g_new(WorkQueue, 1);
    *queue = (WorkQueue){.capacity = capacity, .handler = handler, .data = data};
    g_mutex_init(&queue->mutex);
    g_cond_init(&queue->state_condition);

    /* The thread inherits this mask, so it never receives a signal sent to the process. */
    sigset_t all_signals, saved_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &saved_mask);
    queue->thread = g_thread_try_new(thread_name, process_entries, queue, nullptr);
    pthread_sigmask(SIG_SETMASK, &saved_mask, nullptr);
    return queue;
}

void work_queue_free(WorkQueue *queue) {
    g_mutex_lock(&queue->mutex);
    queue->is_closing = true;
    g_cond_broadcast(&queue->state_condition);
    g_mutex_unlock(&queue->mutex);
    if (queue->thread)
        g_thread_join(queue->thread);
    g_cond_clear(&queue->state_condition);
    g_mutex_clear(&queue->mutex);
    g_free(queue);
}

void work_queue_push_item(WorkQueue *queue, void *item, size_t cost) {
    if (!queue->thread) {
        queue->handler(item, queue->data);
        return;
    }
    g_mutex_lock(&queue->mutex);
    while (queue->pending_cost >= queue->capacity)
        g_cond_wait(&queue->state_condition, &queue->mutex);
    g_queue_push_tail(&queue->entries, g_memdup2(&(QueueEntry){item, cost}, sizeof(QueueEntry)));
    queue->pending_cost += cost;
    g_cond_broadcast(&queue->state_condition);
    g_mutex_unlock(&queue->mutex);
}

size_t work_queue_get_pending_cost(WorkQueue *queue) {
    g_mutex_lock(&queue->mutex);
    size_t pending_cost = queue->pending_cost;
    g_mutex_unlock(&queue->mutex);
    return pending_cost;
}

bool work_queue_is_full(WorkQueue *queue) {
    return work_queue_get_pending_cost(queue) >= queue->capacity;
}

void work_queue_drain(WorkQueue *queue) {
    g_mutex_lock(&queue->mutex);
    while (queue->pending_cost > 0)
        g_cond_wait(&queue->state_condition, &queue->mutex);
    g_mutex_unlock(&queue->mutex);
}
