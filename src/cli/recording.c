#include "cli/recording.h"

#include <errno.h>
#include <unistd.h>

#include "experiment/manifest.h"
#include "experiment/store.h"

typedef struct {
    char *experiment_path;
    char *group_path; /* null if there is no group */
    char *
        backup_path; /* the experiment being replaced, renamed until the new one is open; or null */
} ExperimentPaths;

static void clear_experiment_paths(ExperimentPaths *paths) {
    g_free(paths->experiment_path);
    g_free(paths->group_path);
    g_free(paths->backup_path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExperimentPaths, clear_experiment_paths)

/* Expands `pattern` into `path`, relative to `directory`, which may be null. Leaves `path`
 * unchanged if `pattern` is empty. */
static bool resolve_path(const char *directory, const char *pattern, pid_t pid, char **path,
                         GError **error) {
    if (!*pattern)
        return true;
    g_autofree char *name = store_expand_pattern(pattern, pid, error);
    if (!name)
        return false;
    store_strip_trailing_slashes(name);
    *path =
        g_build_filename(directory && !g_path_is_absolute(name) ? directory : "", name, nullptr);
    return true;
}

static bool rename_experiment_to_backup(ExperimentPaths *paths, GError **error) {
    g_autoptr(Manifest) manifest = manifest_read(paths->experiment_path, nullptr);
    if (!manifest || g_file_test(paths->experiment_path, G_FILE_TEST_IS_SYMLINK))
        return true;
    g_autofree char *backup_path = g_strdup_printf("%s.%d.old", paths->experiment_path, getpid());
    if (rename(paths->experiment_path, backup_path) < 0)
        return FAIL(error, "cannot replace %s: %s", paths->experiment_path, g_strerror(errno));
    paths->backup_path = g_steal_pointer(&backup_path);
    return true;
}

static bool remove_backup(const ExperimentPaths *paths, GError **error) {
    g_autoptr(GError) remove_error = nullptr;
    if (!paths->backup_path || store_remove_experiment(paths->backup_path, &remove_error))
        return true;
    g_autoptr(GString) text = g_string_new(remove_error->message);
    g_string_replace(text, paths->backup_path, paths->experiment_path, 0);
    return FAIL(error, "%s", text->str);
}

static bool create_experiment_directory(ExperimentPaths *paths, const CollectOptions *options,
                                        pid_t pid, GError **error) {
    g_autofree char *directory = nullptr;
    if (!resolve_path(nullptr, options->output_directory, pid, &directory, error) ||
        !resolve_path(directory, options->experiment_name, pid, &paths->experiment_path, error) ||
        !resolve_path(directory, options->group_name, pid, &paths->group_path, error))
        return false;
    if (!paths->experiment_path) {
        paths->experiment_path = store_create_numbered_experiment(directory, error);
        return paths->experiment_path != nullptr;
    }
    return (!options->replaces_existing || rename_experiment_to_backup(paths, error)) &&
           store_create_experiment(paths->experiment_path, options->replaces_existing, error);
}

static bool open_experiment(const ExperimentPaths *paths, Client *client,
                            const CollectOptions *options, GError **error) {
    if (!client_open_experiment(client, paths->experiment_path, &options->settings, error))
        return false;
    if ((!paths->group_path ||
         store_append_to_group(paths->group_path, paths->experiment_path, error)) &&
        remove_backup(paths, error))
        return true;
    client_close_experiment(client, nullptr);
    return false;
}

char *recording_open_experiment(Client *client, const CollectOptions *options, GError **error) {
    g_auto(ExperimentPaths) paths = {};
    if (create_experiment_directory(&paths, options, client_get_main_pid(client), error)) {
        if (open_experiment(&paths, client, options, error))
            return g_steal_pointer(&paths.experiment_path);
        store_remove_experiment(paths.experiment_path, nullptr);
    }
    if (paths.backup_path)
        rename(paths.backup_path, paths.experiment_path);
    return nullptr;
}
