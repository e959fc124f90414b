#include "collector/recording/target_files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <unistd.h>

#include "arch/x86_64/syscall_numbers.h"
#include "base/procfs.h"

int target_files_open_directory(const Process *process, const char *path) {
    int root_fd = procfs_open(process_get_live_tid(process), "root", O_PATH);
    if (root_fd < 0)
        return -1;
    struct open_how open_options = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                                    .resolve = RESOLVE_IN_ROOT};
    int directory_fd =
        (int)syscall(SYSCALL_OPENAT2, root_fd, path, &open_options, sizeof open_options);
    /* Without openat2 (before Linux 5.6, or under seccomp), only a path with one component can be
     * resolved safely. */
    if (directory_fd < 0 && (errno == ENOSYS || errno == EPERM) && !strchr(path + 1, '/'))
        directory_fd = openat(root_fd, path + 1, (int)open_options.flags | O_NOFOLLOW);
    close(root_fd);
    return directory_fd;
}

/* Returns the last number of the field `key` in /proc/`tid`/status, or `default_value`.
 * procfs_read_status_field() returns the first. */
static uint64_t read_last_status_value(pid_t tid, const char *key, uint64_t default_value) {
    g_autofree char *status = procfs_read_file(tid, "status");
    g_autofree char *line_prefix = g_strconcat("\n", key, ":", nullptr);
    char *line = status ? strstr(status, line_prefix) : nullptr;
    if (!line)
        return default_value;
    *strchrnul(line + 1, '\n') = '\0';
    const char *last_tab = strrchr(line, '\t');
    return last_tab ? g_ascii_strtoull(last_tab + 1, nullptr, 10) : default_value;
}

pid_t target_files_get_namespace_tid(pid_t tid) {
    return (pid_t)read_last_status_value(tid, "NSpid", tid);
}

uid_t target_files_get_uid(const Process *process) {
    return (uid_t)read_last_status_value(process_get_live_tid(process), "Uid", geteuid());
}

bool target_files_has_same_root(const Process *process) {
    g_autofree char *path = g_strdup_printf("/proc/%d/root", process_get_live_tid(process));
    struct stat target_root, own_root;
    return stat(path, &target_root) == 0 && stat("/", &own_root) == 0 &&
           target_root.st_dev == own_root.st_dev && target_root.st_ino == own_root.st_ino;
}
