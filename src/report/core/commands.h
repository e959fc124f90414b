/* The report commands: one table for dispatch, help, completion and `perfdbg print`. */
#pragma once

#include "report/core/analyzer.h"

typedef enum {
    REPORT_NO_FLAGS = 0,
    /* Reads the experiments, so an open one should be flushed and reloaded first. */
    REPORT_READS_EXPERIMENTS = 1 << 0,
    /* Reports on a live process, which should be scanned for leaks before the reload. */
    REPORT_NEEDS_LEAK_SCAN = 1 << 1,
    /* With arguments, changes a filter or an option, and so affects only later reports. */
    REPORT_IS_SETTING = 1 << 2,
    /* Its arguments may be experiment paths. */
    REPORT_ACCEPTS_EXPERIMENT = 1 << 3,
    /* Replaces all loaded experiments, so none needs to be loaded or reloaded first. */
    REPORT_REPLACES_EXPERIMENTS = 1 << 4,
    /* Unloads an experiment, possibly one that is being recorded. */
    REPORT_DROPS_EXPERIMENT = 1 << 5,
} ReportFlags;

/* A command's handler. `arguments` is null-terminated. On failure it returns false and sets
 * `error`. */
typedef bool ReportFunction(Analyzer *analyzer, char *const *arguments, GError **error);

typedef struct {
    const char *name;
    const char *group;   /* its section heading in the help */
    const char *usage;   /* its arguments, such as "A [B]"; "" for none */
    const char *summary; /* one line */
    const char *help;    /* unwrapped text; a newline forces a line break */
    /* As an option of `print`, the command consumes `min_argument_count` arguments, and then up to
     * `max_argument_count` in total while the next is neither an option nor an experiment. The
     * shell passes all arguments: the command validates their count, and joins the parts of a name
     * that contains spaces. */
    unsigned min_argument_count;
    unsigned max_argument_count;
    Completion completion;
    const char *choices; /* for COMPLETE_CHOICES: keywords separated by '|' */
    ReportFlags flags;
    ReportFunction *handler; /* call it through report_command_execute() */
} ReportCommand;

/* Returns all commands in help order, and stores their number in `command_count`. */
const ReportCommand *report_command_get_all(size_t *command_count);

/* Returns the command whose name equals `name`, or null. */
const ReportCommand *report_command_find(const char *name);

/* Validates the argument count, calls the handler and flushes the output. `arguments` may be null
 * if there are none. */
bool report_command_execute(const ReportCommand *command, Analyzer *analyzer,
                            char *const *arguments, GError **error);
