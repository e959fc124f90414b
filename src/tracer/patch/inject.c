#include "tracer/patch/inject.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "arch/x86_64/syscall_numbers.h"
#include "base/procfs.h"
#include "tracer/control/tracer.h"
#include "tracer/patch/injected_code.h"
#include "tracer/syscalls/restart.h"

/* Resumes `thread` with `request`, and returns its next status. */
static WaitStatus resume_thread_and_wait(Thread *thread, enum __ptrace_request request) {
    Tracer *tracer = thread->process->tracer;
    tracer->injection_thread = thread;
    ptrace(request, thread->tid, 0, 0);
    while (!tracer->has_injection_status && thread->phase != THREAD_REMOVED)
        tracer_collect_statuses(tracer, SECOND);
    WaitStatus status = tracer->has_injection_status ? tracer->injection_status
                                                     : (WaitStatus){.kind = WAIT_TERMINATED};
    tracer->injection_thread = nullptr;
    tracer->has_injection_status = false;
    return status;
}

/* Restores the thread's original registers, passes a `status` that is unrelated to the injection to
 * the tracer, and waits until the thread is stopped again. The thread is suspended, so it executes
 * no user code in between. */
static void forward_status(Thread *thread, const WaitStatus *status) {
    Tracer *tracer = thread->process->tracer;
    Thread saved_thread = *thread;
    if (status->kind != WAIT_EXEC_STOP)
        thread_write_registers(thread);
    if (status->tid)
        tracer_handle_status(tracer, status);
    while (thread->phase == THREAD_RESUMED)
        tracer_collect_statuses(tracer, SECOND);
    if (registers_get_pc(&thread->registers) == registers_get_pc(&saved_thread.registers)) {
        thread->trap_address = saved_thread.trap_address;
        thread->syscall_start_ns = saved_thread.syscall_start_ns;
    }
}

static bool set_up_syscall(Injection *injection, long syscall_number,
                           const uint64_t arguments[SYSCALL_ARGUMENT_COUNT],
                           const char *name_argument) {
    Thread *thread = injection->thread;
    Registers resume_registers = restart_get_rewound_registers(&thread->registers);
    RestoreFrame frame = injected_abi_make_restore_frame(&resume_registers);
    Registers registers = thread->registers;
    Address frame_address = registers_get_sp(&registers) - RED_ZONE_BYTES - sizeof frame;
    registers_set_syscall_arguments(&registers, arguments);
    if (name_argument) {
        g_strlcpy(frame.scratch, name_argument, sizeof frame.scratch);
        registers_set_syscall_argument(&registers, 0,
                                       frame_address + offsetof(RestoreFrame, scratch));
    }
    bool opens_file = name_argument || syscall_number == SYSCALL_USERFAULTFD;
    Address entry_address = injected_code_get_address(
        thread->process->space, opens_file ? injected_code_open_file : injected_code_syscall);
    injected_abi_prepare_syscall(&registers, entry_address, frame_address, syscall_number,
                                 syscall_number == SYSCALL_CLOSE ? -1 : injection->target_fd);
    return memory_write_checked(thread->tid, frame_address, &frame, sizeof frame) &&
           ptrace(PTRACE_SETREGS, thread->tid, 0, &registers) == 0;
}

static bool can_inject(const Thread *thread) {
    return thread->phase == THREAD_STOPPED && !thread->is_exiting;
}

/* If `name_argument` is not null, the call opens a file, and a copy of the string becomes its first
 * argument. */
static int64_t execute_syscall(Injection *injection, long syscall_number,
                               const uint64_t arguments[6], const char *name_argument) {
    Thread *thread = injection->thread;
    if (!injection->has_started) {
        injection->has_started = true;
        thread_ref(thread);
    }
    while (can_inject(thread)) {
        if (!injected_code_install(thread->process) ||
            !set_up_syscall(injection, syscall_number, arguments, name_argument))
            return -EFAULT;
        WaitStatus status = resume_thread_and_wait(thread, PTRACE_SYSCALL);
        if (status.kind == WAIT_SYSCALL_STOP)
            status = resume_thread_and_wait(thread, PTRACE_SYSCALL);
        Registers exit_registers;
        if (status.kind == WAIT_SYSCALL_STOP &&
            ptrace(PTRACE_GETREGS, thread->tid, 0, &exit_registers) == 0)
            return registers_get_syscall_result(&exit_registers);
        forward_status(thread, &status);
    }
    return -ESRCH;
}

int64_t inject_syscall(Injection *injection, long syscall_number, const uint64_t arguments[6]) {
    return execute_syscall(injection, syscall_number, arguments, nullptr);
}

static void close_file(Injection *injection) {
    /* Linux releases the descriptor even if close() reports an error. */
    if (injection->target_fd >= 0)
        (void)inject_syscall(injection, SYSCALL_CLOSE,
                             (uint64_t[6]){(uint64_t)injection->target_fd});
    injection->target_fd = -1;
}

void inject_restore_thread(Injection *injection) {
    Thread *thread = injection->thread;
    if (!injection->has_started)
        return;
    close_file(injection);
    /* The kernel restarts an interrupted call on resumption from an interrupt stop, but not from a
     * syscall stop, so return the thread to an interrupt stop. */
    if (can_inject(thread)) {
        thread_write_registers(thread);
        ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
        WaitStatus status = resume_thread_and_wait(thread, PTRACE_CONT);
        forward_status(thread, &status);
    }
    if (thread->phase != THREAD_REMOVED)
        injected_code_remove(thread->process->space);
    injection->has_started = false;
    thread_unref(thread);
}

static bool check_result(int64_t result, const char *operation, GError **error) {
    return result >= 0 ||
           FAIL(error, "cannot %s in the target: %s", operation, g_strerror((int)-result));
}

int inject_create_memfd(Injection *injection, const char *name, size_t size, GError **error) {
    close_file(injection);
    int64_t target_fd =
        execute_syscall(injection, SYSCALL_MEMFD_CREATE, (uint64_t[6]){0, MFD_CLOEXEC}, name);
    if (!check_result(target_fd, "create a memfd", error))
        return -1;
    injection->target_fd = (int)target_fd;
    g_autofree char *fd_path = g_strdup_printf("fd/%d", injection->target_fd);
    int tracer_fd = procfs_open(injection->thread->tid, fd_path, O_RDWR);
    if (tracer_fd >= 0 && ftruncate(tracer_fd, (off_t)size) == 0)
        return tracer_fd;
    check_result(-errno, "open and resize the memfd", error);
    if (tracer_fd >= 0)
        close(tracer_fd);
    return -1;
}

int inject_create_userfaultfd(Injection *injection) {
    close_file(injection);
    int target_fd = (int)inject_syscall(injection, SYSCALL_USERFAULTFD,
                                        (uint64_t[6]){O_CLOEXEC | UFFD_USER_MODE_ONLY});
    injection->target_fd = MAX(target_fd, -1);
    return target_fd;
}

Address inject_mmap(Injection *injection, Address address, size_t size, int protection, int flags,
                    GError **error) {
    uint64_t target_fd = (uint64_t)(flags & MAP_ANONYMOUS ? -1 : injection->target_fd);
    int64_t result = inject_syscall(
        injection, SYSCALL_MMAP,
        (uint64_t[6]){address, size, (uint64_t)protection, (uint64_t)flags, target_fd});
    return check_result(result, "map memory", error) ? (Address)result : 0;
}
