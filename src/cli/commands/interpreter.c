#include "cli/commands/interpreter.h"

#include "base/for_each.h"
#include "cli/commands/commands.h"
#include "cli/session/events.h"

Session *interpreter_new_session(const Frontend *frontend, InheritedState *inherited_state) {
    return session_new_with_executor(frontend, inherited_state, interpreter_execute_text);
}

static bool execute_command_with_output(FILE *stream, Session *session, const Command *command,
                                        const Statement *statement, GError **error) {
    FILE *previous_stream = session->output_stream;
    session->output_stream = stream;
    bool has_succeeded = command_execute(command, session, statement, error);
    fflush(stream);
    session->output_stream = previous_stream;
    return has_succeeded;
}

static bool execute_statement(Session *session, const Statement *statement, GError **error) {
    Command command;
    if (!command_find(statement->words[0], &command, error))
        return false;
    char *text = nullptr;
    size_t length = 0;
    bool is_paged = session->frontend.page_output && (command.flags & COMMAND_PAGED) &&
                    !session->is_in_when_body && !session->script_depth;
    FILE *memory_stream = is_paged ? open_memstream(&text, &length) : nullptr;
    if (!memory_stream)
        return execute_command_with_output(session->frontend.output_stream, session, &command,
                                           statement, error);
    bool has_succeeded =
        execute_command_with_output(memory_stream, session, &command, statement, error);
    fclose(memory_stream);
    session->frontend.page_output(session->frontend.data, text, length);
    free(text);
    return has_succeeded;
}

bool interpreter_execute_text(Session *session, const char *text, GError **error) {
    g_autoptr(GPtrArray) statements = syntax_parse_statements(text, error);
    if (!statements)
        return false;
    FOR_EACH_POINTER (const Statement, statement, statements) {
        if (!events_handle_pending(session, error))
            return false;
        if (session->is_quitting)
            break;
        if (!execute_statement(session, statement, error))
            return false;
    }
    return events_handle_pending(session, error);
}
