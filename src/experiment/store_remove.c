/* Removes an experiment and no other file. All operations are relative to directory descriptors, so
 * replacing a directory with a symbolic link during the removal has no effect. */
#include "experiment/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "experiment/files.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

static DIR *open_directory(int parent_fd, const char *name) {
    int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 ? nullptr : fdopendir(fd);
}

/* Skips "." and "..". At the end, rewinds `directory` and returns null. */
static const char *read_entry_name(DIR *directory) {
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    rewinddir(directory);
    return nullptr;
}

static mode_t get_file_type(DIR *directory, const char *name) {
    struct stat file_status;
    if (fstatat(dirfd(directory), name, &file_status, AT_SYMLINK_NOFOLLOW) != 0)
        return 0;
    return file_status.st_mode & S_IFMT;
}

static bool set_replace_error(const char *path, const char *reason, const char *name,
                              GError **error) {
    g_set_error(error, EXPERIMENT_ERROR, EXPERIMENT_ERROR_WRONG_FORMAT,
                "will not replace %s: %s%s; remove it manually, or choose another name", path,
                reason, name);
    return false;
}

static bool check_directory_contents(const char *path, DIR *experiment_directory,
                                     DIR *archive_directory, GError **error) {
    bool is_empty = true;
    for (const char *name; (name = read_entry_name(experiment_directory)); is_empty = false) {
        bool is_manifest_or_events_name =
            strcmp(name, FILES_MANIFEST) == 0 || strcmp(name, FILES_EVENTS) == 0;
        bool has_archive_name = strcmp(name, FILES_ARCHIVE) == 0;
        if (!(is_manifest_or_events_name && get_file_type(experiment_directory, name) == S_IFREG) &&
            !(has_archive_name && archive_directory))
            return set_replace_error(path, "it contains the unrelated file ", name, error);
    }
    /* A recorder that was killed during startup leaves only an empty events file. */
    struct stat events_status;
    is_empty |= fstatat(dirfd(experiment_directory), FILES_EVENTS, &events_status, 0) == 0 &&
                !events_status.st_size && !archive_directory;
    if (!is_empty && !(get_file_type(experiment_directory, FILES_MANIFEST) &&
                       get_file_type(experiment_directory, FILES_EVENTS)))
        return set_replace_error(path, "it is not an experiment", "", error);
    for (const char *name; archive_directory && (name = read_entry_name(archive_directory));)
        if (get_file_type(archive_directory, name) != S_IFREG)
            return set_replace_error(path, "its archive contains the unrelated file ", name, error);
    return true;
}

static bool check_experiment_unlocked(const char *path, DIR *experiment_directory, GError **error) {
    int events_fd =
        openat(dirfd(experiment_directory), FILES_EVENTS, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (events_fd < 0)
        return true;
    bool is_locked = flock(events_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(events_fd);
    if (is_locked)
        g_set_error(error, EXPERIMENT_ERROR, EXPERIMENT_ERROR_BUSY,
                    "will not replace %s: it is still being recorded; choose another name", path);
    return !is_locked;
}

static bool remove_entries(DIR *directory) {
    for (const char *name; directory && (name = read_entry_name(directory));)
        if (unlinkat(dirfd(directory), name,
                     get_file_type(directory, name) == S_IFDIR ? AT_REMOVEDIR : 0) != 0)
            return false;
    return true;
}

bool store_remove_experiment(const char *path, GError **error) {
    /* With a trailing slash, openat() follows a symbolic link despite O_NOFOLLOW. */
    g_autofree char *trimmed_path = store_strip_trailing_slashes(g_strdup(path));

    g_autoptr(DIR) experiment_directory = open_directory(AT_FDCWD, trimmed_path);
    if (!experiment_directory && (errno == ENOTDIR || errno == ELOOP))
        return set_replace_error(path, "it is a file or a link, not an experiment", "", error);
    if (!experiment_directory)
        return files_set_errno_error(error, "remove", path);
    g_autoptr(DIR) archive_directory = open_directory(dirfd(experiment_directory), FILES_ARCHIVE);
    if (!check_directory_contents(path, experiment_directory, archive_directory, error) ||
        !check_experiment_unlocked(path, experiment_directory, error))
        return false;
    return (remove_entries(archive_directory) && remove_entries(experiment_directory) &&
            rmdir(trimmed_path) == 0) ||
           files_set_errno_error(error, "remove", path);
}
