#include "tracer/syscalls/restart.h"

#include <errno.h>

#include "arch/x86_64/opcodes.h"
#include "arch/x86_64/syscall_numbers.h"
#include "base/procfs.h"
#include "tracer/proc/activity.h"
#include "tracer/syscalls/continuation.h"
#include "tracer/syscalls/restart_policy.h"
#include "tracer/syscalls/syscall_traits.h"

/* A continuation while it is being built. */
typedef struct {
    ContinuationFrame frame;
    Address frame_address;                      /* on the thread's stack */
    uint64_t arguments[SYSCALL_ARGUMENT_COUNT]; /* adjusted for the remainder of the call */
} Continuation;

static const Memory *get_memory(const Thread *thread) {
    return &thread->process->space->memory;
}

/* If `thread` is in a continuation, restores the registers of the program's original call and
 * returns true. */
static bool unwind_continuation(Thread *thread) {
    Registers *registers = &thread->registers;
    const AddressSpace *space = thread->process->space;
    Address pc = registers_get_pc(registers), sp = registers_get_sp(registers);
    ContinuationFrame frame;
    int64_t result = registers_get_syscall_result(registers);
    if (continuation_read_frame(space, pc + SYSCALL_INSTRUCTION_BYTES, sp, &frame))
        result = -EINTR; /* the thread has not entered the kernel yet */
    else if (!continuation_read_frame(space, pc, sp, &frame))
        return false;
    registers_set_syscall_arguments(registers, frame.arguments);
    registers_set_pc(registers, frame.return_address);
    registers_set_sp(registers, sp + sizeof frame + RED_ZONE_BYTES);
    registers_set_syscall_number(registers, (long)frame.syscall_number);
    registers_set_syscall_result(registers,
                                 restart_policy_merge_result(frame.transferred_bytes, result));
    thread->has_dirty_registers = true;
    thread->is_syscall_unfinished = restart_policy_is_interrupted_result(result) || result > 0;
    thread->syscall_start_ns = frame.start_time_ns;
    return true;
}

static bool has_seccomp(const Thread *thread) {
    return procfs_read_status_field(thread->tid, "Seccomp") != 0;
}

/* Returns when the interrupted call blocked, if that was recorded, or else the current time. */
static uint64_t get_syscall_start(Thread *thread) {
    const Activity *activity = &thread->activity;
    ThreadClocks clocks;
    if (activity->kind != ACTIVITY_BLOCKED ||
        activity->syscall_number != registers_get_syscall_number(&thread->registers) ||
        !activity_read_clocks(thread, &clocks))
        return time_get_monotonic_ns();
    return restart_policy_get_syscall_start(activity, &clocks, time_get_monotonic_ns());
}

/* The kernel restarts a call by rewinding the pc and loading the call's number into the result
 * register. If a second stop occurs at that point, the number must not be read as a byte count. */
static bool is_rewound(const Thread *thread) {
    const Registers *registers = &thread->registers;
    uint8_t code[SYSCALL_INSTRUCTION_BYTES];
    return registers_may_be_rewound(registers) &&
           memory_read(get_memory(thread), registers_get_pc(registers), code, sizeof code) &&
           opcode_is_syscall(code);
}

void restart_handle_stop(Thread *thread) {
    Registers *registers = &thread->registers;
    if (thread->process->is_32_bit || unwind_continuation(thread))
        return;
    int64_t result = registers_get_syscall_result(registers);
    long syscall_number = registers_get_syscall_number(registers);
    const SyscallTraits *traits =
        syscall_number >= 0 ? syscall_find_traits(syscall_number) : nullptr;
    /* A seccomp filter may kill the thread on restart_syscall, which the untraced program would
     * never call. */
    bool must_avoid_restart_syscall = syscall_number >= 0 &&
                                      syscall_number != SYSCALL_RESTART_SYSCALL &&
                                      result == RESULT_ERESTART_RESTARTBLOCK && has_seccomp(thread);
    if (must_avoid_restart_syscall || (traits && result == -EINTR)) {
        registers_set_syscall_result(registers, RESULT_ERESTARTNOHAND);
        /* Write immediately, because the tracer can be killed while the thread is suspended. */
        thread_write_registers(thread);
    }
    if (!traits || (result > 0 && is_rewound(thread)))
        return;
    thread->is_syscall_unfinished =
        registers_get_syscall_result(registers) == RESULT_ERESTARTNOHAND || result > 0;
    thread->syscall_start_ns = result > 0 ? 0 : get_syscall_start(thread);
}

bool restart_handle_signal(Thread *thread, int signal_number) {
    g_autofree char *status = procfs_read_file(thread->tid, "status");
    uint64_t ignored_mask = 0, handled_mask = 0;
    procfs_parse_field(status, "SigIgn", 16, &ignored_mask);
    procfs_parse_field(status, "SigCgt", 16, &handled_mask);
    bool is_handled = handled_mask >> (signal_number - 1) & 1;
    if (restart_policy_is_signal_ignored(signal_number, ignored_mask, handled_mask)) {
        restart_handle_stop(thread);
        /* Ignored signals can arrive at intervals shorter than the tolerance. Force a continuation,
         * which records the start time, or the timeout would never expire. */
        if (thread->syscall_start_ns)
            thread->syscall_start_ns = restart_policy_backdate_start(
                thread->syscall_start_ns, RESTART_TOLERANCE_NS, time_get_monotonic_ns());
    } else if (!thread->process->is_32_bit && is_handled) {
        /* A signal handler, or the unwinder of a cancellation, must find the program's own frame as
         * the interrupted one. */
        unwind_continuation(thread);
        thread->is_syscall_unfinished = false;
    }
    return is_handled;
}

/* Subtracts the elapsed time from the call's timeout. Returns false if the call can restart with
 * its original timeout. */
static bool shorten_timeout(const Thread *thread, const SyscallTraits *traits,
                            Continuation *continuation) {
    uint64_t *argument = &continuation->arguments[traits->timeout_argument_index];
    struct timespec *timeout = &continuation->frame.timeout;
    uint64_t elapsed_ns;
    if (!restart_policy_get_elapsed_time(thread->syscall_start_ns, time_get_monotonic_ns(),
                                         &elapsed_ns))
        return false;
    switch (traits->timeout_kind) {
    case TIMEOUT_MILLISECONDS:
        return restart_policy_shorten_milliseconds(argument, elapsed_ns);
    case TIMEOUT_TIMESPEC:
        if (!memory_read(get_memory(thread), *argument, timeout, sizeof *timeout) ||
            !restart_policy_shorten_timespec(timeout, elapsed_ns))
            return false;
        *argument = continuation->frame_address + offsetof(ContinuationFrame, timeout);
        return true;
    case TIMEOUT_NONE:
    case TIMEOUT_SOCKET:
        break;
    }
    return false;
}

/* Copies the untransferred part of the target's iovec array into `frame`. Returns the number of
 * iovecs, or 0 if none or too many remain. */
static size_t copy_remaining_iovecs(const Thread *thread, Address array_address, size_t iovec_count,
                                    ContinuationFrame *frame) {
    struct iovec iovecs[IOV_MAX];
    if (iovec_count > IOV_MAX ||
        !memory_read(get_memory(thread), array_address, iovecs, iovec_count * sizeof *iovecs))
        return 0;
    return restart_policy_advance_iovecs(iovecs, iovec_count, frame->transferred_bytes,
                                         frame->iovecs, MAX_CONTINUATION_IOVECS);
}

/* Advances the call's data arguments past the transferred bytes. Returns false if nothing remains
 * or the transfer cannot be continued. */
static bool advance_transfer(const Thread *thread, const SyscallTraits *traits,
                             Continuation *continuation) {
    ContinuationFrame *frame = &continuation->frame;
    uint64_t *data_arguments = &continuation->arguments[traits->data_argument_index];
    Address iovecs_address = continuation->frame_address + offsetof(ContinuationFrame, iovecs);
    struct msghdr *message = &frame->message;
    switch (traits->transfer_kind) {
    case TRANSFER_BUFFER:
        data_arguments[0] += frame->transferred_bytes;
        data_arguments[1] -= frame->transferred_bytes;
        return (int64_t)data_arguments[1] > 0;
    case TRANSFER_COUNT:
        data_arguments[0] -= frame->transferred_bytes;
        return data_arguments[0] > 0;
    case TRANSFER_VECTOR:
        data_arguments[1] =
            copy_remaining_iovecs(thread, data_arguments[0], data_arguments[1], frame);
        data_arguments[0] = iovecs_address;
        return data_arguments[1] > 0;
    case TRANSFER_MESSAGE:
        if (!memory_read(get_memory(thread), data_arguments[0], message, sizeof *message))
            return false;
        *message =
            (struct msghdr){.msg_iov = GSIZE_TO_POINTER(iovecs_address),
                            .msg_iovlen = copy_remaining_iovecs(thread, (uintptr_t)message->msg_iov,
                                                                message->msg_iovlen, frame)};
        data_arguments[0] = continuation->frame_address + offsetof(ContinuationFrame, message);
        return message->msg_iovlen > 0;
    case TRANSFER_NONE:
    case TRANSFER_OPAQUE:
        break;
    }
    return false;
}

void restart_prepare_continuation(Thread *thread) {
    Registers *registers = &thread->registers;
    long syscall_number = registers_get_syscall_number(registers);
    const SyscallTraits *traits = syscall_find_traits(syscall_number);
    if (!thread->is_syscall_unfinished || !traits)
        return;
    thread->is_syscall_unfinished = false;
    Continuation continuation = {
        .frame = {.transferred_bytes = (uint64_t)MAX(registers_get_syscall_result(registers), 0),
                  .syscall_number = (uint64_t)syscall_number,
                  .start_time_ns = thread->syscall_start_ns,
                  .return_address = registers_get_pc(registers)},
        .frame_address = registers_get_sp(registers) - RED_ZONE_BYTES - sizeof(ContinuationFrame)};
    ContinuationFrame *frame = &continuation.frame;
    registers_get_syscall_arguments(registers, frame->arguments);
    registers_get_syscall_arguments(registers, continuation.arguments);
    bool needs_continuation =
        frame->transferred_bytes
            ? advance_transfer(thread, traits, &continuation) &&
                  syscall_is_full_transfer(thread, syscall_number, frame->arguments)
            : shorten_timeout(thread, traits, &continuation);
    if (!needs_continuation || !injected_code_install(thread->process) ||
        !memory_write_checked(thread->tid, continuation.frame_address, frame, sizeof *frame))
        return;
    thread->process->space->is_injected_code_pinned = true;
    registers_set_syscall_arguments(registers, continuation.arguments);
    registers_set_sp(registers, continuation.frame_address);
    /* The kernel's restart logic rewinds this pc to the injected system call instruction. */
    registers_set_pc(registers, injected_code_get_address(thread->process->space,
                                                          injected_code_after_continuation));
    registers_set_syscall_result(registers, RESULT_ERESTARTNOHAND);
    thread->has_dirty_registers = true;
}

void restart_commit_continuation(Thread *thread) {
    if (!thread->is_syscall_unfinished)
        return;
    Registers original_registers = thread->registers;
    restart_prepare_continuation(thread);
    if (thread->has_dirty_registers)
        thread_write_registers(thread);
    thread->registers = original_registers;
    thread->is_syscall_unfinished = true;
}

/* Corrects `activity.start_time_ns` from the scheduler's accounting, at most once per blocked
 * call. */
static void estimate_block_start(Thread *thread) {
    Activity *activity = &thread->activity;
    uint64_t blocked_ns = 0;
    ThreadClocks clocks;
    if (!thread->is_syscall_start_estimated &&
        activity_read_blocked_duration(thread, &blocked_ns) &&
        activity_read_clocks(thread, &clocks) &&
        clocks.timeslice_count == activity->clocks.timeslice_count)
        activity->start_time_ns = restart_policy_backdate_start(activity->start_time_ns, blocked_ns,
                                                                time_get_monotonic_ns());
    thread->is_syscall_start_estimated = true;
}

void restart_estimate_syscall_start(Thread *thread) {
    const Activity *activity = &thread->activity;
    const SyscallTraits *traits = activity->kind == ACTIVITY_BLOCKED
                                      ? syscall_find_traits(activity->syscall_number)
                                      : nullptr;
    uint64_t timeout = traits ? activity->arguments[traits->timeout_argument_index] : 0;
    if (traits && ((traits->timeout_kind == TIMEOUT_MILLISECONDS && (int)timeout > 0) ||
                   (traits->timeout_kind == TIMEOUT_TIMESPEC && timeout)))
        estimate_block_start(thread);
}

/* Returns whether a stop could cause a short count that no continuation can complete. */
static bool can_truncate_transfer(const Thread *thread, const SyscallTraits *traits) {
    const uint64_t *arguments = thread->activity.arguments;
    struct msghdr message = {};
    /* Without the msghdr, a partial transfer cannot be continued. */
    if (traits->transfer_kind == TRANSFER_MESSAGE &&
        !memory_read(get_memory(thread), arguments[1], &message, sizeof message))
        return true;
    size_t iovec_count =
        traits->transfer_kind == TRANSFER_VECTOR ? arguments[2] : message.msg_iovlen;
    return (traits->transfer_kind == TRANSFER_OPAQUE || iovec_count > MAX_CONTINUATION_IOVECS) &&
           syscall_is_full_transfer(thread, traits->syscall_number, arguments);
}

bool restart_is_stop_unsafe(Thread *thread) {
    const Activity *activity = &thread->activity;
    if (activity->kind != ACTIVITY_BLOCKED)
        return activity->kind == ACTIVITY_UNKNOWN;
    const SyscallTraits *traits = syscall_find_traits(activity->syscall_number);
    if (traits && can_truncate_transfer(thread, traits))
        return true;
    bool resets_timeout =
        traits ? traits->timeout_kind == TIMEOUT_SOCKET &&
                     syscall_may_have_socket_timeout(thread, (int)activity->arguments[0])
               : syscall_uses_restart_block(activity->syscall_number, activity->arguments) &&
                     has_seccomp(thread);
    if (resets_timeout)
        estimate_block_start(thread);
    return resets_timeout &&
           time_get_monotonic_ns() - activity->start_time_ns > RESTART_TOLERANCE_NS;
}

Registers restart_get_rewound_registers(const Registers *registers) {
    Registers rewound_registers = *registers;
    long syscall_number = registers_get_syscall_number(registers);
    int64_t result = registers_get_syscall_result(registers);
    if (syscall_number >= 0 && restart_policy_is_restart_result(result))
        registers_rewind_syscall(&rewound_registers, result == RESULT_ERESTART_RESTARTBLOCK
                                                         ? SYSCALL_RESTART_SYSCALL
                                                         : syscall_number);
    return rewound_registers;
}
