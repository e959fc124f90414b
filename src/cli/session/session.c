#include "cli/session/session.h"

#include "cli/session/target.h"

Session *session_new_with_executor(const Frontend *frontend, InheritedState *inherited_state,
                                   CommandExecutor *execute_commands) {
    Session *session = g_new0(Session, 1);
    session->frontend = *frontend;
    session->execute_commands = execute_commands;
    session->inherited_state = inherited_state;
    session->analyzer = analyzer_new();
    session->output_stream = frontend->output_stream;
    session->options = OPTIONS_DEFAULTS;
    session->detached_children = g_array_new(false, false, sizeof(pid_t));
    session->breakpoints = g_ptr_array_new_with_free_func(user_breakpoint_free);
    return session;
}

void session_free(Session *session) {
    session->is_quitting = true;
    target_kill_or_detach(session);
    analyzer_free(session->analyzer);
    run_arguments_clear(&session->run_arguments);
    g_ptr_array_unref(session->breakpoints);
    g_array_unref(session->detached_children);
    g_free(session->experiment.path);
    g_free(session->program_path);
    g_free(session);
}

int session_get_event_fd(const Session *session) {
    return session->target.client ? client_get_fd(session->target.client) : -1;
}
