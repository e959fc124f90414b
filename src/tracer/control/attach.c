#include "tracer/control/attach.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/procfs.h"
#include "tracer/patch/breakpoint.h"

constexpr int SEIZE_OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                              PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

static char *describe_attach_failure(pid_t tid) {
    g_autofree char *status = procfs_read_file(tid, "status");
    g_autofree char *ptrace_scope_text = nullptr;
    g_autofree char *memory_path = g_strdup_printf("/proc/%d/mem", tid);
    uint64_t tracer_pid = 0, uid = 0;
    ProcStat thread_stat;
    struct stat file_status;
    procfs_parse_field(status, "TracerPid", 10, &tracer_pid);
    if (!procfs_parse_field(status, "Uid", 10, &uid) || !procfs_read_thread_stat(tid, &thread_stat))
        return g_strdup_printf("there is no such process (cannot read /proc/%d/status)", tid);
    if (thread_stat.state == 'Z')
        return g_strdup_printf("it has already exited (thread %d is a zombie)", tid);
    if (tracer_pid && procfs_read_thread_stat((pid_t)tracer_pid, &thread_stat))
        return g_strdup_printf("it is already traced by process %d (%s); detach that first",
                               (pid_t)tracer_pid, thread_stat.name);
    if (!procfs_read_status_field(tid, "VmSize"))
        return g_strdup("it is a kernel thread");
    if (getuid() != 0 && uid != getuid())
        return g_strdup_printf("it belongs to another user (uid %u); run perfdbg as that user or "
                               "as root",
                               (unsigned)uid);
    if (g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &ptrace_scope_text, nullptr,
                            nullptr) &&
        ptrace_scope_text[0] != '0')
        return g_strdup_printf(
            "Yama forbids it (kernel.yama.ptrace_scope is %c); %s", ptrace_scope_text[0],
            ptrace_scope_text[0] == '3' ? "that value can be changed only by a reboot"
                                        : "run perfdbg as root, or set it to 0");
    if (getuid() != 0 && stat(memory_path, &file_status) == 0 && file_status.st_uid != getuid())
        return g_strdup("it is not dumpable, as after a change of user; run perfdbg as root");
    return g_strdup_printf(
        "ptrace is not permitted on thread %d; in a container, add CAP_SYS_PTRACE", tid);
}

static bool has_terminated(pid_t tid) {
    ProcStat thread_stat;
    return !procfs_read_thread_stat(tid, &thread_stat) || thread_stat.state == 'Z' ||
           thread_stat.state == 'X';
}

/* Returns the id of a thread that could not be seized, or 0 on success. The kernel attaches the
 * threads that a seized thread creates, so a pass that seizes no new thread is the last. */
static pid_t seize_threads(Process *process) {
    /* A thread changes its id during an exec, which makes PTRACE_SEIZE fail transiently. */
    int remaining_retries = 3;
    for (bool needs_another_pass = true; needs_another_pass;) {
        needs_another_pass = false;
        g_autoptr(GArray) tids = procfs_list_threads(process->pid);
        for (guint i = 0; i < tids->len; i++) {
            pid_t tid = g_array_index(tids, pid_t, i);
            if (tracer_find_thread(process->tracer, tid))
                continue;
            if (ptrace(PTRACE_SEIZE, tid, 0, SEIZE_OPTIONS) == 0) {
                thread_new(process, tid)->is_reported = true;
                needs_another_pass = true;
            } else if (errno != ESRCH && !has_terminated(tid) &&
                       (pid_t)procfs_read_status_field(tid, "TracerPid") != getpid()) {
                if (remaining_retries-- == 0)
                    return tid;
                needs_another_pass = true;
            }
        }
    }
    return process->threads->len ? 0 : process->pid;
}

static bool is_64_bit(pid_t tid) {
    unsigned char elf_identification[EI_NIDENT];
    int fd = procfs_open(tid, "exe", O_RDONLY);
    bool has_identification = fd >= 0 && read(fd, elf_identification, sizeof elf_identification) ==
                                             sizeof elf_identification;
    if (fd >= 0)
        close(fd);
    return !has_identification || elf_identification[EI_CLASS] == ELFCLASS64;
}

Process *attach_process_before_exec(Tracer *tracer, pid_t pid, GError **error) {
    pid_t leader_tid = (pid_t)procfs_read_status_field(pid, "Tgid") ?: pid;
    Process *process =
        process_new(tracer, leader_tid, (pid_t)procfs_read_status_field(leader_tid, "PPid"),
                    address_space_new(leader_tid, tracer->module_cache));
    pid_t failed_tid = seize_threads(process);
    if (failed_tid) {
        g_autofree char *reason = describe_attach_failure(failed_tid);
        process_unregister(process);
        (void)FAIL(error, "cannot attach to process %d: %s", pid, reason);
        return nullptr;
    }
    process->is_reported = true;
    return process;
}

Process *attach_process(Tracer *tracer, pid_t pid, GError **error) {
    const Thread *traced_thread = tracer_find_thread(tracer, pid);
    if (traced_thread)
        return traced_thread->process;
    Process *process = attach_process_before_exec(tracer, pid, error);
    if (!process)
        return nullptr;
    /* Reopen the memory file: the leader may have exited, or called exec since it was opened. */
    memory_close(&process->space->memory);
    process->space->memory = memory_open(process_get_live_tid(process));
    process->is_32_bit = !is_64_bit(process_get_live_tid(process));
    process_refresh_modules(process);
    breakpoint_recover_jumps(process);
    return process;
}

static bool is_traced(const Tracer *tracer, pid_t pid) {
    FOR_EACH_POINTER (const Process, process, tracer->processes) {
        if (process->pid == pid)
            return true;
    }
    return false;
}

void attach_descendants(Tracer *tracer, GPtrArray *error_messages) {
    g_autoptr(GHashTable) attempted_pids = g_hash_table_new(nullptr, nullptr);
    for (bool needs_another_pass = true; needs_another_pass;) {
        needs_another_pass = false;
        g_autoptr(GArray) pids = procfs_list_processes();
        for (guint i = 0; i < pids->len; i++) {
            pid_t pid = g_array_index(pids, pid_t, i);
            ProcStat thread_stat;
            g_autoptr(GError) error = nullptr;
            /* perfdbg itself can be a descendant of a traced process. */
            if (pid == getpid() || pid == getppid() ||
                !procfs_read_thread_stat(pid, &thread_stat) ||
                !is_traced(tracer, (pid_t)thread_stat.fields[STAT_PARENT_PID]) ||
                (pid_t)procfs_read_status_field(pid, "TracerPid") == getpid() ||
                !g_hash_table_add(attempted_pids, GINT_TO_POINTER(pid)))
                continue;
            if (attach_process(tracer, pid, &error))
                needs_another_pass = true;
            else if (error && !has_terminated(pid))
                g_ptr_array_add(error_messages, g_strdup(error->message));
        }
    }
}
