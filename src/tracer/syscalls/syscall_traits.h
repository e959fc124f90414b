/* The effect of a ptrace stop on each system call that Linux does not restart transparently. The
 * table itself is under arch/. */
#pragma once

#include "tracer/control/process.h"

typedef enum { TIMEOUT_NONE, TIMEOUT_MILLISECONDS, TIMEOUT_TIMESPEC, TIMEOUT_SOCKET } TimeoutKind;

typedef enum {
    TRANSFER_NONE,
    TRANSFER_BUFFER,  /* a buffer and its length, starting at `data_argument_index` */
    TRANSFER_VECTOR,  /* an array of iovecs and its length */
    TRANSFER_MESSAGE, /* a msghdr */
    TRANSFER_COUNT,   /* only a length; the kernel tracks the file offset */
    TRANSFER_OPAQUE,  /* a transfer that cannot be continued */
} TransferKind;

/* The condition under which an uninterrupted call transfers all its data before it returns. */
typedef enum {
    FULL_ALWAYS,
    FULL_IF_MEMORY_DEVICE, /* it reads /dev/zero, /dev/random or /dev/urandom */
    FULL_IF_WAITALL,       /* it receives from a blocking stream socket with MSG_WAITALL */
    FULL_IF_BLOCKING_SEND,
    FULL_IF_BLOCKING_WRITE,    /* except to a regular file or a block device */
    FULL_IF_BLOCKING_SENDFILE, /* except to a pipe */
    FULL_IF_SEVERAL_EVENTS,    /* io_getevents with `min_nr` above 1 */
} FullTransferCondition;

typedef struct {
    long syscall_number;
    TimeoutKind timeout_kind;
    unsigned timeout_argument_index;
    TransferKind transfer_kind;
    unsigned data_argument_index;
    FullTransferCondition full_transfer_condition;
    unsigned flags_argument_index; /* of the MSG_* flags, if the condition depends on them */
} SyscallTraits;

/* Returns the traits of the system call `syscall_number`, or null if a stop does not affect it. A
 * call that has traits can fail with EINTR, and can then be repeated. */
const SyscallTraits *syscall_find_traits(long syscall_number);

/* Returns whether the kernel resumes the call through restart_syscall after a stop. */
bool syscall_uses_restart_block(long syscall_number,
                                const uint64_t arguments[SYSCALL_ARGUMENT_COUNT]);

/* Returns whether the call, if not interrupted, transfers all its data before it returns. */
bool syscall_is_full_transfer(const Thread *thread, long syscall_number,
                              const uint64_t arguments[SYSCALL_ARGUMENT_COUNT]);

/* Returns whether the target's `fd` is a socket that has a timeout, or whose timeouts cannot be
 * read. */
bool syscall_may_have_socket_timeout(const Thread *thread, int fd);
