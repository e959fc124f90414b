/* Matches names entered by the user to functions, files, types and load objects. */
#pragma once

#include "analysis/model/catalog.h"

/* Returns a new array, indexed by function id, that is true for the functions that match `name`.
 * Uses the first rule with a match: full or linkage name, short name, signature, trailing
 * components of a qualified name, pattern with '*'. Fails, returning null, if none matches. */
bool *lookup_find_functions(Profile *profile, const char *name, GError **error);

/* Like lookup_find_functions(), but also fails unless all matches have the same short name, as
 * overloads and template instances do. Sets `first_function_id` to the lowest matching id. */
bool *lookup_find_unique_function(Profile *profile, const char *name, uint32_t *first_function_id,
                                  GError **error);

/* Returns the id of the source file whose path equals `name` or ends in its components, or 0 if no
 * stack has a frame in such a file. */
uint32_t lookup_find_file(Profile *profile, const char *name);

/* Returns whether `name` equals `type_name`, its trailing components, or `type_name` without
 * template arguments. */
bool lookup_matches_type(const char *type_name, const char *name);

/* Returns whether `pattern` is the path or name of `object`, its name up to a dot, or a glob that
 * matches its path or name. */
bool lookup_matches_object(const LoadObject *object, const char *pattern);
