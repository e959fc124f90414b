#include "experiment/store.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "experiment/files.h"

/* Expands the specifier at `cursor`, which follows a %. Returns the rest of the pattern, or null on
 * failure. */
static const char *expand_specifier(GString *name, const char *cursor, pid_t pid, GError **error) {
    const char *closing_brace = g_str_has_prefix(cursor, "q{") ? strchr(cursor, '}') : nullptr;
    if (closing_brace) {
        g_autofree char *variable_name = g_strndup(cursor + 2, closing_brace - cursor - 2);
        const char *value = g_getenv(variable_name);
        if (!value) {
            g_set_error(error, EXPERIMENT_ERROR, EXPERIMENT_ERROR_INVALID_NAME,
                        "the environment variable %s is not set", variable_name);
            return nullptr;
        }
        g_string_append(name, value);
        return closing_brace + 1;
    }
    if (*cursor == 'p') {
        g_string_append_printf(name, "%d", pid);
    } else if (*cursor == 'h') {
        g_string_append(name, g_get_host_name());
    } else if (*cursor == '%') {
        g_string_append_c(name, '%');
    } else {
        g_set_error_literal(error, EXPERIMENT_ERROR, EXPERIMENT_ERROR_INVALID_NAME,
                            "a % must be part of %p, %h, %q{VAR} or %%");
        return nullptr;
    }
    return cursor + 1;
}

char *store_expand_pattern(const char *pattern, pid_t pid, GError **error) {
    g_autoptr(GString) name = g_string_new(nullptr);
    for (const char *cursor = pattern; *cursor;) {
        if (*cursor != '%') {
            g_string_append_c(name, *cursor++);
        } else if (!(cursor = expand_specifier(name, cursor + 1, pid, error))) {
            g_prefix_error(error, "cannot expand %s: ", pattern);
            return nullptr;
        }
    }
    return g_strdup(name->str);
}

static bool has_extension(const char *path, const char *extension) {
    g_autofree char *name = g_path_get_basename(path);
    return g_str_has_suffix(name, extension);
}

bool store_is_experiment_path(const char *path) {
    return has_extension(path, ".er");
}

bool store_is_group_path(const char *path) {
    return has_extension(path, ".erg");
}

bool store_is_experiment_or_group_path(const char *path) {
    return store_is_experiment_path(path) || store_is_group_path(path);
}

char *store_strip_trailing_slashes(char *path) {
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--)
        path[length - 1] = '\0';
    return path;
}

bool store_create_experiment(const char *path, bool may_replace, GError **error) {
    if (!store_is_experiment_path(path)) {
        g_set_error(error, EXPERIMENT_ERROR, EXPERIMENT_ERROR_INVALID_NAME,
                    "invalid experiment name %s: it must end in .er", path);
        return false;
    }
    if (mkdir(path, 0700) == 0)
        return true;
    if (errno != EEXIST)
        return files_set_errno_error(error, "create", path);
    if (!may_replace) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
                    "%s already exists; choose another name, or replace it with collect -O", path);
        return false;
    }
    return store_remove_experiment(path, error) &&
           (mkdir(path, 0700) == 0 || files_set_errno_error(error, "create", path));
}

static uint64_t find_max_experiment_number(const char *directory) {
    uint64_t max_number = 0;
    g_autoptr(GDir) entries = g_dir_open(directory, 0, nullptr);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, "test."))
            continue;
        char *end;
        uint64_t number = g_ascii_strtoull(name + strlen("test."), &end, 10);
        if (strcmp(end, ".er") == 0 && number < G_MAXINT64)
            max_number = MAX(max_number, number);
    }
    return max_number;
}

char *store_create_numbered_experiment(const char *directory, GError **error) {
    for (uint64_t number = find_max_experiment_number(directory ? directory : ".") + 1;; number++) {
        g_autofree char *name = g_strdup_printf("test.%" G_GUINT64_FORMAT ".er", number);
        g_autofree char *path = g_build_filename(directory ? directory : "", name, nullptr);
        if (mkdir(path, 0700) == 0)
            return g_steal_pointer(&path);
        if (errno != EEXIST) {
            files_set_errno_error(error, "create", path);
            return nullptr;
        }
    }
}
