#include "tracer/syscalls/syscall_traits.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/procfs.h"

static bool stat_target_file(const Thread *thread, int fd, struct stat *file_status) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", thread->tid, fd);
    return stat(path, file_status) == 0;
}

static bool is_blocking(const Thread *thread, int fd) {
    g_autofree char *file_name = g_strdup_printf("fdinfo/%d", fd);
    g_autofree char *text = procfs_read_file(thread->tid, file_name);
    uint64_t flags = 0;
    return procfs_parse_field(text, "flags", 8, &flags) && !(flags & O_NONBLOCK);
}

static bool get_socket_option(const Thread *thread, int fd, int option, void *value,
                              socklen_t size) {
    int socket_fd = process_duplicate_fd(thread->process, fd);
    if (socket_fd < 0)
        return false;
    bool has_option_value = getsockopt(socket_fd, SOL_SOCKET, option, value, &size) == 0;
    close(socket_fd);
    return has_option_value;
}

static bool is_full_receive(const Thread *thread, int fd, uint64_t flags) {
    int socket_type = 0;
    return (flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT | MSG_OOB)) == MSG_WAITALL &&
           is_blocking(thread, fd) &&
           get_socket_option(thread, fd, SO_TYPE, &socket_type, sizeof socket_type) &&
           socket_type == SOCK_STREAM;
}

static bool is_memory_device(const struct stat *file_status) {
    enum { MAJOR_MEMORY = 1, MINOR_ZERO = 5, MINOR_RANDOM = 8, MINOR_URANDOM = 9 };
    unsigned minor_number = minor(file_status->st_rdev);
    return S_ISCHR(file_status->st_mode) && major(file_status->st_rdev) == MAJOR_MEMORY &&
           (minor_number == MINOR_ZERO || minor_number == MINOR_RANDOM ||
            minor_number == MINOR_URANDOM);
}

bool syscall_is_full_transfer(const Thread *thread, long syscall_number,
                              const uint64_t arguments[SYSCALL_ARGUMENT_COUNT]) {
    const SyscallTraits *traits = syscall_find_traits(syscall_number);
    if (!traits)
        return true;
    int fd = (int)arguments[0];
    uint64_t flags = arguments[traits->flags_argument_index];
    struct stat file_status;
    switch (traits->full_transfer_condition) {
    case FULL_IF_MEMORY_DEVICE:
        return stat_target_file(thread, fd, &file_status) && is_memory_device(&file_status);
    case FULL_IF_WAITALL:
        return is_full_receive(thread, fd, flags);
    case FULL_IF_BLOCKING_SEND:
        return !(flags & (MSG_DONTWAIT | MSG_FASTOPEN)) && is_blocking(thread, fd);
    case FULL_IF_BLOCKING_WRITE:
        /* A stop does not interrupt a write to a file, so a short count there is due to a limit. */
        return stat_target_file(thread, fd, &file_status) && !S_ISREG(file_status.st_mode) &&
               !S_ISBLK(file_status.st_mode) && is_blocking(thread, fd);
    case FULL_IF_BLOCKING_SENDFILE:
        return stat_target_file(thread, fd, &file_status) && !S_ISFIFO(file_status.st_mode) &&
               is_blocking(thread, fd);
    case FULL_IF_SEVERAL_EVENTS:
        return arguments[1] > 1;
    case FULL_ALWAYS:
        break;
    }
    return true;
}

bool syscall_may_have_socket_timeout(const Thread *thread, int fd) {
    struct stat file_status;
    struct timeval receive_timeout = {}, send_timeout = {};
    if (!stat_target_file(thread, fd, &file_status) || !S_ISSOCK(file_status.st_mode))
        return false;
    return !get_socket_option(thread, fd, SO_RCVTIMEO, &receive_timeout, sizeof receive_timeout) ||
           !get_socket_option(thread, fd, SO_SNDTIMEO, &send_timeout, sizeof send_timeout) ||
           receive_timeout.tv_sec || receive_timeout.tv_usec || send_timeout.tv_sec ||
           send_timeout.tv_usec;
}
