/* The loaded experiments and the profile that is built from them. */
#pragma once

#include "analysis/model/profile.h"
#include "report/core/analyzer.h"

/* The arguments that an experiment was loaded with, which a reload uses again. */
typedef struct {
    char *path;
    char *origin_path; /* the group file that listed the experiment, or else `path` */
    bool is_live;      /* see LOAD_LIVE */
} ExperimentEntry;

/* An `object_hide` or `object_show` pattern. */
typedef struct {
    char *pattern;
    bool is_hidden;
} ObjectRule;

typedef struct {
    GArray *entries;               /* ExperimentEntry, in the order of the profile's experiments */
    Profile *profile;              /* null if `entries` is empty */
    GArray *object_rules;          /* ObjectRule; the last rule that matches an object applies */
    GHashTable *reported_warnings; /* the warnings about `profile` already written to stderr */
    unsigned load_count;           /* incremented whenever `profile` is replaced or extended */
} ExperimentSet;

/* Returns an empty, reference-counted set. */
ExperimentSet *experiment_set_new(void);
ExperimentSet *experiment_set_ref(ExperimentSet *set);
void experiment_set_unref(ExperimentSet *set);

/* Loads the experiment or group at `path`, as analyzer_load_experiment() describes. A failure may
 * also replace the profile, so compare `load_count` to detect a change. */
bool experiment_set_load(ExperimentSet *set, const char *path, LoadFlags flags, GError **error);

/* Unloads the experiment or group at `path`, or all experiments if `path` is null. */
bool experiment_set_unload(ExperimentSet *set, const char *path, GError **error);

/* Hides or shows each load object of the profile according to `object_rules`. */
void experiment_set_apply_object_rules(ExperimentSet *set);
