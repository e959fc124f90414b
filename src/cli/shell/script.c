#include "cli/shell/script.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/commands/interpreter.h"
#include "cli/session/events.h"
#include "cli/session/target.h"

constexpr int MAX_SCRIPT_DEPTH = 16;
constexpr int MAX_COMMAND_LINES = 1000;

/* Handles the target's events until `fd` is readable, since the writer of a pipe may be slow. */
static bool wait_for_input(Session *session, int fd, GError **error) {
    while (!session->is_quitting && poll(&(struct pollfd){fd, POLLIN}, 1, 0) == 0)
        if (!target_wait_once(session, fd, -1, error) || !events_handle_pending(session, error))
            return false;
    return true;
}

/* Appends the next line, including its newline, to `text`. Appends nothing at end of input. */
static bool read_line(Session *session, int fd, GString *text, GError **error) {
    for (char character = 0; character != '\n';) {
        if (!wait_for_input(session, fd, error))
            return false;
        ssize_t bytes_read = session->is_quitting ? 0 : read(fd, &character, 1);
        if (bytes_read == 0)
            break;
        if (bytes_read < 0)
            return FAIL(error, "cannot read the script: %s", g_strerror(errno));
        if (character == '\0')
            return FAIL(error, "the script contains a null byte; save it as UTF-8 text");
        if (text->len == SYNTAX_MAX_BYTES)
            return FAIL(error, "a command may be at most %d bytes long", SYNTAX_MAX_BYTES);
        g_string_append_c(text, character);
    }
    return true;
}

/* Reads lines until they form complete statements, and executes those. Adds the number of lines
 * read to `line_count`, which is unchanged at end of input. */
static bool execute_next_command(Session *session, int fd, unsigned *line_count, GError **error) {
    g_autoptr(GString) text = g_string_new("");
    for (;;) {
        size_t previous_length = text->len;
        if (!read_line(session, fd, text, error))
            return false;
        if (text->len == previous_length)
            break;
        ++*line_count;
        if (!syntax_is_incomplete(text->str))
            break;
        if (*line_count == MAX_COMMAND_LINES)
            return FAIL(error, "a command may span at most %d lines; check for a missing }",
                        MAX_COMMAND_LINES);
    }
    return interpreter_execute_text(session, text->str, error);
}

bool script_execute_fd(Session *session, int fd, const char *script_name, GError **error) {
    if (session->script_depth == MAX_SCRIPT_DEPTH)
        return FAIL(error, "scripts are nested more than %d deep; check %s for recursion",
                    MAX_SCRIPT_DEPTH, script_name);
    session->script_depth++;
    g_autoptr(GError) command_error = nullptr;
    unsigned line_number = 1;
    for (;;) {
        unsigned line_count = 0;
        if (!execute_next_command(session, fd, &line_count, &command_error) || !line_count ||
            session->is_quitting)
            break;
        line_number += line_count;
    }
    session->script_depth--;
    if (!command_error)
        return true;
    if (!g_error_matches(command_error, CLI_ERROR, CLI_ERROR_IN_SCRIPT) &&
        !g_error_matches(command_error, CLI_ERROR, CLI_ERROR_INTERRUPTED))
        g_set_error(error, CLI_ERROR, CLI_ERROR_IN_SCRIPT, "%s:%u: %s", script_name, line_number,
                    command_error->message);
    else
        g_propagate_error(error, g_steal_pointer(&command_error));
    return false;
}

bool script_execute_file(Session *session, const char *path, GError **error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FAIL(error, "cannot open the script %s: %s", path, g_strerror(errno));
    bool has_succeeded = script_execute_fd(session, fd, path, error);
    close(fd);
    return has_succeeded;
}

bool command_handle_script(Session *session, const Statement *statement, GError **error) {
    return script_execute_file(session, statement->words[1], error);
}
