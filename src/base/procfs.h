/* Reads and parses files under /proc. A thread can exit at any time, so every read can fail. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

/* Opens /proc/`pid`/`file_name` with O_CLOEXEC. Returns the file descriptor, or -1. */
int procfs_open(pid_t pid, const char *file_name, int flags);

/* Returns the contents of /proc/`pid`/`file_name`, which the caller frees, or null. */
char *procfs_read_file(pid_t pid, const char *file_name);

/* Like procfs_read_file() for /proc/`tid`/task/`tid`/`file_name`, whose values cover only that
 * thread. */
char *procfs_read_thread_file(pid_t tid, const char *file_name);

/* Parses the number that follows "`key`:" at the start of a line of `text`. Returns false, leaving
 * `value` unchanged, if `text` is null or has no such line. */
bool procfs_parse_field(const char *text, const char *key, int base, uint64_t *value);

/* Returns the decimal field `key` of /proc/`tid`/status, or 0 on failure. */
uint64_t procfs_read_status_field(pid_t tid, const char *key);

/* Fields of a stat file, numbered as in proc(5). */
typedef struct {
    char name[16];
    char state;
    uint64_t fields[53];
} ProcStat;

enum {
    STAT_PARENT_PID = 4,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER_TICKS = 14,
    STAT_SYSTEM_TICKS = 15,
    STAT_STACK_START = 28,
    STAT_CPU = 39,
};

/* Returns false if `text` is null or is not the contents of a stat file. */
bool procfs_parse_stat(const char *text, ProcStat *stat);

/* Reads and parses the stat file of the thread `tid`. Returns false on failure. */
[[nodiscard]] bool procfs_read_thread_stat(pid_t tid, ProcStat *stat);

/* Converts `ticks`, a stat field in units of _SC_CLK_TCK, to nanoseconds. */
uint64_t procfs_convert_ticks_to_ns(uint64_t ticks);

/* The fields of a schedstat file. */
typedef struct {
    uint64_t running_ns;      /* time on a CPU */
    uint64_t runnable_ns;     /* time on a run queue */
    uint64_t timeslice_count; /* how many times the thread has been scheduled */
} ThreadClocks;

/* Parses `text`, the contents of a schedstat file. A missing field is 0. */
ThreadClocks procfs_parse_schedstat(const char *text);

/* Reads se.exec_start from the sched file of `tid`: the time of the scheduler's last accounting
 * update, on the clock of the CPU that the thread ran on. */
[[nodiscard]] bool procfs_read_exec_start(pid_t tid, uint64_t *time_ns);

/* procfs_list_threads() and procfs_list_processes() return an array of pid_t, which the caller
 * frees. It is empty on failure. */
GArray *procfs_list_threads(pid_t pid);
GArray *procfs_list_processes(void);

/* Returns the arguments of `pid` joined by spaces, or "" on failure. The caller frees the
 * result. */
char *procfs_read_command_line(pid_t pid);

/* Returns the value of the auxiliary vector entry `type`, or 0 if there is none. */
uint64_t procfs_read_auxv_entry(pid_t pid, uint64_t type);
