#include "collector/hooks/probe_limits.h"

#include <linux/capability.h>
#include <sys/resource.h>

#include "arch/x86_64/syscall_numbers.h"
#include "base/procfs.h"
#include "tracer/control/suspend.h"
#include "tracer/patch/seccomp.h"
#include "tracer/proc/activity.h"

/* After shrinking, the shared memory has free space of the resource limit / LIMIT_DIVISOR. For
 * locked memory, the free space is capped at MAX_LOCKED_GROWTH_BYTES, which also applies if there
 * is no limit. */
constexpr int LIMIT_DIVISOR = 16;
constexpr int MAX_LOCKED_GROWTH_BYTES = 16 << 20;

static void shrink_shared_memory(Probe *probe, uint64_t growth_bytes) {
    if (!probe || !probe->rings || probe->is_stopped)
        return;
    Process *process = probe->image->process;
    suspend_address_space(process, SUSPEND_AT_LEAST_ONE);
    if (seccomp_check_filters(process, nullptr))
        install_shrink_mapping(process, &probe->stub, probe->rings->used_bytes + growth_bytes);
    probe->rings->size = probe->stub.shared_bytes;
    suspend_resume_address_space(process);
}

static uint64_t get_locked_growth_bytes(pid_t tid) {
    struct rlimit limit;
    uint64_t capabilities = 0;
    g_autofree char *status = procfs_read_file(tid, "status");
    procfs_parse_field(status, "CapEff", 16, &capabilities);
    return capabilities >> CAP_IPC_LOCK & 1 || prlimit(tid, RLIMIT_MEMLOCK, nullptr, &limit)
               ? MAX_LOCKED_GROWTH_BYTES
               : MIN(limit.rlim_cur / LIMIT_DIVISOR, MAX_LOCKED_GROWTH_BYTES);
}

static Probe *find_probe(const Recording *recording, pid_t pid) {
    FOR_EACH_POINTER (RecordedProcess, image, recording->images) {
        if (image->process->pid == pid)
            return image->probe;
    }
    return nullptr;
}

/* A vfork child calls the stub with its parent's thread pointer, but its limit applies to the
 * address space that it is about to exec into. */
static bool is_waiting_for_vfork_child(Thread *thread) {
    return syscall_can_vfork(activity_read_current_state(thread).syscall_number);
}

void probe_handle_limit_change(const RecordedThread *recorded_thread, NotifyKind kind,
                               const Registers *caller) {
    const RecordedProcess *image = recorded_thread->image;
    if (kind == NOTIFY_MLOCKALL) {
        shrink_shared_memory(image->probe, get_locked_growth_bytes(recorded_thread->thread->tid));
        return;
    }
    /* prlimit has the arguments of setrlimit, preceded by a pid. */
    unsigned resource_index = kind == NOTIFY_PRLIMIT;
    pid_t pid = kind == NOTIFY_PRLIMIT ? (pid_t)registers_get_argument(caller, 0) : 0;
    struct rlimit limit;
    if ((int)registers_get_argument(caller, resource_index) == RLIMIT_AS &&
        memory_read(&image->process->space->memory,
                    registers_get_argument(caller, resource_index + 1), &limit, sizeof limit) &&
        install_is_limit_too_low(limit.rlim_cur) &&
        !is_waiting_for_vfork_child(recorded_thread->thread))
        shrink_shared_memory(pid ? find_probe(image->recording, pid) : image->probe,
                             limit.rlim_cur / LIMIT_DIVISOR);
}
