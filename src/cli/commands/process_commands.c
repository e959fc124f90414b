/* The commands that launch, attach to, halt, continue and kill the target. */
#include "base/time.h"
#include "cli/commands/commands.h"
#include "cli/options/option_parsers.h"
#include "cli/options/value.h"
#include "cli/session/run_arguments.h"
#include "cli/session/target.h"

/* With `retains_previous_arguments`, a `statement` without arguments leaves
 * `session->run_arguments` unchanged. */
static bool set_arguments(Session *session, const Statement *statement,
                          bool retains_previous_arguments, bool *is_background, GError **error) {
    RunArguments run_arguments = {};
    if (!run_arguments_parse(statement, &run_arguments, is_background, error))
        return false;
    if (retains_previous_arguments && run_arguments_is_empty(&run_arguments)) {
        run_arguments_clear(&run_arguments);
    } else {
        run_arguments_clear(&session->run_arguments);
        session->run_arguments = run_arguments;
    }
    return true;
}

bool command_handle_debug(Session *session, const Statement *statement, GError **error) {
    Statement arguments = {statement->words + 1, statement->raw_words + 1};
    return target_set_program(session, statement->words[1], error) &&
           command_handle_runargs(session, &arguments, error);
}

bool command_handle_runargs(Session *session, const Statement *statement, GError **error) {
    bool is_background;
    return set_arguments(session, statement, false, &is_background, error);
}

bool command_handle_run(Session *session, const Statement *statement, GError **error) {
    bool is_background;
    return set_arguments(session, statement, true, &is_background, error) &&
           target_launch_program(session, is_background, error);
}

bool command_handle_rerun(Session *session, const Statement *statement, GError **error) {
    bool is_background;
    return set_arguments(session, statement, false, &is_background, error) &&
           target_launch_program(session, is_background, error);
}

bool command_handle_attach(Session *session, const Statement *statement, GError **error) {
    CollectOptions options = OPTIONS_DEFAULTS;
    for (char **argument = statement->words + 1; *argument; argument++) {
        if (value_find_choice(*argument, "-tree|--tree") >= 0)
            options.includes_descendants = true;
        else if (!option_parse_pids(&options, *argument, error))
            return false;
    }
    if (!options.pid_count)
        return command_set_usage_error(statement, error);
    return target_attach(session, options.pids, options.pid_count, options.includes_descendants,
                         error);
}

bool command_handle_detach(Session *session, const Statement *, GError **error) {
    /* Not an error, since a script cannot test whether the target has just exited. */
    if (!session->target.client && session->had_target) {
        session_print_message(session, "the process is no longer traced");
        return true;
    }
    if (!target_check_exists(session, error))
        return false;
    target_detach(session);
    return true;
}

bool command_handle_cont(Session *session, const Statement *statement, GError **error) {
    const char *argument = statement->words[1];
    if (argument && !g_str_equal(argument, "&"))
        return command_set_usage_error(statement, error);
    return target_continue(session, argument != nullptr, error);
}

bool command_handle_halt(Session *session, const Statement *, GError **error) {
    Target *target = &session->target;
    if (!target->is_halted && !client_halt_target(target->client, error))
        return false;
    target->is_halted = true;
    target->should_auto_resume = false;
    session_print_message(session, "process %d is halted; `cont` continues it", target->pid);
    return true;
}

bool command_handle_wait(Session *session, const Statement *statement, GError **error) {
    uint64_t timeout_ns;
    if (!statement->words[1])
        return target_wait_until(session, NO_DEADLINE, error);
    return value_parse_time(statement->words[1], SECOND, &timeout_ns, error) &&
           target_wait_until(session, time_get_monotonic_ns() + timeout_ns, error);
}

bool command_handle_kill(Session *session, const Statement *, GError **error) {
    return target_kill(session, error);
}
