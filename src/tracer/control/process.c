#include "tracer/control/process.h"

#include <errno.h>
#include <sys/pidfd.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "arch/x86_64/syscall_numbers.h"

Process *process_new(Tracer *tracer, pid_t pid, pid_t parent_pid, AddressSpace *space) {
    Process *process = g_rc_box_new(Process);
    *process = (Process){.tracer = tracer,
                         .pid = pid,
                         .parent_pid = parent_pid,
                         .space = space,
                         .threads = g_ptr_array_new()};
    g_ptr_array_add(tracer->processes, process);
    return process;
}

Process *process_ref(Process *process) {
    return g_rc_box_acquire(process);
}

static void clear_process(void *data) {
    Process *process = data;
    g_ptr_array_unref(process->threads);
    address_space_unref(process->space);
}

void process_unref(Process *process) {
    g_rc_box_release_full(process, clear_process);
}

void process_unregister(Process *process) {
    while (process->threads->len)
        thread_unregister(process->threads->pdata[process->threads->len - 1]);
    process->has_ended = true;
    g_ptr_array_remove(process->tracer->processes, process);
    process_unref(process);
}

pid_t process_get_live_tid(const Process *process) {
    pid_t tid = process->pid;
    FOR_EACH_POINTER (const Thread, thread, process->threads) {
        if (thread_is_live(thread))
            return thread->tid;
        if (thread->phase == THREAD_STOPPED)
            tid = thread->tid;
    }
    return tid;
}

bool process_is_exiting(const Process *process) {
    bool has_live_thread = false;
    FOR_EACH_POINTER (const Thread, thread, process->threads) {
        /* A thread that exits without calling exit is being killed with its whole thread group. */
        if (thread->is_exiting &&
            registers_get_syscall_number(&thread->registers) != SYSCALL_EXIT && !process->is_32_bit)
            return true;
        has_live_thread |= thread_is_live(thread);
    }
    return !has_live_thread || !memory_is_valid(&process->space->memory);
}

bool process_is_emulated(const Process *process) {
    FOR_EACH_LOAD_OBJECT(object, process->space->modules) {
        const char *path = module_get_path(object->module);
        if (strstr(path, "valgrind") && g_str_has_suffix(path, VALGRIND_TOOL_SUFFIX))
            return true;
    }
    return false;
}

void process_refresh_modules(Process *process) {
    AddressSpace *space = process->space;
    unsigned removal_count = space->modules->removal_count;
    /* A vfork child may have called exec by now, and its mappings are then not its parent's. */
    if (!process->has_ended && !process->is_32_bit && !process->shares_memory)
        module_map_refresh(space->modules, process_get_live_tid(process), &space->memory);
    if (space->modules->removal_count != removal_count)
        address_space_prune_unloaded_objects(space);
}

int process_duplicate_fd(const Process *process, int target_fd) {
    int pidfd = pidfd_open(process->pid, 0);
    if (pidfd < 0)
        return -errno;
    int fd = pidfd_getfd(pidfd, target_fd, 0);
    int result = fd < 0 ? -errno : fd;
    close(pidfd);
    return result;
}

Thread *thread_new(Process *process, pid_t tid) {
    Thread *thread = g_rc_box_new(Thread);
    *thread =
        (Thread){.tid = tid, .process = process_ref(process), .schedstat_fd = -1, .syscall_fd = -1};
    g_ptr_array_add(process->threads, thread);
    g_hash_table_insert(process->tracer->threads, GINT_TO_POINTER(tid), thread);
    return thread;
}

Thread *thread_ref(Thread *thread) {
    return g_rc_box_acquire(thread);
}

static void clear_thread(void *data) {
    Thread *thread = data;
    if (thread->schedstat_fd >= 0)
        close(thread->schedstat_fd);
    if (thread->syscall_fd >= 0)
        close(thread->syscall_fd);
    process_unref(thread->process);
}

void thread_unref(Thread *thread) {
    g_rc_box_release_full(thread, clear_thread);
}

void thread_unregister(Thread *thread) {
    thread->phase = THREAD_REMOVED;
    g_hash_table_remove(thread->process->tracer->threads, GINT_TO_POINTER(thread->tid));
    g_ptr_array_remove(thread->process->threads, thread);
    thread_unref(thread);
}

VectorRegisters thread_read_vector_registers(const Thread *thread) {
    VectorRegisters registers = {};
    ptrace(PTRACE_GETFPREGS, thread->tid, 0, &registers);
    return registers;
}

void thread_write_registers(const Thread *thread) {
    ptrace(PTRACE_SETREGS, thread->tid, 0, &thread->registers);
}
