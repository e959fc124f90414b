#include "cli/commands/commands.h"

#include "base/for_each.h"
#include "cli/options/value.h"
#include "cli/session/session_experiment.h"
#include "cli/session/target.h"

static bool handle_echo(Session *session, const Statement *statement, GError **) {
    g_autofree char *text = g_strjoinv(" ", statement->words + 1);
    fprintf(session->output_stream, "%s\n", text);
    return true;
}

static bool handle_quit(Session *session, const Statement *, GError **) {
    session->is_quitting = true;
    return true;
}

static const char GROUP_PROCESS[] = "Process";
static const char GROUP_BREAKPOINTS[] = "Breakpoints";
static const char GROUP_RECORDING[] = "Recording";
static const char GROUP_SHELL[] = "Shell";

static const Command builtin_commands[] = {
    {"debug", GROUP_PROCESS, "PROGRAM [ARG...]", "Set the program that `run` starts",
     "Searches for the program in PATH, and then in the current directory.", 1, UNLIMITED_WORDS,
     command_handle_debug, 0, ARGUMENTS_PATH},
    {"runargs", GROUP_PROCESS, "[ARG...] [<IN] [>OUT]", "Set the default arguments of `run`",
     "Without arguments, clears them.", 0, UNLIMITED_WORDS, command_handle_runargs, 0,
     ARGUMENTS_PATH},
    {"run", GROUP_PROCESS, "[ARG...] [<IN] [>OUT] [&]", "Start the program",
     "Without arguments, reuses the previous ones. Blocks until the program halts or exits, or "
     "until Ctrl-C, which leaves it running. With &, returns to the prompt immediately. A "
     "previously launched process is killed first. >>OUT appends; wildcards and variables are not "
     "expanded.",
     0, UNLIMITED_WORDS, command_handle_run, COMMAND_WAITS, ARGUMENTS_PATH},
    {"rerun", GROUP_PROCESS, "[ARG...] [<IN] [>OUT] [&]", "Start the program, with new arguments",
     "Like `run`, except that the previous arguments are never reused.", 0, UNLIMITED_WORDS,
     command_handle_rerun, COMMAND_WAITS, ARGUMENTS_PATH},
    {"attach", GROUP_PROCESS, "[-tree] PID[,PID...]",
     "Trace a running process, and leave it running",
     "With -tree, also attaches to its existing descendants. If the collector is enabled, an "
     "experiment is opened immediately.",
     1, UNLIMITED_WORDS, command_handle_attach, COMMAND_WAITS},
    {"detach", GROUP_PROCESS, "", "Restore the process and detach from it",
     "Closes the experiment, which stays loaded for reports.", 0, 0, command_handle_detach},
    {"cont", GROUP_PROCESS, "[&]", "Continue the process",
     "Blocks as `run` does, unless & is given.", 0, 1, command_handle_cont,
     COMMAND_NEEDS_PROCESS | COMMAND_WAITS},
    {"halt", GROUP_PROCESS, "", "Stop every thread until `cont`",
     "In the body of a `when`, prevents the process from resuming.", 0, 0, command_handle_halt,
     COMMAND_NEEDS_PROCESS},
    {"wait", GROUP_PROCESS, "[SECONDS]", "Block while the process runs",
     "Returns when the process halts or exits, when the experiment closes automatically, on "
     "Ctrl-C, or after SECONDS, which may have a fraction.",
     0, 1, command_handle_wait, COMMAND_WAITS},
    {"kill", GROUP_PROCESS, "", "Kill the process and its traced descendants",
     "Closes the experiment first, and then sends SIGKILL.", 0, 0, command_handle_kill,
     COMMAND_NEEDS_PROCESS},
    {"where", GROUP_PROCESS, "", "Show the stack of the current thread",
     "On a running process this is a snapshot.", 0, 0, command_handle_where,
     COMMAND_NEEDS_PROCESS | COMMAND_PAGED},
    {"threads", GROUP_PROCESS, "", "List the threads of the process, or of the experiment",
     "With a process, shows each thread's state and marks the current one with >. Without one, "
     "reports on the recorded threads.",
     0, 0, command_handle_threads, COMMAND_PAGED},
    {"thread", GROUP_PROCESS, "[ID]", "Select the thread that `where` shows",
     "ID is a thread id from `threads`. Without it, shows the current thread.", 0, 1,
     command_handle_thread, COMMAND_NEEDS_PROCESS},

    {"stop", GROUP_BREAKPOINTS, "in FUNC | at FILE:LINE",
     "Halt when a thread reaches this location",
     "The breakpoint persists across runs, and also applies to libraries that are loaded later. It "
     "is an int3 trap: if the recorder receives SIGKILL while the trap is inserted, the process is "
     "terminated when a thread next reaches it.",
     2, UNLIMITED_WORDS, command_handle_stop, 0, ARGUMENTS_LOCATION},
    {"when", GROUP_BREAKPOINTS, "in FUNC | at FILE:LINE { COMMAND; ... }",
     "Run commands when a thread reaches this location, then resume",
     "Every thread is halted while the commands run. If one of them is `halt`, or fails, the "
     "process stays halted. To record between two functions:\n"
     "  when in start_work { collector resume }\n"
     "  when in end_work { collector pause }",
     3, UNLIMITED_WORDS, command_handle_when, 0, ARGUMENTS_LOCATION},
    {"status", GROUP_BREAKPOINTS, "", "List the breakpoints",
     "Shows the number and hit count of each.", 0, 0, command_handle_status, COMMAND_PAGED},
    {"delete", GROUP_BREAKPOINTS, "N... | all", "Remove breakpoints",
     "`status` shows their numbers.", 1, UNLIMITED_WORDS, command_handle_delete},

    {"collector", GROUP_RECORDING, "COMMAND [VALUE]", "Configure, start and stop recording",
     "Settings apply to the experiments that are opened after them.", 0, UNLIMITED_WORDS,
     command_handle_collector, 0, ARGUMENTS_COLLECTOR},

    {"script", GROUP_SHELL, "FILE", "Run the commands in a file",
     "Stops at the first error. Scripts may be nested up to 16 levels.", 1, 1,
     command_handle_script, 0, ARGUMENTS_PATH},
    {"echo", GROUP_SHELL, "[TEXT]", "Print a line", "The words are joined by single spaces.", 0,
     UNLIMITED_WORDS, handle_echo},
    {"help", GROUP_SHELL, "[COMMAND]", "List the commands, or explain one",
     "A name may be abbreviated to any unique prefix, and Tab completes commands, functions and "
     "files. A semicolon separates commands, # starts a comment, and quotes work as in sh.",
     0, 3, command_handle_help, COMMAND_PAGED, ARGUMENTS_COMMAND},
    {"quit", GROUP_SHELL, "", "Exit perfdbg",
     "Closes the experiment, detaches from an attached process, and kills a launched one.", 0, 0,
     handle_quit},
    {"exit", GROUP_SHELL, "", "The same as `quit`", "Ctrl-D on an empty line also quits.", 0, 0,
     handle_quit},
};

static Command *find_builtin_command(GArray *commands, const char *name) {
    for (unsigned i = 0; i < G_N_ELEMENTS(builtin_commands); i++)
        if (g_str_equal(builtin_commands[i].name, name))
            return &g_array_index(commands, Command, i);
    return nullptr;
}

GArray *commands_list_all(void) {
    GArray *commands = g_array_new(false, false, sizeof(Command));
    g_array_append_vals(commands, builtin_commands, G_N_ELEMENTS(builtin_commands));
    size_t report_count;
    const ReportCommand *reports = report_command_get_all(&report_count);
    for (const ReportCommand *report = reports; report < reports + report_count; report++) {
        Command *builtin_command = find_builtin_command(commands, report->name);
        Command command = {report->name,           report->group,
                           report->usage,          report->summary,
                           report->help,           .max_word_count = UNLIMITED_WORDS,
                           .flags = COMMAND_PAGED, .report = report};
        if (builtin_command)
            builtin_command->report = report;
        else
            g_array_append_val(commands, command);
    }
    return commands;
}

/* Returns the hint for the unknown `command_name`. For a gdb or dbx command or a command-line flag,
 * the hint names the equivalent shell command. */
static char *format_unknown_command_hint(const char *command_name) {
    static const char *const equivalent_commands[][2] = {
        {"break", "stop in FUNC"}, {"bt", "where"},
        {"backtrace", "where"},    {"continue", "cont"},
        {"interrupt", "halt"},     {"info", "status` or `threads"},
        {"list", "source"},        {"check", "collector heaptrace on"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(equivalent_commands); i++)
        if (g_str_equal(equivalent_commands[i][0], command_name))
            return g_strdup_printf("try `%s`", equivalent_commands[i][1]);
    if (value_find_choice(command_name, "step|next|finish") >= 0)
        return g_strdup("perfdbg does not support stepping; use `stop at FILE:LINE` and `cont`");
    if (*command_name == '-' || value_is_keyword(command_name, "perfdbg"))
        return g_strdup("in perfdbg's shell a command has no prefix, as in `functions`");
    return g_strdup("`help` lists the commands");
}

bool command_find(const char *word, Command *command, GError **error) {
    g_autoptr(GArray) commands = commands_list_all();
    g_autoptr(GPtrArray) command_names = g_ptr_array_new();
    FOR_EACH (const Command, candidate, commands)
        g_ptr_array_add(command_names, (char *)candidate->name);
    g_autofree char *hint = format_unknown_command_hint(word);
    int command_index = value_resolve_abbreviation(word, command_names, "command", hint, error);
    if (command_index < 0)
        return false;
    *command = g_array_index(commands, Command, command_index);
    return true;
}

bool command_set_usage_error(const Statement *statement, GError **error) {
    Command command;
    if (!command_find(statement->words[0], &command, error))
        return false;
    if (command.max_word_count == 0)
        return FAIL(error, "`%s` takes no arguments", command.name);
    return FAIL(error, "usage: %s %s", command.name, command.usage);
}

static bool check_allowed_in_when_body(const Command *command, GError **error) {
    if (command->flags & COMMAND_WAITS)
        return FAIL(
            error, "`%s` is not allowed in a `when`, after which the process resumes automatically",
            command->name);
    return true;
}

bool commands_check_when_body(const char *body, GError **error) {
    g_autoptr(GPtrArray) statements = syntax_parse_statements(body, error);
    if (!statements)
        return false;
    FOR_EACH_POINTER (const Statement, statement, statements) {
        Command command;
        if (!command_find(statement->words[0], &command, error) ||
            !check_allowed_in_when_body(&command, error))
            return false;
    }
    return true;
}

bool command_execute(const Command *command, Session *session, const Statement *statement,
                     GError **error) {
    unsigned word_count = g_strv_length(statement->words) - 1;
    if (word_count < command->min_word_count || word_count > command->max_word_count)
        return command_set_usage_error(statement, error);
    if (session->is_in_when_body && !check_allowed_in_when_body(command, error))
        return false;
    if ((command->flags & COMMAND_NEEDS_PROCESS) && !target_check_exists(session, error))
        return false;
    if (command->handler)
        return command->handler(session, statement, error);
    return session_experiment_execute_report(session, command->report, statement->words + 1, error);
}
