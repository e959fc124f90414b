/* Reads LeakSanitizer suppression files: `leak:pattern` lines, and comments that start with '#'. */
#pragma once

#include <glib.h>

typedef struct Suppressions Suppressions;

/* Fails, returning null, if `path` cannot be read or has an invalid line, which the error
 * identifies. */
Suppressions *suppressions_read(const char *path, GError **error);
void suppressions_free(Suppressions *suppressions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suppressions, suppressions_free)

/* Returns whether any pattern matches a substring of `name`, which is a function, source file or
 * load object, or null. In a pattern, '*' matches any text, '^' the start and '$' the end. */
bool suppressions_match_name(const Suppressions *suppressions, const char *name);
