/* The shell's entry point: selects interactive or batch mode. */
#include <unistd.h>

#include "cli/commands/interpreter.h"
#include "cli/shell/invocation.h"
#include "cli/shell/prompt.h"
#include "cli/shell/script.h"
#include "cli/signals.h"
#include "cli/subcommands.h"

static int run_shell(const Invocation *invocation, InheritedState *inherited_state) {
    bool is_interactive = !invocation->batch_steps->len && isatty(STDIN_FILENO);
    g_autoptr(GError) error = nullptr;
    Console console;
    if (!console_open(&console, inherited_state, is_interactive, &error)) {
        message_print(stderr, "%s", error->message);
        return STATUS_FAILED;
    }
    Frontend frontend = console_create_frontend(&console);
    Session *session = interpreter_new_session(&frontend, inherited_state);
    if (invocation_initialize_session(invocation, session, &error)) {
        if (is_interactive) {
            fputs("perfdbg " PERFDBG_VERSION ". Type `help` for the commands.\n", stderr);
            prompt_run_loop(session, &console);
        } else if (invocation->batch_steps->len) {
            invocation_execute_batch(invocation, session, &error);
        } else {
            script_execute_fd(session, STDIN_FILENO, "stdin", &error);
        }
    }
    if (error)
        message_print(stderr, "%s", error->message);
    session_free(session);
    if (console.termination_signal)
        return STATUS_SIGNAL_BASE + console.termination_signal;
    return error ? STATUS_FAILED : 0;
}

int shell_main(char **arguments, InheritedState *inherited_state) {
    g_autoptr(GError) error = nullptr;
    g_auto(Invocation) invocation = {};
    if (!invocation_parse_arguments(&invocation, arguments, &error)) {
        message_print(stderr, "%s", error->message);
        return STATUS_USAGE;
    }
    return invocation.should_exit ? 0 : run_shell(&invocation, inherited_state);
}
