#include "cli/session/user_breakpoint.h"

#include "base/for_each.h"
#include "cli/message.h"

void user_breakpoint_free(void *data) {
    UserBreakpoint *breakpoint = data;
    g_free(breakpoint->location);
    g_free(breakpoint->body);
    g_free(breakpoint);
}

UserBreakpoint *user_breakpoint_find(const GPtrArray *breakpoints, int breakpoint_id) {
    FOR_EACH_POINTER (UserBreakpoint, breakpoint, breakpoints)
        if (breakpoint->id == breakpoint_id)
            return breakpoint;
    return nullptr;
}

char *user_breakpoint_format_location(const UserBreakpoint *breakpoint) {
    return breakpoint->line ? g_strdup_printf("at %s:%u", breakpoint->location, breakpoint->line)
                            : g_strdup_printf("in %s", breakpoint->location);
}

char *user_breakpoint_format_command(const UserBreakpoint *breakpoint) {
    g_autofree char *location = user_breakpoint_format_location(breakpoint);
    if (!breakpoint->body)
        return g_strdup_printf("(%d) stop %s", breakpoint->id, location);
    g_autofree char *body = g_strdelimit(g_strdup(breakpoint->body), "\r\n", ';');
    return g_strdup_printf("(%d) when %s { %s }", breakpoint->id, location, body);
}

bool user_breakpoint_insert(const UserBreakpoint *breakpoint, Client *client, FILE *message_stream,
                            GError **error) {
    bool is_resolved;
    if (!client_add_breakpoint(client, breakpoint->id, breakpoint->location, breakpoint->line,
                               &is_resolved, error))
        return false;
    if (!is_resolved && breakpoint->line)
        message_print(
            message_stream,
            "breakpoint %d is pending: no loaded object has code for %s:%u; it may be in a "
            "library that is loaded later, or the program was compiled without -g",
            breakpoint->id, breakpoint->location, breakpoint->line);
    else if (!is_resolved)
        message_print(message_stream,
                      "breakpoint %d is pending: function '%s' is not in any loaded object",
                      breakpoint->id, breakpoint->location);
    return true;
}
