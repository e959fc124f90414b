#include "report/code/source_file.h"

#include <string.h>
#include <sys/stat.h>

#include "experiment/files.h"

constexpr int TAB_WIDTH = 8;
constexpr int MAX_SOURCE_BYTES = 256 << 20;

/* An experiment could name a device or a FIFO, which must not be read. */
static bool is_source_file(const char *path) {
    struct stat file_status;
    return stat(path, &file_status) == 0 && S_ISREG(file_status.st_mode) &&
           file_status.st_size < MAX_SOURCE_BYTES;
}

static char *find_file_by_path_map(const GPtrArray *path_maps, const char *recorded_path) {
    for (unsigned i = path_maps->len; i > 0; i -= 2) {
        const char *old_prefix = g_ptr_array_index(path_maps, i - 2);
        size_t prefix_length = strlen(old_prefix);
        if (!g_str_has_prefix(recorded_path, old_prefix) ||
            (prefix_length && old_prefix[prefix_length - 1] != '/' &&
             recorded_path[prefix_length] != '/' && recorded_path[prefix_length]))
            continue;
        g_autofree char *path = g_build_filename(g_ptr_array_index(path_maps, i - 1),
                                                 recorded_path + prefix_length, nullptr);
        if (is_source_file(path))
            return g_steal_pointer(&path);
    }
    return nullptr;
}

static char *find_file_in_directory(const char *directory, const char *recorded_path) {
    for (const char *suffix = recorded_path; suffix && *suffix; suffix = strchr(suffix + 1, '/')) {
        g_autofree char *path = g_build_filename(directory, suffix, nullptr);
        if (is_source_file(path))
            return g_steal_pointer(&path);
    }
    return nullptr;
}

static char *find_source_file(const Analyzer *analyzer, const char *recorded_path) {
    char *path = find_file_by_path_map(analyzer->options.path_maps, recorded_path);
    if (!path && is_source_file(recorded_path))
        path = g_strdup(recorded_path);
    for (unsigned i = 0; !path && i < analyzer->options.source_directories->len; i++)
        path = find_file_in_directory(g_ptr_array_index(analyzer->options.source_directories, i),
                                      recorded_path);
    return path ? path : find_file_in_directory(".", recorded_path);
}

static double get_modification_time(const char *path) {
    struct stat file_status;
    if (stat(path, &file_status) != 0)
        return 0;
    return (double)file_status.st_mtim.tv_sec + (double)file_status.st_mtim.tv_nsec / 1e9;
}

/* The manifest stores the start time in whole seconds. The manifest file's mtime is more precise,
 * unless the file was copied. */
static double get_start_time(const Experiment *experiment) {
    g_autofree char *manifest_path = g_build_filename(experiment->path, FILES_MANIFEST, nullptr);
    double start_seconds = (double)experiment->manifest->started;
    return CLAMP(get_modification_time(manifest_path), start_seconds, start_seconds + 1);
}

static void warn_if_file_changed(const Profile *profile, const char *path, Table *table) {
    for (uint32_t experiment_id = 1; experiment_id < profile->experiments->len; experiment_id++)
        if (get_modification_time(path) >
            get_start_time(profile_get_experiment(profile, experiment_id))) {
            table_add_warning(table,
                              "%s has changed since %s was recorded; its lines may not match", path,
                              profile_get_experiment(profile, experiment_id)->path);
            return;
        }
}

static char *expand_tabs(const char *line) {
    GString *expanded_line = g_string_new(nullptr);
    for (; *line; line++)
        do
            g_string_append_c(expanded_line, *line == '\t' ? ' ' : *line);
        while (*line == '\t' && expanded_line->len % TAB_WIDTH);
    return g_string_free(expanded_line, false);
}

SourceFile *source_file_read(const Analyzer *analyzer, const char *recorded_path, Table *table) {
    SourceFile *file = g_new0(SourceFile, 1);
    g_autofree char *text = nullptr;
    file->path = find_source_file(analyzer, recorded_path);
    if (!file->path || !g_file_get_contents(file->path, &text, nullptr, nullptr)) {
        table_add_warning(table,
                          "cannot read the source %s; if it has moved, use 'pathmap' or 'addpath'",
                          recorded_path);
        return file;
    }
    warn_if_file_changed(analyzer->experiments->profile, file->path, table);
    file->lines = g_strsplit_set(text, "\n", -1);
    for (char **line = file->lines; *line && (**line || line[1]); line++, file->line_count++) {
        if (strchr(*line, '\t')) {
            g_autofree char *unexpanded_line = *line;
            *line = expand_tabs(unexpanded_line);
        }
        g_strchomp(*line);
    }
    return file;
}

void source_file_free(SourceFile *file) {
    if (!file)
        return;
    g_free(file->path);
    g_strfreev(file->lines);
    g_free(file);
}

const char *source_file_get_line(const SourceFile *file, unsigned line_number) {
    return line_number >= 1 && line_number <= file->line_count ? file->lines[line_number - 1]
                                                               : nullptr;
}
