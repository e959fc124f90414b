/* Makes a stopped thread execute system calls for the tracer. If the tracer terminates during an
 * injection, the thread closes the file that it opened and resumes with its original registers. The
 * caller must suspend the whole address space: otherwise another thread could get an unexpected
 * file descriptor number, or fork while the file is open. */
#pragma once

#include "tracer/control/process.h"

typedef struct {
    Thread *thread;
    int target_fd; /* the file that is open in the target, or -1 */
    bool has_started;
} Injection;

#define INJECTION(stopped_thread) ((Injection){.thread = (stopped_thread), .target_fd = -1})

/* Closes the target's file, and leaves the thread stopped with its original registers. */
void inject_restore_thread(Injection *injection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Injection, inject_restore_thread)

/* Returns the call's result, or minus an errno. Precondition: seccomp_check_filters() succeeded. */
[[nodiscard]] int64_t inject_syscall(Injection *injection, long syscall_number,
                                     const uint64_t arguments[SYSCALL_ARGUMENT_COUNT]);

/* Creates a memfd of `size` bytes in the target. It replaces `injection->target_fd`, which is
 * closed. Returns the tracer's own descriptor for it, which the caller closes, or -1. */
[[nodiscard]] int inject_create_memfd(Injection *injection, const char *name, size_t size,
                                      GError **error);

/* Creates a userfaultfd that replaces `injection->target_fd`. Returns the target's descriptor, or
 * minus an errno. */
[[nodiscard]] int inject_create_userfaultfd(Injection *injection);

/* Maps `injection->target_fd`, or anonymous memory if `flags` has MAP_ANONYMOUS. Returns the
 * address, or 0 on failure. */
[[nodiscard]] Address inject_mmap(Injection *injection, Address address, size_t size,
                                  int protection, int flags, GError **error);
