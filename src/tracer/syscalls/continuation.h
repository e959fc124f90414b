/* A continuation is the remainder of an interrupted system call, which the injected code executes.
 */
#pragma once

#include <sys/socket.h>

#include "tracer/patch/injected_code.h"

constexpr int MAX_CONTINUATION_IOVECS = 16;

/* The stack frame that injected_code_continue_syscall pops. */
typedef struct {
    uint64_t transferred_bytes;                 /* before the interruption */
    uint64_t arguments[SYSCALL_ARGUMENT_COUNT]; /* the program's original arguments */
    uint64_t syscall_number;
    uint64_t start_time_ns;
    /* Storage for the adjusted arguments. */
    struct timespec timeout;
    struct msghdr message;
    struct iovec iovecs[MAX_CONTINUATION_IOVECS];
    uint64_t padding;
    Address return_address;
} ContinuationFrame;

static_assert(offsetof(ContinuationFrame, return_address) -
                  offsetof(ContinuationFrame, syscall_number) ==
              CONTINUATION_DISCARDED_BYTES);

/* Reads the frame at `sp`. Returns false unless `pc` directly follows the system call instruction
 * of a continuation. */
[[nodiscard]] static inline bool continuation_read_frame(const AddressSpace *space, Address pc,
                                                         Address sp, ContinuationFrame *frame) {
    return injected_code_has_label_at(space, injected_code_after_continuation, pc) &&
           memory_read(&space->memory, sp, frame, sizeof *frame);
}
