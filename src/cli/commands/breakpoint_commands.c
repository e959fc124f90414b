/* The commands that set, list and delete breakpoints. */
#include <inttypes.h>
#include <string.h>

#include "base/for_each.h"
#include "cli/commands/commands.h"
#include "cli/options/value.h"

/* Splits the FILE:LINE in `breakpoint->location` into `location` and `line`. */
static bool parse_source_line(UserBreakpoint *breakpoint, GError **error) {
    char *colon = strrchr(breakpoint->location, ':');
    uint64_t line_number;
    if (!colon || colon == breakpoint->location)
        return FAIL(error, "'%s' is not FILE:LINE, such as main.c:12", breakpoint->location);
    if (!value_parse_number(colon + 1, "a line", 1, INT32_MAX, &line_number, error))
        return false;
    *colon = '\0';
    breakpoint->line = (unsigned)line_number;
    return true;
}

/* The location consists of the words of `statement` from index 2 to before `end_index`, since a C++
 * function name can contain spaces. */
static bool add_breakpoint(Session *session, const Statement *statement, unsigned end_index,
                           const char *body, GError **error) {
    bool is_source_line = value_is_keyword(statement->words[1], "at");
    if (!(is_source_line || value_is_keyword(statement->words[1], "in")) || !*statement->words[2])
        return command_set_usage_error(statement, error);
    g_autofree char **words = g_new0(char *, end_index - 1);
    memcpy(words, statement->words + 2, (end_index - 2) * sizeof *words);
    g_autoptr(UserBreakpoint) breakpoint = g_new(UserBreakpoint, 1);
    *breakpoint = (UserBreakpoint){session->last_breakpoint_id + 1, g_strjoinv(" ", words),
                                   .body = g_strdup(body)};
    Client *client = session->target.client;
    if ((is_source_line && !parse_source_line(breakpoint, error)) ||
        (client &&
         !user_breakpoint_insert(breakpoint, client, session->frontend.message_stream, error)))
        return false;
    g_autofree char *text = user_breakpoint_format_command(breakpoint);
    session_print_message(session, "%s", text);
    session->last_breakpoint_id++;
    g_ptr_array_add(session->breakpoints, g_steal_pointer(&breakpoint));
    return true;
}

bool command_handle_stop(Session *session, const Statement *statement, GError **error) {
    return add_breakpoint(session, statement, g_strv_length(statement->words), nullptr, error);
}

bool command_handle_when(Session *session, const Statement *statement, GError **error) {
    unsigned body_index = g_strv_length(statement->words) - 1;
    g_autofree char *body = syntax_extract_block_body(statement->raw_words[body_index]);
    if (!body)
        return command_set_usage_error(statement, error);
    return commands_check_when_body(body, error) &&
           add_breakpoint(session, statement, body_index, body, error);
}

bool command_handle_status(Session *session, const Statement *, GError **) {
    if (!session->breakpoints->len)
        fputs("No breakpoints.\n", session->output_stream);
    FOR_EACH_POINTER (const UserBreakpoint, breakpoint, session->breakpoints) {
        g_autofree char *text = user_breakpoint_format_command(breakpoint);
        message_print_unprefixed(session->output_stream, "%s  [%" PRIu64 " %s]", text,
                                 breakpoint->hit_count,
                                 breakpoint->hit_count == 1 ? "hit" : "hits");
    }
    return true;
}

static bool delete_breakpoint(Session *session, UserBreakpoint *breakpoint, GError **error) {
    Client *client = session->target.client;
    if (client && !client_delete_breakpoint(client, breakpoint->id, error))
        return false;
    g_ptr_array_remove(session->breakpoints, breakpoint);
    return true;
}

/* `selector` is a breakpoint id or "all". */
static bool delete_matching_breakpoints(Session *session, const char *selector, GError **error) {
    if (value_is_keyword(selector, "all")) {
        while (session->breakpoints->len)
            if (!delete_breakpoint(session, session->breakpoints->pdata[0], error))
                return false;
        return true;
    }
    uint64_t breakpoint_id;
    UserBreakpoint *breakpoint = nullptr;
    if (g_ascii_string_to_unsigned(selector, 10, 1, INT32_MAX, &breakpoint_id, nullptr))
        breakpoint = user_breakpoint_find(session->breakpoints, (int)breakpoint_id);
    if (!breakpoint)
        return FAIL(error, "there is no breakpoint '%s'; `status` lists them", selector);
    return delete_breakpoint(session, breakpoint, error);
}

bool command_handle_delete(Session *session, const Statement *statement, GError **error) {
    for (char **word = statement->words + 1; *word; word++)
        if (!delete_matching_breakpoints(session, *word, error))
            return false;
    return true;
}
