/* The rows of perfdbg's flag and command tables, converted to one common type. */
#pragma once

#include <glib.h>

#include "cli/options/value.h"

typedef struct {
    const char *prefix; /* printed before `name` */
    const char *name;
    const char *usage;
    const char *summary;
    const char *help;             /* or null */
    const char *group;            /* or null */
    const char *choices;          /* '|'-separated lower-case keywords and placeholders, or null */
    ValueKind value_kind;         /* of the first word after the name */
    unsigned required_word_count; /* excluding the name */
} TableEntry;

/* Returns a new array of the entries of `table_name`: shell, gui, collect, print, commands or
 * collector. Returns null for any other name. */
GArray *entries_load_table(const char *table_name);

/* Returns the keywords in `entry->choices`, joined by spaces. Free the result with g_free(). */
char *entry_join_keywords(const TableEntry *entry);
