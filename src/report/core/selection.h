/* A filter, and the cached views and rollups of the events that it selects. */
#pragma once

#include "analysis/model/view.h"

typedef struct {
    Filter *filter;
    GPtrArray *views;    /* by group id, created on demand; view 0 covers all groups */
    GHashTable *rollups; /* of those views; see metric_columns_get_rollup() */
    unsigned generation; /* the number of selection_invalidate_cache() calls */
} Selection;

/* Returns a selection of all events. */
Selection selection_new(void);

/* Returns a selection with a copy of the filter of `original`, and an empty cache. */
Selection selection_copy(const Selection *original);
void selection_clear(Selection *selection);

/* Returns the view of group `group_id` of `profile`, or of all groups for 0. The result is valid
 * until selection_invalidate_cache(). */
View *selection_get_view(Selection *selection, Profile *profile, uint32_t group_id);

/* Frees the cached views and rollups. Call it after the filter or the profile changes. */
void selection_invalidate_cache(Selection *selection);
