#include "base/procfs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/time.h"

int procfs_open(pid_t pid, const char *file_name, int flags) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file_name);
    return open(path, flags | O_CLOEXEC);
}

static char *read_file_bytes(pid_t pid, const char *file_name, size_t *size) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file_name);
    char *text = nullptr;
    g_file_get_contents(path, &text, size, nullptr);
    return text;
}

char *procfs_read_file(pid_t pid, const char *file_name) {
    return read_file_bytes(pid, file_name, nullptr);
}

char *procfs_read_thread_file(pid_t tid, const char *file_name) {
    g_autofree char *task_file_name = g_strdup_printf("task/%d/%s", tid, file_name);
    return procfs_read_file(tid, task_file_name);
}

bool procfs_parse_field(const char *text, const char *key, int base, uint64_t *value) {
    size_t key_length = strlen(key);
    for (const char *match = text; match && (match = strstr(match, key)); match += key_length)
        if ((match == text || match[-1] == '\n') && match[key_length] == ':') {
            *value = strtoull(match + key_length + 1, nullptr, base);
            return true;
        }
    return false;
}

uint64_t procfs_read_status_field(pid_t tid, const char *key) {
    g_autofree char *status = procfs_read_file(tid, "status");
    uint64_t value = 0;
    procfs_parse_field(status, key, 10, &value);
    return value;
}

bool procfs_parse_stat(const char *text, ProcStat *stat) {
    /* The command name can contain any character, including parentheses. */
    const char *name_start = text ? strchr(text, '(') : nullptr,
               *name_end = text ? strrchr(text, ')') : nullptr;
    if (!name_start || !name_end || name_end < name_start || strlen(name_end) < 4)
        return false;
    *stat = (ProcStat){.state = name_end[2]};
    memcpy(stat->name, name_start + 1,
           MIN((size_t)(name_end - name_start - 1), sizeof stat->name - 1));
    char *cursor = (char *)name_end + 3;
    for (size_t i = STAT_PARENT_PID; i < G_N_ELEMENTS(stat->fields); i++)
        stat->fields[i] = strtoull(cursor, &cursor, 10);
    return true;
}

bool procfs_read_thread_stat(pid_t tid, ProcStat *stat) {
    g_autofree char *text = procfs_read_thread_file(tid, "stat");
    return procfs_parse_stat(text, stat);
}

ThreadClocks procfs_parse_schedstat(const char *text) {
    ThreadClocks clocks;
    char *cursor;
    clocks.running_ns = strtoull(text, &cursor, 10);
    clocks.runnable_ns = strtoull(cursor, &cursor, 10);
    clocks.timeslice_count = strtoull(cursor, nullptr, 10);
    return clocks;
}

bool procfs_read_exec_start(pid_t tid, uint64_t *time_ns) {
    g_autofree char *text = procfs_read_thread_file(tid, "sched");
    const char *line = text ? strstr(text, "\nse.exec_start") : nullptr;
    const char *colon = line ? strchr(line, ':') : nullptr;
    if (!colon)
        return false;
    /* The value is in milliseconds, with six decimal places. */
    char *fraction;
    *time_ns = strtoull(colon + 1, &fraction, 10) * MILLISECOND;
    *time_ns += *fraction == '.' ? strtoull(fraction + 1, nullptr, 10) : 0;
    return *time_ns != 0;
}

uint64_t procfs_convert_ticks_to_ns(uint64_t ticks) {
    return ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

static GArray *list_numeric_entries(const char *path) {
    GArray *numeric_ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GDir) directory = g_dir_open(path, 0, nullptr);
    for (const char *file_name; directory && (file_name = g_dir_read_name(directory));) {
        pid_t id = (pid_t)strtol(file_name, nullptr, 10);
        if (id > 0)
            g_array_append_val(numeric_ids, id);
    }
    return numeric_ids;
}

GArray *procfs_list_threads(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    return list_numeric_entries(path);
}

GArray *procfs_list_processes(void) {
    return list_numeric_entries("/proc");
}

char *procfs_read_command_line(pid_t pid) {
    size_t size = 0;
    char *command_line = read_file_bytes(pid, "cmdline", &size);
    for (size_t i = 0; command_line && i < size; i++)
        if (!command_line[i])
            command_line[i] = ' ';
    return command_line ? g_strchomp(command_line) : g_strdup("");
}

uint64_t procfs_read_auxv_entry(pid_t pid, uint64_t type) {
    size_t size = 0;
    g_autofree uint64_t *auxv_words = (uint64_t *)read_file_bytes(pid, "auxv", &size);
    for (size_t i = 0; auxv_words && i + 1 < size / sizeof *auxv_words; i += 2)
        if (auxv_words[i] == type)
            return auxv_words[i + 1];
    return 0;
}
