/* Inserts the user's breakpoints, and those of --during, in the load objects that match them. */
#pragma once

#include "collector/recorder/recorder.h"

/* The location of a breakpoint: the function `name` if `line` is 0, else `line` of the file `name`.
 */
typedef struct BreakpointSpec {
    int id; /* 0 for the function of --during, whose inlined copies do not match */
    char *name;
    unsigned line;
    bool is_resolved;                /* it has matched in at least one module */
    GHashTable *addresses_by_module; /* Module -> GArray of unbiased addresses */
} BreakpointSpec;

BreakpointSpec *breakpoint_spec_new(int breakpoint_id, const char *name, unsigned line);
void breakpoint_spec_free(BreakpointSpec *spec);

/* Returns an empty array that owns its BreakpointSpecs. */
GPtrArray *user_breakpoints_new(void);

/* See client_add_breakpoint(). On failure, the breakpoint is deleted again. */
bool user_breakpoints_add_breakpoint(Recorder *recorder, int breakpoint_id, const char *name,
                                     unsigned line, bool *is_resolved, GError **error);
void user_breakpoints_delete_breakpoint(Recorder *recorder, int breakpoint_id);

/* Adds and removes traps in `process`, or in all processes, to match the current breakpoints and
 * --during. */
bool user_breakpoints_update_traps(Recorder *recorder, Process *process, GError **error);
bool user_breakpoints_update_all_traps(Recorder *recorder, GError **error);

/* Halts the target, and sends EVENT_BREAKPOINT for each breakpoint at `thread->trap_address`. */
void user_breakpoints_handle_hit(Recorder *recorder, const Thread *thread);

/* Halts the target. If it was running and `settings.samples_at_stops` is set, adds a sample point.
 */
void user_breakpoints_halt_target(Recorder *recorder);
