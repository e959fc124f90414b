/* Finds the source files of a JVM's classes. A class file has only the package and the base name of
 * its source file. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* Returns a new array of the directories that may be source roots: the conventional ones in the
 * working directory of `pid`, and in and above the entries of `class_path`. */
GPtrArray *java_sources_find_roots(pid_t pid, const char *class_path);

/* Returns the path of `file_name` in the first of `roots` that contains it, or otherwise its path
 * relative to a source root. `roots` may be null. The caller frees the result. */
char *java_sources_find_file(const GPtrArray *roots, const char *class_name, const char *file_name);
