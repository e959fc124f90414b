#include "cli/commands/help.h"

#include <string.h>

#include "base/for_each.h"
#include "cli/commands/collector_commands.h"
#include "cli/commands/commands.h"
#include "cli/shell/invocation.h"

constexpr int TEXT_WIDTH = 80;
constexpr int SUMMARY_COLUMN = 28;

bool help_is_flag(const char *argument) {
    return g_str_equal(argument, "--help") || g_str_equal(argument, "-h") ||
           g_str_equal(argument, "-help");
}

bool help_is_requested(char *const *arguments) {
    while (*arguments && !help_is_flag(*arguments))
        arguments++;
    return *arguments != nullptr;
}

/* Writes `text`, wrapped at spaces to TEXT_WIDTH and indented to `indent`. `column` is the current
 * output column. */
static void print_wrapped_text(FILE *stream, const char *text, int column, int indent) {
    while (*text) {
        int length = (int)strcspn(text, "\n");
        int available_width = TEXT_WIDTH - MAX(column, indent);
        const char *last_space =
            length > available_width ? memrchr(text, ' ', available_width + 1) : nullptr;
        if (last_space)
            length = (int)(last_space - text);
        fprintf(stream, "%*s%.*s\n", MAX(indent - column, 0), "", length, text);
        text += length + (text[length] != '\0');
        column = 0;
    }
}

static void print_row(FILE *stream, const char *prefix, const char *name, const char *usage,
                      const char *summary) {
    int column = fprintf(stream, "  %s%s%s%s", prefix, name, *usage ? " " : "", usage);
    if (column + 2 > SUMMARY_COLUMN) {
        fputc('\n', stream);
        column = 0;
    }
    print_wrapped_text(stream, summary, column, SUMMARY_COLUMN);
}

static void print_heading(FILE *stream, const char *group, const char **current_group) {
    if (g_strcmp0(group, *current_group) != 0)
        fprintf(stream, "\n%s\n", group);
    *current_group = group;
}

static void print_invocation_flags(FILE *stream, bool is_gui) {
    size_t row_count;
    const InvocationFlag *rows = invocation_get_flags(&row_count);
    for (const InvocationFlag *flag = rows; flag < rows + row_count; flag++) {
        const char *summary = invocation_get_flag_summary(flag, is_gui);
        if (summary)
            print_row(stream, "", flag->name, flag->value_syntax, summary);
    }
}

void help_print_main_usage(FILE *stream) {
    fputs("Profile the CPU time and memory use of a launched or attached program.\n"
          "\n"
          "Usage:\n"
          "  perfdbg [-c 'COMMAND; ...'] [-x SCRIPT] [PROGRAM [ARG...] | -p PID | X.er...]\n"
          "  perfdbg collect [FLAG...] (PROGRAM [ARG...] | -P PID[,PID...])\n"
          "  perfdbg print [-COMMAND [ARG...]]... X.er...\n"
          "  perfdbg gui [--port N] [--no-open] [PROGRAM [ARG...] | -p PID | X.er...]\n"
          "\n"
          "The first form starts the shell; type `help` there. `collect` records an\n"
          "experiment and `print` reports on one, both non-interactively. `gui` runs the\n"
          "shell in a browser. Each subcommand accepts --help.\n"
          "\n",
          stream);
    print_invocation_flags(stream, false);
    fputs("\n"
          "Examples:\n"
          "  perfdbg collect ./prog && perfdbg print test.1.er\n"
          "  perfdbg collect -H on -o mem.er ./prog && perfdbg print -leaks mem.er\n"
          "  perfdbg -c 'collector enable; wait 10; functions' -p 1234\n",
          stream);
}

void help_print_gui_usage(FILE *stream) {
    fputs("Usage: perfdbg gui [FLAG...] [PROGRAM [ARG...] | -p PID | X.er...]\n"
          "\n"
          "Serves the graphical Analyzer and Collector on 127.0.0.1 until Ctrl-C, and prints\n"
          "the URL. Anyone who has the URL can run programs as your user.\n"
          "\n",
          stream);
    print_invocation_flags(stream, true);
    fputs("\n"
          "From another machine:\n"
          "  ssh -t -L 8080:127.0.0.1:8080 HOST perfdbg gui --port 8080 ./prog\n",
          stream);
}

void help_print_collect_usage(FILE *stream) {
    fputs("Usage: perfdbg collect [FLAG...] (PROGRAM [ARG...] | -P PID[,PID...])\n"
          "\n"
          "Records an experiment, for `perfdbg print` or the shell to report on.\n"
          "\n",
          stream);
    size_t row_count;
    const Option *rows = options_get_table(&row_count);
    for (const Option *option = rows; option < rows + row_count; option++)
        if (option->flag)
            print_row(stream, "", option->flag, option->value_syntax, option->summary);
    fputs("\n"
          "Examples:\n"
          "  perfdbg collect -H on -o mem.er ./prog input.txt\n"
          "  perfdbg collect -p hi -s on -t 30 -P 1234\n"
          "  perfdbg collect --fail-on-leak make check\n"
          "\n"
          "Exits with the program's status (128+N for signal N), 0 after a detach, 125 if\n"
          "perfdbg fails, 126 if the program cannot be executed, or 127 if it is not found.\n",
          stream);
}

void help_print_report_usage(FILE *stream) {
    fputs("Usage: perfdbg print [-COMMAND [ARG...]]... X.er...\n"
          "\n"
          "Runs the commands from left to right, on the sum of the experiments. The default\n"
          "is -summary. A command may be abbreviated to a unique prefix. For details, run\n"
          "`perfdbg -c 'help COMMAND'`.\n",
          stream);
    size_t row_count;
    const ReportCommand *rows = report_command_get_all(&row_count);
    const char *group = nullptr;
    for (const ReportCommand *command = rows; command < rows + row_count; command++) {
        print_heading(stream, command->group, &group);
        print_row(stream, "-", command->name, command->usage, command->summary);
    }
}

static void print_commands(FILE *stream) {
    fputs("To profile a program: `debug PROGRAM`, `collector enable`, `run`, `summary`.\n"
          "`help COMMAND` explains one command. Any unique prefix of a name is accepted.\n",
          stream);
    g_autoptr(GArray) commands = commands_list_all();
    const char *group = nullptr;
    FOR_EACH (const Command, command, commands) {
        print_heading(stream, command->group, &group);
        print_row(stream, "", command->name, command->usage, command->summary);
    }
}

/* Prints the commands whose name starts with `prefix`. */
static void print_collector_commands(FILE *stream, const char *prefix) {
    g_autoptr(GArray) commands = collector_commands_list_all();
    FOR_EACH (const CollectorCommand, command, commands)
        if (g_str_has_prefix(command->name, prefix))
            print_row(stream, "collector ", command->name, command->usage, command->summary);
}

static bool print_collector_command_help(FILE *stream, char **words, GError **error) {
    g_autoptr(GPtrArray) second_words = collector_commands_list_next_words(words[0]);
    CollectorCommand command = {words[0]};
    if ((words[1] || !second_words->len) && !collector_command_find(words, &command, error))
        return false;
    print_collector_commands(stream, command.name);
    return true;
}

bool command_handle_help(Session *session, const Statement *statement, GError **error) {
    FILE *stream = session->output_stream;
    char **words = statement->words + 1;
    Command command;
    if (!*words) {
        print_commands(stream);
        return true;
    }
    if (!command_find(*words, &command, error))
        return false;
    bool is_collector = command.argument_kind == ARGUMENTS_COLLECTOR;
    if (is_collector && words[1])
        return print_collector_command_help(stream, words + 1, error);
    fprintf(stream, "%s%s%s\n", command.name, *command.usage ? " " : "", command.usage);
    g_autofree char *text = g_strconcat(command.summary, ".\n", command.help, nullptr);
    print_wrapped_text(stream, text, 0, 2);
    if (is_collector) {
        fputc('\n', stream);
        print_collector_commands(stream, "");
    }
    return true;
}
