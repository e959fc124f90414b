/* Experiments in the file system: their names, their directories, and group files (.erg). */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* Expands %p (`pid`), %h (the host name), %q{VAR} and %% in `pattern`. Fails, returning null, on
 * any other % sequence or an unset variable. Free the result with g_free(). */
char *store_expand_pattern(const char *pattern, pid_t pid, GError **error);

/* Return whether `path`, ignoring trailing slashes, ends in .er, in .erg, or in either. */
bool store_is_experiment_path(const char *path);
bool store_is_group_path(const char *path);
bool store_is_experiment_or_group_path(const char *path);

/* Removes trailing slashes from `path` in place, and returns `path`. */
char *store_strip_trailing_slashes(char *path);

/* Creates an empty experiment directory with mode 0700. `path` must end in .er. Fails if `path`
 * exists, unless `may_replace` is true and store_remove_experiment() succeeds. */
bool store_create_experiment(const char *path, bool may_replace, GError **error);

/* Creates test.N.er in `directory` (null for the current one), with N greater than that of any
 * existing entry. Concurrent callers get different names. Returns the path, or null on failure. */
char *store_create_numbered_experiment(const char *directory, GError **error);

/* Removes an experiment, or the directory of one whose recording never started. Fails, changing
 * nothing, if `path` is a symbolic link, contains other files, or is still being recorded. */
bool store_remove_experiment(const char *path, GError **error);

/* Returns the experiment paths in a group file, or null on failure. Relative entries are resolved
 * against the directory of `group_path`. Free the result with g_strfreev(). */
char **store_read_group(const char *group_path, GError **error);

/* Appends `experiment_path` to a group file unless it is already listed, and creates the file if
 * necessary. Safe to call from concurrent processes. Fails if an existing file is not a group. */
bool store_append_to_group(const char *group_path, const char *experiment_path, GError **error);
