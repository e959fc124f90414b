/* Copies the load objects and debug files that an experiment refers to into the experiment. */
#pragma once

#include <glib.h>

typedef struct Archive Archive;

/* Starts the worker thread for the experiment at `experiment_path`. The archive directory is
 * created by the first copy. */
Archive *archive_open(const char *experiment_path);

/* Copies the file `fd` to `name` in a worker thread, unless the archive already contains `name`.
 * The copy is renamed to `name` atomically. The caller still owns `fd`. Blocks only if
 * MAX_PENDING_COPIES copies are pending. Precondition: `name` is a file name that does not start
 * with '.'. */
void archive_add_file(Archive *archive, const char *name, int fd);

/* Waits for the pending copies and frees `archive`. If any copy failed, returns false and sets
 * `error` to the first failure. */
bool archive_close(Archive *archive, GError **error);

/* Returns the path of the archive directory in `experiment_path`. Free it with g_free(). */
char *archive_get_directory(const char *experiment_path);
