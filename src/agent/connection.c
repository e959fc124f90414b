#include "agent/connection.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

constexpr int MAX_STRINGS = 3;
constexpr int SEND_BUFFER_BYTES = 4 << 20;

static int socket_fd = -1, wakeup_fd = -1;
static atomic_bool is_open;
static atomic_int fd_user_count; /* threads that are using `socket_fd` or `wakeup_fd` */

bool connection_open(const char *path) {
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    socket_fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (socket_fd < 0 || wakeup_fd < 0 ||
        connect(socket_fd, (const struct sockaddr *)&address, sizeof address) != 0) {
        connection_close();
        return false;
    }
    /* The kernel limits SEND_BUFFER_BYTES to net.core.wmem_max. */
    setsockopt(socket_fd, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));
    is_open = true;
    return true;
}

void connection_close(void) {
    is_open = false;
    shutdown(socket_fd, SHUT_RDWR);
    while (fd_user_count)
        usleep(1000);
    close(socket_fd);
    close(wakeup_fd);
    socket_fd = wakeup_fd = -1;
}

bool connection_send_message(const AgentMessage *message, const void *payload_array,
                             size_t payload_array_size, const char *const *strings) {
    struct iovec iovecs[2 + MAX_STRINGS] = {{(void *)message, sizeof *message},
                                            {(void *)payload_array, payload_array_size}};
    struct msghdr packet = {.msg_iov = iovecs, .msg_iovlen = 2};
    for (size_t i = 0; strings && i < MAX_STRINGS && strings[i]; i++)
        iovecs[packet.msg_iovlen++] = (struct iovec){(void *)strings[i], strlen(strings[i]) + 1};
    ssize_t sent_bytes = -1;
    fd_user_count++;
    while (is_open && (sent_bytes = sendmsg(socket_fd, &packet, MSG_NOSIGNAL)) < 0 &&
           errno == EINTR)
        continue;
    fd_user_count--;
    return sent_bytes >= 0;
}

void connection_wake_agent_thread(void) {
    fd_user_count++;
    if (is_open)
        eventfd_write(wakeup_fd, 1);
    fd_user_count--;
}

int connection_wait_for_requests(AgentStackRequest *requests, int capacity) {
    struct pollfd poll_fds[] = {{socket_fd, POLLIN}, {wakeup_fd, POLLIN}};
    if (poll(poll_fds, 2, -1) < 0)
        return errno == EINTR ? 0 : -1;
    eventfd_t wakeup_count;
    if (poll_fds[1].revents)
        eventfd_read(wakeup_fd, &wakeup_count);
    int request_count = 0;
    for (; poll_fds[0].revents && request_count < capacity; request_count++) {
        ssize_t received_bytes =
            recv(socket_fd, &requests[request_count], sizeof *requests, MSG_DONTWAIT);
        if (received_bytes != sizeof *requests)
            return received_bytes < 0 && errno == EAGAIN ? request_count : -1;
    }
    return request_count;
}
