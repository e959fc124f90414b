/* Access to files shared with a target, which may have another root directory and pid namespace. */
#pragma once

#include <sys/stat.h>

#include "tracer/control/process.h"

/* Returns an O_PATH descriptor of the directory `path` in the target's root, or -1. Symbolic links
 * cannot resolve outside that root. */
int target_files_open_directory(const Process *process, const char *path);

/* Returns the id of `tid` in its innermost pid namespace. */
pid_t target_files_get_namespace_tid(pid_t tid);

/* Returns the file system user id of `process`. */
uid_t target_files_get_uid(const Process *process);

/* Returns whether `process` has the same root directory as the recorder. */
bool target_files_has_same_root(const Process *process);
