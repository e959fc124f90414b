/* `perfdbg print`: runs report commands non-interactively. */
#include <string.h>

#include "base/for_each.h"
#include "cli/commands/help.h"
#include "cli/options/value.h"
#include "cli/subcommands.h"
#include "experiment/store.h"
#include "report/core/commands.h"

typedef struct {
    const ReportCommand *command;
    char **arguments;
} ReportStep;

static void clear_report_step(void *step) {
    g_strfreev(((ReportStep *)step)->arguments);
}

static bool is_option(const char *argument) {
    return argument[0] == '-' && (g_ascii_isalpha(argument[1]) || argument[1] == '-');
}

static const ReportCommand *find_command(const char *option, GError **error) {
    size_t command_count;
    const ReportCommand *commands = report_command_get_all(&command_count);
    g_autoptr(GPtrArray) option_names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < command_count; i++)
        g_ptr_array_add(option_names, g_strconcat("-", commands[i].name, nullptr));
    int command_index =
        value_resolve_abbreviation(option + (option[1] == '-'), option_names, "report command",
                                   "`perfdbg print --help` lists them", error);
    return command_index < 0 ? nullptr : &commands[command_index];
}

static bool parse_step(char ***arguments, GArray *steps, GError **error) {
    const ReportCommand *command = find_command(*(*arguments)++, error);
    if (!command)
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (unsigned argument_count = 0; argument_count < command->max_argument_count;
         argument_count++) {
        const char *argument = **arguments;
        if (!argument && argument_count < command->min_argument_count)
            return FAIL(error, "-%s needs %s", command->name, command->usage);
        if (argument_count >= command->min_argument_count &&
            (!argument || is_option(argument) || store_is_experiment_or_group_path(argument)))
            break;
        g_strv_builder_add(builder, *(*arguments)++);
    }
    ReportStep step = {command, g_strv_builder_end(builder)};
    g_array_append_val(steps, step);
    return true;
}

static bool check_operand(const char *argument, GError **error) {
    if (store_is_experiment_or_group_path(argument) || g_file_test(argument, G_FILE_TEST_EXISTS))
        return true;
    if (report_command_find(argument))
        return FAIL(error, "'%s' is not an experiment; for the command, write -%s", argument,
                    argument);
    return FAIL(error,
                "'%s' is neither an experiment (X.er) nor a -COMMAND; an argument of several words "
                "needs quotes",
                argument);
}

/* Fails if a command lacks an argument and has consumed the experiment's path instead. */
static bool check_missing_arguments(const GArray *steps, GError **error) {
    FOR_EACH (const ReportStep, step, steps) {
        const ReportCommand *command = step->command;
        for (char **argument = step->arguments; *argument; argument++)
            if (store_is_experiment_or_group_path(*argument) &&
                !(command->flags & REPORT_ACCEPTS_EXPERIMENT))
                return FAIL(error, "-%s needs %s before the experiment", command->name,
                            command->usage);
    }
    return true;
}

static bool parse_arguments(char **arguments, GArray *steps, GPtrArray *experiment_paths,
                            GError **error) {
    while (*arguments) {
        if (is_option(*arguments)) {
            if (!parse_step(&arguments, steps, error))
                return false;
        } else if (check_operand(*arguments, error)) {
            g_ptr_array_add(experiment_paths, *arguments++);
        } else {
            return false;
        }
    }
    return experiment_paths->len || check_missing_arguments(steps, error);
}

/* Returns whether `step` changes a filter or a presentation setting, as `-focus F` and `-limit N`
 * do, and so affects only later reports. */
static bool is_setting(const ReportStep *step) {
    return *step->arguments && (step->command->flags & REPORT_IS_SETTING);
}

static bool execute_steps(const GArray *steps, const GPtrArray *experiment_paths, GError **error) {
    g_autoptr(Analyzer) analyzer = analyzer_new();
    FOR_EACH_POINTER (const char, path, experiment_paths)
        if (!analyzer_load_experiment(analyzer, path, LOAD_ADD, error))
            return false;
    if (!steps->len)
        return report_command_execute(report_command_find("summary"), analyzer, nullptr, error);
    for (unsigned i = 0; i < steps->len; i++) {
        const ReportStep *step = &g_array_index(steps, ReportStep, i);
        if ((step->command->flags & REPORT_READS_EXPERIMENTS) && !is_setting(step) &&
            !analyzer_has_experiment(analyzer))
            return FAIL(error,
                        "-%s needs an experiment; pass one as the last argument, such as test.1.er",
                        step->command->name);
        if (!report_command_execute(step->command, analyzer, step->arguments, error))
            return false;
        if (i == steps->len - 1 && is_setting(step))
            message_print(stderr,
                          "-%s has no effect: it applies only to later reports, and none follows",
                          step->command->name);
    }
    return true;
}

int print_main(char **arguments) {
    if (!*arguments || help_is_requested(arguments)) {
        help_print_report_usage(*arguments ? stdout : stderr);
        return *arguments ? 0 : STATUS_USAGE;
    }
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(ReportStep));
    g_array_set_clear_func(steps, clear_report_step);
    g_autoptr(GPtrArray) experiment_paths = g_ptr_array_new();
    g_autoptr(GError) error = nullptr;
    bool is_parsed = parse_arguments(arguments, steps, experiment_paths, &error);
    if (is_parsed && execute_steps(steps, experiment_paths, &error))
        return 0;
    message_print(stderr, "%s", error->message);
    return is_parsed ? STATUS_FAILED : STATUS_USAGE;
}
