/* Selects events. A filter stores the user's text instead of ids, so it can be applied to any
 * profile. */
#pragma once

#include "analysis/model/profile.h"
#include "analysis/model/selector.h"

typedef enum {
    SELECT_SAMPLES,
    SELECT_THREADS,
    SELECT_LWPS,
    SELECT_CPUS,
    SELECT_PROCESSES,
    SELECT_KIND_COUNT
} SelectKind;

typedef struct {
    Selector *selectors[SELECT_KIND_COUNT]; /* null selects all */
    uint64_t start_ns, end_ns;              /* the time window */
    GPtrArray *focused_function_names;      /* names of functions that must all be on the stack */
    GPtrArray *ignored_function_names;      /* names of functions that must not be on the stack */
} Filter;

/* Returns a filter that selects everything. */
Filter *filter_new(void);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

/* Returns whether the selector of `kind` matches `entry_id`: a sample interval id, a thread id
 * (also for SELECT_LWPS), an image id, or a CPU number. */
bool filter_is_selected(const Filter *filter, SelectKind kind, const Profile *profile,
                        uint32_t entry_id);

/* Fails, naming the item, if an item of `selector` matches nothing in `profile`. */
bool filter_check_selector(const Selector *selector, SelectKind kind, const Profile *profile,
                           GError **error);

/* Returns a new array, indexed by trace id, that is true for the traces that satisfy
 * `focused_function_names` and `ignored_function_names`; or null if both are empty. */
bool *filter_select_traces(const Filter *filter, Profile *profile);

/* Returns whether `filter` sets a start or an end time. */
bool filter_has_time_window(const Filter *filter);

/* Returns a new string such as "sample 2-4; focus main", or "" if `filter` selects everything. */
char *filter_describe(const Filter *filter);
