/* Queues the recorder's packets to its client, so that a stopped client cannot block the recorder.
 */
#pragma once

#include "collector/client/protocol.h"

typedef struct {
    int socket_fd;
    GQueue packets; /* the unsent packets, as GBytes */
} SendQueue;

/* Queues an event. The arguments become the fields of its ClientEvent. */
void send_queue_push_event(SendQueue *send_queue, ClientEventKind kind, int value, pid_t tid,
                           const char *text);

/* Queues an EVENT_MESSAGE. It is dropped if the queue has MAX_QUEUED_PACKETS packets. */
G_GNUC_PRINTF(2, 3) void send_queue_push_message(SendQueue *send_queue, const char *format, ...);

/* Queues `data` and then PACKET_DONE, or PACKET_FAILED if `error` is not null. */
void send_queue_push_response(SendQueue *send_queue, const GByteArray *data, int value,
                              const GError *error);

/* Sends packets until the queue is empty or the socket would block. */
void send_queue_flush(SendQueue *send_queue);
