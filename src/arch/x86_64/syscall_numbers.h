/* Architecture-neutral names for system call numbers, and predicates for the groups whose members
 * differ between architectures. Call the glibc wrapper instead wherever glibc 2.36 has one. */
#pragma once

#include <sys/syscall.h>

/* A `long` that is not a system call number: the thread is outside any system call. */
constexpr long SYSCALL_NONE = -1;

constexpr long SYSCALL_CLONE = SYS_clone;
constexpr long SYSCALL_CLONE3 = SYS_clone3;
constexpr long SYSCALL_CLOSE = SYS_close;
constexpr long SYSCALL_EXECVE = SYS_execve;
constexpr long SYSCALL_EXIT = SYS_exit;
constexpr long SYSCALL_EXIT_GROUP = SYS_exit_group;
constexpr long SYSCALL_FUTEX = SYS_futex;
constexpr long SYSCALL_MADVISE = SYS_madvise;
constexpr long SYSCALL_MEMFD_CREATE = SYS_memfd_create;
constexpr long SYSCALL_MMAP = SYS_mmap;
constexpr long SYSCALL_MUNMAP = SYS_munmap;
constexpr long SYSCALL_OPENAT2 = SYS_openat2;
constexpr long SYSCALL_RESTART_SYSCALL = SYS_restart_syscall;
constexpr long SYSCALL_RT_TGSIGQUEUEINFO = SYS_rt_tgsigqueueinfo;
constexpr long SYSCALL_SCHED_GETATTR = SYS_sched_getattr;
constexpr long SYSCALL_SCHED_SETATTR = SYS_sched_setattr;
constexpr long SYSCALL_SET_ROBUST_LIST = SYS_set_robust_list;
constexpr long SYSCALL_SET_TID_ADDRESS = SYS_set_tid_address;
constexpr long SYSCALL_USERFAULTFD = SYS_userfaultfd;

static inline bool syscall_is_vfork(long syscall_number) {
    return syscall_number == SYS_vfork;
}

/* Returns whether a thread that is blocked in `syscall_number` may be waiting for a vfork child. */
static inline bool syscall_can_vfork(long syscall_number) {
    return syscall_is_vfork(syscall_number) || syscall_number == SYS_clone ||
           syscall_number == SYS_clone3;
}

static inline bool syscall_is_exec(long syscall_number) {
    return syscall_number == SYS_execve || syscall_number == SYS_execveat;
}
