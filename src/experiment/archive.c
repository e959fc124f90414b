#include "experiment/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "experiment/files.h"
#include "experiment/work_queue.h"

/* Each pending copy holds a file descriptor, and a program can have thousands of .dwo files. */
constexpr int MAX_PENDING_COPIES = 256;

typedef struct {
    const char *name; /* owned by Archive.file_names */
    int fd;           /* a duplicate of the caller's descriptor, or the negated errno of fcntl() */
} CopyRequest;

struct Archive {
    char *directory;
    GHashTable
        *file_names;     /* of all files added so far; only the calling thread accesses the table */
    WorkQueue *queue;    /* of CopyRequests */
    GError *first_error; /* accessed only by the worker thread, until it is joined */
};

char *archive_get_directory(const char *experiment_path) {
    return g_build_filename(experiment_path, FILES_ARCHIVE, nullptr);
}

/* Does not change the file offset of `source_fd`, which the caller's descriptor shares. */
static bool copy_contents(int source_fd, int destination_fd) {
    if (ioctl(destination_fd, FICLONE, source_fd) == 0)
        return true;
    off_t offset = 0;
    ssize_t sent_bytes;
    while ((sent_bytes = sendfile(destination_fd, source_fd, &offset, 1 << 30)) > 0)
        continue;
    return sent_bytes == 0;
}

static bool copy_file(const Archive *archive, const CopyRequest *request, GError **error) {
    g_autofree char *path = g_build_filename(archive->directory, request->name, nullptr);
    g_autofree char *temporary_path = g_strconcat(path, ".partial", nullptr);
    if (request->fd < 0) {
        errno = -request->fd;
        return files_set_errno_error(error, "archive", path);
    }
    if (access(path, F_OK) == 0)
        return true;
    mkdir(archive->directory, 0700);
    int destination_fd = files_create_private(temporary_path);
    if (destination_fd < 0)
        return files_set_errno_error(error, "create", path);
    bool is_copied = copy_contents(request->fd, destination_fd);
    if (close(destination_fd) == 0 && is_copied && rename(temporary_path, path) == 0)
        return true;
    files_set_errno_error(error, "write", path);
    unlink(temporary_path);
    return false;
}

static void handle_request(void *item, void *data) {
    Archive *archive = data;
    g_autofree CopyRequest *request = item;
    copy_file(archive, request, archive->first_error ? nullptr : &archive->first_error);
    if (request->fd >= 0)
        close(request->fd);
}

Archive *archive_open(const char *experiment_path) {
    Archive *archive = g_new0(Archive, 1);
    archive->directory = archive_get_directory(experiment_path);
    archive->file_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    archive->queue = work_queue_new("archive", MAX_PENDING_COPIES, handle_request, archive);
    return archive;
}

void archive_add_file(Archive *archive, const char *name, int fd) {
    g_return_if_fail(name[0] && name[0] != '.' && !strchr(name, '/'));
    if (g_hash_table_contains(archive->file_names, name))
        return;
    char *name_copy = g_strdup(name);
    g_hash_table_add(archive->file_names, name_copy);
    int duplicate_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    CopyRequest request = {name_copy, duplicate_fd < 0 ? -errno : duplicate_fd};
    work_queue_push_item(archive->queue, g_memdup2(&request, sizeof request), 1);
}

bool archive_close(Archive *archive, GError **error) {
    work_queue_free(archive->queue);
    bool is_complete = !archive->first_error;
    if (!is_complete)
        g_propagate_error(error, archive->first_error);
    g_hash_table_unref(archive->file_names);
    g_free(archive->directory);
    g_free(archive);
    return is_complete;
}
