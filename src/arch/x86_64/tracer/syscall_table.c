/* The functions of syscall_traits.h that depend on system call numbers. */
#include <sys/syscall.h>

#include "tracer/syscalls/syscall_traits.h"

static const SyscallTraits syscall_table[] = {
    {SYS_epoll_wait, TIMEOUT_MILLISECONDS, 3},
    {SYS_epoll_pwait, TIMEOUT_MILLISECONDS, 3},
    {SYS_epoll_pwait2, TIMEOUT_TIMESPEC, 3},
    {SYS_rt_sigtimedwait, TIMEOUT_TIMESPEC, 2},
    {SYS_semop},
    {SYS_semtimedop, TIMEOUT_TIMESPEC, 3},
    {SYS_io_getevents, TIMEOUT_TIMESPEC, 4, TRANSFER_OPAQUE, 0, FULL_IF_SEVERAL_EVENTS},
    {SYS_io_uring_enter, TIMEOUT_NONE, 0, TRANSFER_OPAQUE},
    {SYS_accept, TIMEOUT_SOCKET},
    {SYS_accept4, TIMEOUT_SOCKET},
    {SYS_connect, TIMEOUT_SOCKET},
    {SYS_read, TIMEOUT_SOCKET, 0, TRANSFER_BUFFER, 1, FULL_IF_MEMORY_DEVICE},
    {SYS_readv, TIMEOUT_SOCKET, 0, TRANSFER_VECTOR, 1, FULL_IF_MEMORY_DEVICE},
    {SYS_recvfrom, TIMEOUT_SOCKET, 0, TRANSFER_BUFFER, 1, FULL_IF_WAITALL, 3},
    {SYS_recvmsg, TIMEOUT_SOCKET, 0, TRANSFER_MESSAGE, 1, FULL_IF_WAITALL, 2},
    {SYS_recvmmsg, TIMEOUT_SOCKET, 0, TRANSFER_OPAQUE},
    {SYS_write, TIMEOUT_SOCKET, 0, TRANSFER_BUFFER, 1, FULL_IF_BLOCKING_WRITE},
    {SYS_writev, TIMEOUT_SOCKET, 0, TRANSFER_VECTOR, 1, FULL_IF_BLOCKING_WRITE},
    {SYS_sendto, TIMEOUT_SOCKET, 0, TRANSFER_BUFFER, 1, FULL_IF_BLOCKING_SEND, 3},
    {SYS_sendmsg, TIMEOUT_SOCKET, 0, TRANSFER_MESSAGE, 1, FULL_IF_BLOCKING_SEND, 2},
    {SYS_sendmmsg, TIMEOUT_SOCKET, 0, TRANSFER_OPAQUE},
    {SYS_sendfile, TIMEOUT_SOCKET, 0, TRANSFER_COUNT, 3, FULL_IF_BLOCKING_SENDFILE},
    {SYS_copy_file_range, TIMEOUT_NONE, 0, TRANSFER_COUNT, 4},
    {SYS_getrandom, TIMEOUT_NONE, 0, TRANSFER_BUFFER, 0},
};

const SyscallTraits *syscall_find_traits(long syscall_number) {
    for (size_t i = 0; i < G_N_ELEMENTS(syscall_table); i++)
        if (syscall_table[i].syscall_number == syscall_number)
            return &syscall_table[i];
    return nullptr;
}

bool syscall_uses_restart_block(long syscall_number,
                                const uint64_t arguments[SYSCALL_ARGUMENT_COUNT]) {
    return syscall_number == SYS_nanosleep || syscall_number == SYS_clock_nanosleep ||
           (syscall_number == SYS_poll && (int)arguments[2] >= 0) ||
           (syscall_number == SYS_futex && arguments[3]);
}
