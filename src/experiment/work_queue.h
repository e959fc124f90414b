/* A bounded FIFO queue with one worker thread, so that disk I/O does not block the recorder's event
 * loop. */
#pragma once

#include <stddef.h>

typedef struct WorkQueue WorkQueue;

/* Processes and frees `item`. Runs in the worker thread, with all signals blocked. */
typedef void WorkHandler(void *item, void *data);

/* Starts a worker thread that calls `handler` with each item and `data`. The queue is full when the
 * total cost of its items reaches `capacity`. If no thread can be created, work_queue_push_item()
 * calls `handler` itself. */
WorkQueue *work_queue_new(const char *thread_name, size_t capacity, WorkHandler *handler,
                          void *data);

/* Waits for all items, joins the worker thread and frees `queue`. */
void work_queue_free(WorkQueue *queue);

/* Appends `item`, which the handler then owns. Blocks while `queue` is full. Precondition: `cost` >
 * 0. */
void work_queue_push_item(WorkQueue *queue, void *item, size_t cost);

/* Returns the total cost of the items that are queued or being processed. */
size_t work_queue_get_pending_cost(WorkQueue *queue);

/* Returns whether the pending cost has reached the capacity. */
bool work_queue_is_full(WorkQueue *queue);

/* Waits until every item has been processed. */
void work_queue_drain(WorkQueue *queue);
