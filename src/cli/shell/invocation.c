#include "cli/shell/invocation.h"

#include "base/for_each.h"
#include "cli/commands/help.h"
#include "cli/commands/interpreter.h"
#include "cli/options/flag_parser.h"
#include "cli/options/option_parsers.h"
#include "cli/session/events.h"
#include "cli/session/target.h"
#include "cli/shell/script.h"
#include "experiment/store.h"

typedef struct {
    bool (*execute_argument)(Session *session, const char *argument, GError **error);
    const char *argument; /* the commands of -c, or the script path of -x */
} BatchStep;

static bool handle_port_flag(Invocation *invocation, const char *value, GError **error) {
    uint64_t port;
    if (!value_parse_number(value, "a port", 0, UINT16_MAX, &port, error))
        return false;
    invocation->port = (unsigned)port;
    return true;
}

static bool handle_no_open_flag(Invocation *invocation, const char *, GError **) {
    invocation->skips_browser = true;
    return true;
}

static bool handle_commands_flag(Invocation *invocation, const char *value, GError **) {
    g_array_append_vals(invocation->batch_steps, &(BatchStep){interpreter_execute_text, value}, 1);
    return true;
}

static bool handle_script_flag(Invocation *invocation, const char *value, GError **) {
    g_array_append_vals(invocation->batch_steps, &(BatchStep){script_execute_file, value}, 1);
    return true;
}

static bool handle_pids_flag(Invocation *invocation, const char *value, GError **error) {
    return option_parse_pids(&invocation->attach_options, value, error);
}

static bool handle_help_flag(Invocation *invocation, const char *, GError **) {
    (invocation->is_gui ? help_print_gui_usage : help_print_main_usage)(stdout);
    invocation->should_exit = true;
    return true;
}

static bool handle_version_flag(Invocation *invocation, const char *, GError **) {
    puts("perfdbg " PERFDBG_VERSION);
    invocation->should_exit = true;
    return true;
}

#define SHARED_SUMMARY(summary) summary, summary

static const InvocationFlag flag_table[] = {
    {"--port", VALUE_TEXT, "N", nullptr, "Listen on this port; the default is any free port",
     handle_port_flag},
    {"--no-open", VALUE_NONE, "", nullptr, "Do not open a browser", handle_no_open_flag},
    {"-c", VALUE_TEXT, "COMMANDS", "Run these commands, and quit", "Run these commands first",
     handle_commands_flag},
    {"-x", VALUE_FILE, "FILE", "Run this script, and quit", "Run this script first",
     handle_script_flag},
    {"-p", VALUE_PID, "PID", SHARED_SUMMARY("Attach to a process, and leave it running"),
     handle_pids_flag},
    {"--help", VALUE_NONE, "", SHARED_SUMMARY("Show the usage"), handle_help_flag},
    {"--version", VALUE_NONE, "", SHARED_SUMMARY("Show the version"), handle_version_flag},
};

const InvocationFlag *invocation_get_flags(size_t *flag_count) {
    *flag_count = G_N_ELEMENTS(flag_table);
    return flag_table;
}

const char *invocation_get_flag_summary(const InvocationFlag *flag, bool is_gui) {
    return is_gui ? flag->gui_summary : flag->shell_summary;
}

static FlagParser *create_flag_parser(bool is_gui) {
    FlagParser *parser = flag_parser_new();
    for (const InvocationFlag *flag = flag_table; flag < flag_table + G_N_ELEMENTS(flag_table);
         flag++)
        if (invocation_get_flag_summary(flag, is_gui))
            flag_parser_add_flag(parser, flag->name, flag->value_kind != VALUE_NONE, flag);
    return parser;
}

static bool parse_flag(const FlagParser *parser, char ***arguments, Invocation *invocation,
                       GError **error) {
    const char *argument = **arguments;
    if (help_is_flag(argument))
        return handle_help_flag(invocation, nullptr, error);
    const char *help_command = invocation->is_gui ? "perfdbg gui --help" : "perfdbg --help";
    ParsedFlag parsed_flag = flag_parser_parse_next_flag(parser, arguments);
    const InvocationFlag *flag = parsed_flag.row;
    /* The value must be a separate argument, so that `-pid 12` is not parsed as `-p id`. */
    if (!flag || parsed_flag.is_value_attached)
        return FAIL(error, "unknown flag '%s'; see `%s`, or `perfdbg collect --help`", argument,
                    help_command);
    if (flag->value_kind != VALUE_NONE && !parsed_flag.value)
        return FAIL(error, "%s needs a value; see `%s`", flag->name, help_command);
    return flag->handler(invocation, parsed_flag.value, error);
}

bool invocation_parse_arguments(Invocation *invocation, char **arguments, GError **error) {
    g_autoptr(FlagParser) parser = create_flag_parser(invocation->is_gui);
    invocation->batch_steps = g_array_new(false, false, sizeof(BatchStep));
    invocation->experiment_paths = g_ptr_array_new();
    while (*arguments && !invocation->should_exit) {
        if (g_str_equal(*arguments, "--")) {
            arguments++;
            break;
        }
        if (store_is_experiment_or_group_path(*arguments))
            g_ptr_array_add(invocation->experiment_paths, *arguments++);
        else if (**arguments != '-')
            break;
        else if (!parse_flag(parser, &arguments, invocation, error))
            return false;
    }
    invocation->operands = arguments;
    if (*arguments && invocation->attach_options.pid_count && !invocation->should_exit)
        return FAIL(error, "specify either a program ('%s') or -p PID, not both", *arguments);
    return true;
}

void invocation_clear(Invocation *invocation) {
    g_clear_pointer(&invocation->batch_steps, g_array_unref);
    g_clear_pointer(&invocation->experiment_paths, g_ptr_array_unref);
}

bool invocation_initialize_session(const Invocation *invocation, Session *session, GError **error) {
    FOR_EACH_POINTER (const char, path, invocation->experiment_paths)
        if (!analyzer_load_experiment(session->analyzer, path, LOAD_ADD, error))
            return false;
    if (*invocation->operands) {
        session->run_arguments.arguments = g_strdupv(invocation->operands + 1);
        return target_set_program(session, *invocation->operands, error);
    }
    const CollectOptions *options = &invocation->attach_options;
    return !options->pid_count ||
           (target_attach(session, options->pids, options->pid_count, false, error) &&
            events_handle_pending(session, error));
}

bool invocation_execute_batch(const Invocation *invocation, Session *session, GError **error) {
    FOR_EACH (const BatchStep, step, invocation->batch_steps) {
        if (session->is_quitting)
            break;
        if (!step->execute_argument(session, step->argument, error))
            return false;
    }
    return true;
}
