/* A breakpoint set by `stop` or `when`. The session owns it and inserts it into each new target. */
#pragma once

#include <stdio.h>

#include "collector/client/client.h"

typedef struct {
    int id;
    char *location; /* a function name if `line` is 0, otherwise a source file */
    unsigned line;
    char *body; /* the commands of a `when`; null for a `stop` */
    uint64_t hit_count;
} UserBreakpoint;

/* `data` is a UserBreakpoint. */
void user_breakpoint_free(void *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UserBreakpoint, user_breakpoint_free)

/* Returns the element of `breakpoints` whose id is `breakpoint_id`, or null. */
UserBreakpoint *user_breakpoint_find(const GPtrArray *breakpoints, int breakpoint_id);

/* Returns "in FUNC" or "at FILE:LINE". Free the result with g_free(). */
char *user_breakpoint_format_location(const UserBreakpoint *breakpoint);

/* Returns the id and the command that sets `breakpoint`. Free the result with g_free(). */
char *user_breakpoint_format_command(const UserBreakpoint *breakpoint);

/* Inserts `breakpoint` into the target of `client`. If no loaded object contains the location, the
 * breakpoint stays pending, and a note is written to `message_stream`. */
bool user_breakpoint_insert(const UserBreakpoint *breakpoint, Client *client, FILE *message_stream,
                            GError **error);
