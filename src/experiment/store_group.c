/* Group files: text files that list experiments, one path per line. */
#include "experiment/store.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "experiment/files.h"

#define GROUP_HEADER "#analyzer experiment group"
constexpr int MAX_GROUP_BYTES = 64 << 20;

static char **parse_group(const char *group_path, const char *text, GError **error) {
    g_auto(GStrv) lines = files_split_lines(text);
    char **line = lines;
    while (*line && !**line)
        line++;
    if (!*line || !g_str_has_prefix(*line, GROUP_HEADER)) {
        g_set_error(error, EXPERIMENT_ERROR, EXPERIMENT_ERROR_WRONG_FORMAT,
                    "%s is not an experiment group: its first line must be \"" GROUP_HEADER "\"",
                    group_path);
        return nullptr;
    }
    g_autofree char *directory = g_path_get_dirname(group_path);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (; *line; line++) {
        const char *entry = *line;
        if (entry[0] == '\0' || entry[0] == '#')
            continue;
        bool is_resolved = g_path_is_absolute(entry) || strcmp(directory, ".") == 0;
        g_autofree char *path = g_build_filename(is_resolved ? "" : directory, entry, nullptr);
        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

/* Opens, locks and reads a group file. Returns its contents and sets `fd`, which the caller closes;
 * or returns null. On a file system without locks, only O_APPEND protects concurrent writers. */
static char *open_group(const char *group_path, int flags, int *fd, GError **error) {
    *fd = files_open_regular(group_path, flags);
    if (*fd < 0) {
        files_set_errno_error(error, "open", group_path);
        return nullptr;
    }
    TEMP_FAILURE_RETRY(flock(*fd, flags == O_RDONLY ? LOCK_SH : LOCK_EX));
    char *text = files_read_text(*fd, MAX_GROUP_BYTES);
    if (!text) {
        files_set_errno_error(error, "read", group_path);
        close(*fd);
    }
    return text;
}

char **store_read_group(const char *group_path, GError **error) {
    int fd;
    g_autofree char *text = open_group(group_path, O_RDONLY, &fd, error);
    if (!text)
        return nullptr;
    close(fd);
    return parse_group(group_path, text, error);
}

static bool contains_path(char **paths, const char *absolute_path) {
    for (; *paths; paths++) {
        g_autofree char *listed_path = g_canonicalize_filename(*paths, nullptr);
        if (strcmp(listed_path, absolute_path) == 0)
            return true;
    }
    return false;
}

/* An experiment under the group's directory is listed by a relative path, so that the group file
 * and the experiment can be moved together. */
static const char *get_group_entry(const char *group_path, const char *absolute_path) {
    g_autofree char *absolute_group_path = g_canonicalize_filename(group_path, nullptr);
    size_t directory_length = strrchr(absolute_group_path, '/') - absolute_group_path + 1;
    bool is_inside = strncmp(absolute_path, absolute_group_path, directory_length) == 0;
    return is_inside && !strchr("# \t", absolute_path[directory_length])
               ? absolute_path + directory_length
               : absolute_path;
}

static bool append_entry(const char *group_path, int fd, const char *text,
                         const char *experiment_path, GError **error) {
    g_autofree char *absolute_path = g_canonicalize_filename(experiment_path, nullptr);
    const char *prefix = GROUP_HEADER "\n";
    if (text[0]) {
        g_auto(GStrv) paths = parse_group(group_path, text, error);
        if (!paths || contains_path(paths, absolute_path))
            return paths != nullptr;
        prefix = g_str_has_suffix(text, "\n") ? "" : "\n";
    }
    g_autofree char *line =
        g_strconcat(prefix, get_group_entry(group_path, absolute_path), "\n", nullptr);
    return files_write_all(fd, line, strlen(line)) ||
           files_set_errno_error(error, "write", group_path);
}

bool store_append_to_group(const char *group_path, const char *experiment_path, GError **error) {
    if (!store_is_group_path(group_path) || strpbrk(experiment_path, "\r\n")) {
        g_set_error(
            error, EXPERIMENT_ERROR, EXPERIMENT_ERROR_INVALID_NAME,
            "cannot add %s to %s: the group's name must end in .erg, and the experiment's name "
            "must not contain a line break",
            experiment_path, group_path);
        return false;
    }
    int fd;
    g_autofree char *text = open_group(group_path, O_RDWR | O_CREAT | O_APPEND, &fd, error);
    if (!text)
        return false;
    bool is_appended = append_entry(group_path, fd, text, experiment_path, error);
    close(fd);
    return is_appended;
}
