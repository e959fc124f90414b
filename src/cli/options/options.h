/* The recording options. One table defines the flags of `perfdbg collect`, the `collector`
 * commands, the output of `collector show`, the help text and completion. */
#pragma once

#include <limits.h>

#include "cli/options/value.h"
#include "collector/client/settings.h"

constexpr int OPTIONS_MAX_PIDS = 1024;

/* Contains no pointers, so that a change can be validated on a copy. An empty string is unset. */
typedef struct {
    CollectorSettings settings;
    uint64_t configured_period_ns; /* restored by `sample periodic`; 0 for the default period */

    char experiment_name[PATH_MAX];
    bool replaces_existing;
    char output_directory[PATH_MAX];
    char group_name[PATH_MAX];

    pid_t pids[OPTIONS_MAX_PIDS];
    unsigned pid_count;
    bool includes_descendants;

    bool should_fail_on_leak;
    char suppressions_path[PATH_MAX];
} CollectOptions;

#define OPTIONS_DEFAULTS ((CollectOptions){.settings = COLLECTOR_DEFAULTS})

typedef struct {
    const char *flag;    /* the flag of `perfdbg collect`, or null */
    const char *command; /* the one or two words after `collector`, or null */
    ValueKind value_kind;
    /* '|'-separated lower-case keywords and placeholders; "" for no value */
    const char *value_syntax;
    const char *summary;
    bool (*parse_value)(CollectOptions *options, const char *text, GError **error);
    char *(*format_value)(
        const CollectOptions *options); /* null if `collector show` omits the row */
} Option;

/* Returns the static table of all options, and sets `option_count` to its length. */
const Option *options_get_table(size_t *option_count);

/* Parses `text`, which is null if no value was specified, into `options`. Leaves `options`
 * unchanged on failure. `name` is the flag or command to name in the error message. */
bool option_set_value(const Option *option, const char *name, const char *text,
                      CollectOptions *options, GError **error);

/* Fails if `options` contains conflicting options. */
bool options_check_conflicts(const CollectOptions *options, GError **error);
