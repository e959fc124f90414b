#include "tracer/patch/seccomp.h"

#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "arch/x86_64/syscall_numbers.h"
#include "base/procfs.h"
#include "tracer/control/wait.h"

static bool make_required_syscalls(void) {
    uint32_t futex_word = 0;
    int fd = memfd_create(INJECTED_MAPPING_PREFIX "probe", MFD_CLOEXEC);
    void *mapping = mmap(nullptr, PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    return fd >= 0 && mapping != MAP_FAILED && munmap(mapping, PAGE_BYTES) == 0 &&
           mmap(mapping, PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED_NOREPLACE, fd,
                0) == mapping &&
           mmap(mapping, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
               mapping &&
           madvise(mapping, PAGE_BYTES, MADV_DONTFORK) == 0 &&
           madvise(mapping, PAGE_BYTES, MADV_DONTDUMP) == 0 &&
           mmap(mapping, PAGE_BYTES, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == mapping &&
           madvise(mapping, PAGE_BYTES, MADV_WIPEONFORK) == 0 && close(fd) == 0 &&
           syscall(SYSCALL_FUTEX, &futex_word, FUTEX_WAKE, 1) == 0 &&
           syscall(SYSCALL_FUTEX, &futex_word, FUTEX_WAIT, 1, nullptr) < 0 &&
           syscall(SYSCALL_RESTART_SYSCALL) < 0;
}

/* The child has the tracer's own filters, plus `filter` unless it is null. A filter can deny even
 * exit_group, so the result is returned through shared memory. */
static bool test_filter_in_child(const struct sock_fprog *filter) {
    volatile bool *has_succeeded =
        mmap(nullptr, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (has_succeeded == MAP_FAILED)
        return false;
    pid_t child_pid = _Fork();
    if (child_pid == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        *has_succeeded = (!filter || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) == 0) &&
                         make_required_syscalls();
        syscall(SYSCALL_EXIT_GROUP, 0);
        __builtin_trap();
    }
    if (child_pid > 0)
        wait_for_child(child_pid);
    bool is_allowed = *has_succeeded;
    munmap((void *)has_succeeded, PAGE_BYTES);
    return is_allowed;
}

typedef enum { FILTER_ALLOWS, FILTER_DENIES, FILTER_UNKNOWN } FilterResult;

static FilterResult test_thread_filters(const Thread *thread, uint64_t filter_count) {
    for (uint64_t i = 0; i < filter_count; i++) {
        struct sock_filter instructions[BPF_MAXINSNS];
        long instruction_count = ptrace(PTRACE_SECCOMP_GET_FILTER, thread->tid, i, instructions);
        if (instruction_count < 0)
            return FILTER_UNKNOWN;
        if (!test_filter_in_child(
                &(struct sock_fprog){(unsigned short)instruction_count, instructions}))
            return FILTER_DENIES;
    }
    return filter_count ? FILTER_ALLOWS : FILTER_UNKNOWN;
}

static FilterResult evaluate_filters(const Thread *thread, uint64_t filter_count) {
    static FilterResult tracer_filter_result = FILTER_UNKNOWN;
    /* If the thread has as many filters as the tracer, assume that they are the same ones, such as
     * a container's. */
    if (filter_count == 0 || filter_count != procfs_read_status_field(getpid(), "Seccomp_filters"))
        return test_thread_filters(thread, filter_count);
    if (tracer_filter_result == FILTER_UNKNOWN)
        tracer_filter_result = test_filter_in_child(nullptr) ? FILTER_ALLOWS : FILTER_DENIES;
    return tracer_filter_result;
}

bool seccomp_check_filters(const Process *process, GError **error) {
    uint64_t allowed_filter_count = 0;
    /* Test the stopped threads first, because only their filters can be read. */
    for (int is_stopped = 1; is_stopped >= 0; is_stopped--)
        FOR_EACH_POINTER (const Thread, thread, process->threads) {
            if (!thread_is_live(thread) || (thread->phase == THREAD_STOPPED) != is_stopped)
                continue;
            g_autofree char *status = procfs_read_file(thread->tid, "status");
            uint64_t seccomp_mode = 0, filter_count = 0;
            procfs_parse_field(status, "Seccomp", 10, &seccomp_mode);
            procfs_parse_field(status, "Seccomp_filters", 10, &filter_count);
            if (seccomp_mode == SECCOMP_MODE_DISABLED ||
                (filter_count && filter_count == allowed_filter_count))
                continue;
            FilterResult result = seccomp_mode == SECCOMP_MODE_STRICT
                                      ? FILTER_DENIES
                                      : evaluate_filters(thread, filter_count);
            if (result != FILTER_ALLOWS)
                return FAIL(
                    error,
                    "the seccomp filter of thread %d %s the system calls that map perfdbg's stub",
                    thread->tid,
                    result == FILTER_DENIES ? "forbids" : "cannot be read, and might forbid");
            allowed_filter_count = filter_count;
        }
    return true;
}
