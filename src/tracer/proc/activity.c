#include "tracer/proc/activity.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arch/x86_64/opcodes.h"
#include "base/procfs.h"
#include "tracer/patch/trap.h"
#include "tracer/syscalls/continuation.h"

/* RESERVED_FD_COUNT file descriptors are never used to cache per-thread files, regardless of the
 * thread count. */
constexpr int RESERVED_FD_COUNT = 256;

static bool read_thread_file(const Thread *thread, int *cached_fd, const char *file_name,
                             char *text, size_t size) {
    int fd = *cached_fd;
    if (fd < 0) {
        g_autofree char *path = g_strdup_printf("task/%d/%s", thread->tid, file_name);
        fd = procfs_open(thread->tid, path, O_RDONLY);
        if (fd < getdtablesize() - RESERVED_FD_COUNT)
            *cached_fd = fd;
    }
    ssize_t length = pread(fd, text, size - 1, 0);
    if (fd != *cached_fd)
        close(fd);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

bool activity_read_clocks(Thread *thread, ThreadClocks *clocks) {
    char text[96];
    if (thread->phase == THREAD_REMOVED)
        return false;
    if (read_thread_file(thread, &thread->schedstat_fd, "schedstat", text, sizeof text)) {
        *clocks = procfs_parse_schedstat(text);
        if (clocks->timeslice_count)
            return true;
    }
    /* The kernel has no scheduler statistics, or the thread has not run yet. */
    ProcStat stat;
    if (!procfs_read_thread_stat(thread->tid, &stat))
        return false;
    g_autofree char *status = procfs_read_file(thread->tid, "status");
    uint64_t ticks = stat.fields[STAT_USER_TICKS] + stat.fields[STAT_SYSTEM_TICKS];
    *clocks = (ThreadClocks){.running_ns = procfs_convert_ticks_to_ns(ticks)};
    procfs_parse_field(status, "voluntary_ctxt_switches", 10, &clocks->timeslice_count);
    return true;
}

static void read_position(Thread *thread, Activity *activity) {
    char text[256], *cursor = text;
    ProcStat stat;
    if (!read_thread_file(thread, &thread->syscall_fd, "syscall", text, sizeof text)) {
        /* The syscall file of a non-dumpable process is unreadable, but its stat file is
         * readable. */
        bool is_running = procfs_read_thread_stat(thread->tid, &stat) && stat.state == 'R';
        activity->kind = is_running ? ACTIVITY_RUNNING : ACTIVITY_UNKNOWN;
        return;
    }
    activity->kind = text[0] == 'r' ? ACTIVITY_RUNNING : ACTIVITY_BLOCKED;
    if (activity->kind == ACTIVITY_RUNNING)
        return;
    activity->syscall_number = strtol(cursor, &cursor, 10);
    for (size_t i = 0; activity->syscall_number >= 0 && i < G_N_ELEMENTS(activity->arguments); i++)
        activity->arguments[i] = strtoull(cursor, &cursor, 16);
    activity->sp = strtoull(cursor, &cursor, 16);
    activity->pc = strtoull(cursor, &cursor, 16);
    /* If the thread is in a trap stop that has not been collected, its pc has not been rewound
     * yet. */
    if (activity->syscall_number < 0 && trap_precedes_pc(thread, activity->pc) &&
        procfs_read_thread_stat(thread->tid, &stat) && stat.state == 't')
        activity->pc -= BREAKPOINT_INSTRUCTION_BYTES;
}

/* Replaces a position in a continuation with that of the program's original system call. */
static void resolve_continuation(Thread *thread) {
    Activity *activity = &thread->activity;
    ContinuationFrame frame;
    if (activity->kind != ACTIVITY_BLOCKED ||
        !continuation_read_frame(thread->process->space, activity->pc, activity->sp, &frame))
        return;
    activity->pc = frame.return_address;
    activity->sp += sizeof frame + RED_ZONE_BYTES;
}

bool activity_update(Thread *thread) {
    Activity current_activity = {.syscall_number = -1};
    const Activity *previous_activity = &thread->activity;
    if (activity_read_clocks(thread, &current_activity.clocks)) {
        if (previous_activity->kind == ACTIVITY_BLOCKED &&
            previous_activity->clocks.timeslice_count == current_activity.clocks.timeslice_count &&
            previous_activity->clocks.running_ns == current_activity.clocks.running_ns)
            return false;
        read_position(thread, &current_activity);
    }
    current_activity.start_time_ns = time_get_monotonic_ns();
    thread->activity = current_activity;
    thread->is_syscall_start_estimated = false;
    resolve_continuation(thread);
    return true;
}

Activity activity_read_current_state(Thread *thread) {
    Activity current_activity = {.syscall_number = -1};
    read_position(thread, &current_activity);
    return current_activity;
}

bool activity_is_uninterruptible(Thread *thread) {
    ProcStat stat;
    if (!procfs_read_thread_stat(thread->tid, &stat))
        return true;
    if (!strchr("DZXI", stat.state))
        return false;
    activity_update(thread);
    return true;
}

/* Each CPU's scheduler clock excludes that CPU's steal time, so it must be read on `cpu`. */
static bool read_scheduler_clock(unsigned cpu, uint64_t *time_ns) {
    static struct {
        uint64_t read_time_ns, clock_ns;
    } clock_readings[CPU_SETSIZE];
    if (cpu >= CPU_SETSIZE)
        return false;
    if (time_get_monotonic_ns() - clock_readings[cpu].read_time_ns > 100 * MILLISECOND) {
        cpu_set_t allowed_cpus, single_cpu = {};
        CPU_SET(cpu, &single_cpu);
        if (sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus) ||
            sched_setaffinity(0, sizeof single_cpu, &single_cpu))
            return false;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){}); /* updates se.exec_start */
        uint64_t now_ns = time_get_monotonic_ns();
        bool has_clock_value = procfs_read_exec_start(gettid(), &clock_readings[cpu].clock_ns);
        sched_setaffinity(0, sizeof allowed_cpus, &allowed_cpus);
        if (!has_clock_value)
            return false;
        clock_readings[cpu].read_time_ns = now_ns;
    }
    *time_ns =
        clock_readings[cpu].clock_ns + (time_get_monotonic_ns() - clock_readings[cpu].read_time_ns);
    return true;
}

bool activity_read_blocked_duration(const Thread *thread, uint64_t *blocked_ns) {
    ProcStat stat;
    uint64_t exec_start_ns = 0, now_ns = 0;
    if (!procfs_read_thread_stat(thread->tid, &stat) ||
        !read_scheduler_clock((unsigned)stat.fields[STAT_CPU], &now_ns) ||
        !procfs_read_exec_start(thread->tid, &exec_start_ns))
        return false;
    *blocked_ns = now_ns > exec_start_ns ? now_ns - exec_start_ns : 0;
    return true;
}
