#include "collector/recorder/send_queue.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>

/* While MAX_QUEUED_PACKETS packets are queued, EVENT_MESSAGE events are dropped. */
constexpr int MAX_QUEUED_PACKETS = 4096;

static void push_packet(SendQueue *send_queue, const Packet *packet, size_t data_size) {
    g_queue_push_tail(&send_queue->packets,
                      g_bytes_new(packet, offsetof(Packet, data) + data_size));
    send_queue_flush(send_queue);
}

static void push_text_packet(SendQueue *send_queue, Packet *packet, const char *text) {
    g_strlcpy(packet->data, text, sizeof packet->data);
    push_packet(send_queue, packet, strlen(packet->data));
}

void send_queue_push_event(SendQueue *send_queue, ClientEventKind kind, int value, pid_t tid,
                           const char *text) {
    if (kind != EVENT_MESSAGE || send_queue->packets.length < MAX_QUEUED_PACKETS)
        push_text_packet(send_queue, &(Packet){PACKET_EVENT, kind, value, tid}, text);
}

void send_queue_push_message(SendQueue *send_queue, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    send_queue_push_event(send_queue, EVENT_MESSAGE, 0, 0, text);
}

void send_queue_push_response(SendQueue *send_queue, const GByteArray *data, int value,
                              const GError *error) {
    Packet packet = {PACKET_DATA};
    for (size_t offset = 0, size; offset < data->len; offset += size) {
        size = MIN(data->len - offset, sizeof packet.data);
        memcpy(packet.data, data->data + offset, size);
        push_packet(send_queue, &packet, size);
    }
    push_text_packet(send_queue, &(Packet){error ? PACKET_FAILED : PACKET_DONE, .value = value},
                     error ? error->message : "");
}

void send_queue_flush(SendQueue *send_queue) {
    for (GBytes *oldest_packet; (oldest_packet = g_queue_peek_head(&send_queue->packets));) {
        size_t size = 0;
        const void *packet = g_bytes_get_data(oldest_packet, &size);
        if (send(send_queue->socket_fd, packet, size, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
            errno == EAGAIN)
            return;
        g_bytes_unref(g_queue_pop_head(&send_queue->packets));
    }
}
