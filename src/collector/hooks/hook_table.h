/* The functions to hook, by name. The data sources supply most of the rows. */
#pragma once

#include <glib.h>

#include "stub/hook.h"

/* Determines in which load objects a function is hooked, and whether its presence requires a probe.
 * If two names share an address, the lower group applies. */
typedef enum {
    GROUP_ALLOCATOR,      /* in any load object; requires a probe */
    GROUP_DELETE,         /* not in a C++ runtime library, where it only calls free */
    GROUP_LIBC_AUXILIARY, /* only in the C library */
    GROUP_LIBC_TRACED,    /* only in the C library; requires a probe */
    GROUP_GUARD,  /* only in the C library; changes a limit or a sandbox that affects the stub */
    GROUP_LOADER, /* requires a probe if any data source has rows */
    GROUP_MARK,   /* a mark of perfdbg.h; requires a probe */
} HookGroup;

typedef struct {
    const char *name;
    HookGroup group;
    Hook hook;
    const char *try_name; /* the function's non-blocking variant, or null; see Hook.try_offset */
} HookRow;

typedef struct {
    const HookRow *rows;
    size_t row_count;
} HookRows;

/* Returns a map from function name to HookRow that contains the guard and loader hooks. */
GHashTable *hook_table_new(void);

/* `rows` must outlive `table`. */
void hook_table_add_rows(GHashTable *table, HookRows rows);

/* Returns the row for `name`, or null. Allocator functions also match with the prefixes that builds
 * of jemalloc, mimalloc and tcmalloc add. */
const HookRow *hook_table_find_row(GHashTable *table, const char *name);

/* Returns whether `name` can be the `try_name` of a row. */
bool hook_table_is_try_function(const char *name);
