#include "report/core/commands.h"

#include <errno.h>

#include "report/core/analyzer_internal.h"

const ReportCommand *report_command_find(const char *name) {
    size_t command_count;
    const ReportCommand *commands = report_command_get_all(&command_count);
    for (size_t i = 0; i < command_count; i++)
        if (g_str_equal(commands[i].name, name))
            return &commands[i];
    return nullptr;
}

bool report_command_execute(const ReportCommand *command, Analyzer *analyzer,
                            char *const *arguments, GError **error) {
    char *single_argument[2] = {nullptr};
    if (!arguments)
        arguments = single_argument;
    unsigned argument_count = g_strv_length((char **)arguments);
    g_autofree char *joined_arguments = nullptr;
    if (argument_count > 1 && command->max_argument_count == 1 &&
        command->completion != COMPLETE_PATH) {
        joined_arguments = g_strjoinv(" ", (char **)arguments);
        single_argument[0] = joined_arguments;
        arguments = single_argument;
    } else if (argument_count < command->min_argument_count ||
               argument_count > command->max_argument_count) {
        return FAIL(error, "usage: %s%s%s", command->name, *command->usage ? " " : "",
                    command->usage);
    }
    bool succeeded = command->handler(analyzer, arguments, error);
    FILE *stream = analyzer_get_stream(analyzer);
    bool is_written = fflush(stream) == 0 && !ferror(stream);
    int write_errno = errno;
    clearerr(stream);
    /* Symbols are loaded on demand while a report prints, which can produce new warnings. */
    analyzer_report_warnings(analyzer, nullptr);
    if (succeeded && !is_written && write_errno != EPIPE)
        return FAIL(error, "cannot write the report: %s", g_strerror(write_errno));
    return succeeded;
}
