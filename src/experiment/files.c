#include "experiment/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

G_DEFINE_QUARK(perfdbg_experiment_error, experiment_error)

bool files_set_errno_error(GError **error, const char *action, const char *path) {
    int saved_errno = errno;
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(saved_errno), "cannot %s %s: %s",
                action, path, g_strerror(saved_errno));
    return false;
}

bool files_set_corrupt_error(GError **error, const char *experiment_path, const char *reason) {
    g_set_error(error, EXPERIMENT_ERROR, EXPERIMENT_ERROR_CORRUPT,
                "%s is corrupt: %s; copy or record it again", experiment_path, reason);
    return false;
}

int files_open_regular(const char *path, int flags) {
    struct stat file_status;
    if (stat(path, &file_status) == 0 && !S_ISREG(file_status.st_mode)) {
        errno = S_ISDIR(file_status.st_mode) ? EISDIR : EINVAL;
        return -1;
    }
    return open(path, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
}

int files_create_private(const char *path) {
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

bool files_write_all(int fd, const void *bytes, size_t size) {
    for (size_t offset = 0; offset < size;) {
        ssize_t byte_count =
            TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + offset, size - offset));
        if (byte_count < 0)
            return false;
        offset += byte_count;
    }
    return true;
}

gssize files_read_all(int fd, void *bytes, size_t size) {
    size_t offset = 0;
    while (offset < size) {
        ssize_t byte_count = TEMP_FAILURE_RETRY(read(fd, (char *)bytes + offset, size - offset));
        if (byte_count < 0)
            return -1;
        if (byte_count == 0)
            break;
        offset += byte_count;
    }
    return (gssize)offset;
}

char *files_read_text(int fd, size_t max_bytes) {
    struct stat file_status;
    if (fstat(fd, &file_status) != 0)
        return nullptr;
    if ((size_t)file_status.st_size > max_bytes) {
        errno = EFBIG;
        return nullptr;
    }
    g_autofree char *text = g_malloc0(file_status.st_size + 1);
    return files_read_all(fd, text, file_status.st_size) < 0 ? nullptr : g_steal_pointer(&text);
}

char **files_split_lines(const char *text) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t start_offset = g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
    char **lines = g_regex_split_simple("\r\n?|\n", text + start_offset, G_REGEX_RAW, 0);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    return lines;
}
