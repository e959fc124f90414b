#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collector/client/protocol.h"
#include "tracer/control/wait.h"

struct Client {
    int socket_fd;
    pid_t recorder_pid;
    pid_t main_pid;
    GQueue pending_events; /* Packets that arrived while a request waited for its response */
    Packet *current_event; /* owns the text of the event that was last returned */
    bool is_finished;      /* EVENT_FINISHED has been returned */
};

GQuark client_error_quark(void) {
    return g_quark_from_static_string("perfdbg-client");
}

Client *client_new(bool catches_interrupt, GError **error) {
    int socket_fds[2] = {-1, -1};
    sigset_t all_signals, saved_mask;
    sigfillset(&all_signals);
    sigprocmask(SIG_SETMASK, &all_signals, &saved_mask);
    pid_t recorder_pid =
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, socket_fds) == 0 ? fork() : -1;
    if (recorder_pid == 0)
        recorder_main(socket_fds[1], catches_interrupt);
    int saved_errno = errno;
    sigprocmask(SIG_SETMASK, &saved_mask, nullptr);
    close(socket_fds[1]);
    if (recorder_pid > 0)
        return g_memdup2(&(Client){socket_fds[0], recorder_pid}, sizeof(Client));
    close(socket_fds[0]);
    g_set_error(error, CLIENT_ERROR, CLIENT_ERROR_FAILED, "cannot start the recorder: %s",
                g_strerror(saved_errno));
    return nullptr;
}

/* Returns the size of `packet->data`, or -1 on failure or at end of file, where errno is 0. The
 * packet is zeroed first, so text in it is null-terminated. `flags` are those of recv(). */
static ssize_t receive_packet(const Client *client, Packet *packet, int flags) {
    *packet = (Packet){};
    errno = 0;
    ssize_t size = TEMP_FAILURE_RETRY(recv(client->socket_fd, packet, sizeof *packet, flags));
    return MAX(size - (ssize_t)offsetof(Packet, data), -1);
}

/* Sends `request` and waits for the response. Appends the response's data to `response_items`, and
 * stores its value in `response_value`. Both may be null. */
static bool exchange_request(Client *client, const ClientRequest *request, GArray *response_items,
                             int *response_value, GError **error) {
    g_autoptr(GByteArray) response_bytes = g_byte_array_new();
    Packet packet;
    ssize_t size =
        TEMP_FAILURE_RETRY(send(client->socket_fd, request, sizeof *request, MSG_NOSIGNAL));
    while (size >= 0 && (size = receive_packet(client, &packet, 0)) >= 0) {
        switch (packet.kind) {
        case PACKET_EVENT:
            g_queue_push_tail(&client->pending_events, g_memdup2(&packet, sizeof packet));
            break;
        case PACKET_DATA:
            g_byte_array_append(response_bytes, (const guint8 *)packet.data, (guint)size);
            break;
        case PACKET_DONE:
            if (response_items)
                g_array_append_vals(response_items, response_bytes->data,
                                    response_bytes->len / g_array_get_element_size(response_items));
            if (response_value)
                *response_value = packet.value;
            return true;
        case PACKET_FAILED:
            g_set_error_literal(error, CLIENT_ERROR, CLIENT_ERROR_FAILED, packet.data);
            return false;
        }
    }
    g_set_error(error, CLIENT_ERROR, CLIENT_ERROR_FAILED, "the recorder (process %d) has exited",
                client->recorder_pid);
    return false;
}

static bool send_text_request(Client *client, ClientRequest *request, const char *text,
                              int *response_value, GError **error) {
    if (g_strlcpy(request->text, text ?: "", sizeof request->text) < sizeof request->text)
        return exchange_request(client, request, nullptr, response_value, error);
    g_set_error(error, CLIENT_ERROR, CLIENT_ERROR_FAILED, "'%.40s...' is longer than %zu bytes",
                text, sizeof request->text - 1);
    return false;
}

static GArray *request_array(Client *client, const ClientRequest *request, size_t item_size,
                             int *response_value, GError **error) {
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, (guint)item_size);
    return exchange_request(client, request, items, response_value, error) ? g_steal_pointer(&items)
                                                                           : nullptr;
}

bool client_send_request(Client *client, ClientRequestKind kind, int argument, GError **error) {
    int response_value = 0;
    if (!exchange_request(client, &(ClientRequest){kind, argument}, nullptr, &response_value,
                          error))
        return false;
    /* The first request seizes or attaches to the main process, and its response is that pid. */
    client->main_pid = client->main_pid ?: response_value;
    return true;
}

void client_detach(Client *client) {
    /* close() alone may not cause end of file: other children of the caller can have inherited the
     * socket. */
    client_send_request(client, CLIENT_REQUEST_DETACH, 0, nullptr);
    close(client->socket_fd);
    wait_for_child(client->recorder_pid);
    g_queue_clear_full(&client->pending_events, g_free);
    g_free(client->current_event);
    g_free(client);
}

pid_t client_get_main_pid(const Client *client) {
    return client->main_pid;
}

pid_t client_get_recorder_pid(const Client *client) {
    return client->recorder_pid;
}

int client_get_fd(const Client *client) {
    return client->socket_fd;
}

bool client_pop_event(Client *client, ClientEvent *event) {
    g_free(client->current_event);
    Packet *packet = client->current_event = g_queue_pop_head(&client->pending_events);
    if (!packet) {
        packet = client->current_event = g_new(Packet, 1);
        if (receive_packet(client, packet, MSG_DONTWAIT) < 0) {
            if (errno == EAGAIN || client->is_finished)
                return false;
            *packet = (Packet){.event_kind = EVENT_FINISHED, .value = 1};
        }
    }
    client->is_finished |= packet->event_kind == EVENT_FINISHED;
    *event = (ClientEvent){packet->event_kind, packet->value, packet->tid, packet->data};
    return true;
}

bool client_kill_target(Client *client, GError **error) {
    return client_send_request(client, CLIENT_REQUEST_KILL, 0, error);
}

bool client_halt_target(Client *client, GError **error) {
    return client_send_request(client, CLIENT_REQUEST_HALT, 0, error);
}

void client_restart_syscalls(Client *client) {
    client_send_request(client, CLIENT_REQUEST_RESTART_SYSCALLS, 0, nullptr);
}

bool client_continue_target(Client *client, GError **error) {
    return client_send_request(client, CLIENT_REQUEST_CONTINUE, 0, error);
}

GArray *client_list_threads(Client *client, GError **error) {
    return request_array(client, &(ClientRequest){CLIENT_REQUEST_LIST_THREADS},
                         sizeof(ClientThread), nullptr, error);
}

GArray *client_get_stack(Client *client, pid_t tid, bool *is_truncated, GError **error) {
    int response_value = 0;
    GArray *frames = request_array(client, &(ClientRequest){CLIENT_REQUEST_GET_STACK, tid},
                                   sizeof(ClientFrame), &response_value, error);
    *is_truncated = response_value;
    return frames;
}

bool client_add_breakpoint(Client *client, int breakpoint_id, const char *name, unsigned line,
                           bool *is_resolved, GError **error) {
    int response_value = 0;
    bool is_added = send_text_request(
        client, &(ClientRequest){CLIENT_REQUEST_ADD_BREAKPOINT, breakpoint_id, line}, name,
        &response_value, error);
    *is_resolved = response_value;
    return is_added;
}

bool client_delete_breakpoint(Client *client, int breakpoint_id, GError **error) {
    return client_send_request(client, CLIENT_REQUEST_DELETE_BREAKPOINT, breakpoint_id, error);
}

bool client_open_experiment(Client *client, const char *experiment_path,
                            const CollectorSettings *settings, GError **error) {
    return send_text_request(client, &(ClientRequest){CLIENT_REQUEST_OPEN, .settings = *settings},
                             experiment_path, nullptr, error);
}

bool client_close_experiment(Client *client, GError **error) {
    return client_send_request(client, CLIENT_REQUEST_CLOSE, 0, error);
}

bool client_pause_recording(Client *client, GError **error) {
    return client_send_request(client, CLIENT_REQUEST_PAUSE, 0, error);
}

bool client_resume_recording(Client *client, GError **error) {
    return client_send_request(client, CLIENT_REQUEST_RESUME, 0, error);
}

bool client_add_sample_point(Client *client, const char *label, GError **error) {
    return send_text_request(client, &(ClientRequest){CLIENT_REQUEST_ADD_SAMPLE_POINT}, label,
                             nullptr, error);
}

bool client_flush_experiment(Client *client, GError **error) {
    return client_send_request(client, CLIENT_REQUEST_FLUSH, 0, error);
}

bool client_scan_heap(Client *client, GError **error) {
    return client_send_request(client, CLIENT_REQUEST_SCAN, 0, error);
}

bool client_get_status(Client *client, ClientStatus *status, GError **error) {
    g_autoptr(GArray) statuses = request_array(client, &(ClientRequest){CLIENT_REQUEST_GET_STATUS},
                                               sizeof *status, nullptr, error);
    if (statuses)
        *status = g_array_index(statuses, ClientStatus, 0);
    return statuses != nullptr;
}
