/* The client interface for reporting: loaded experiments, options, filters and the output. Reports
 * go to the output; warnings and progress go to stderr. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct Analyzer Analyzer;

/* Returns an analyzer that has no experiment and prints to stdout. */
Analyzer *analyzer_new(void);
void analyzer_free(Analyzer *analyzer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analyzer, analyzer_free)

typedef enum {
    LOAD_REPLACE = 0,   /* unload the loaded experiments first */
    LOAD_ADD = 1 << 0,  /* add to the loaded experiments */
    LOAD_LIVE = 1 << 1, /* still being recorded: do not warn that it is truncated */
} LoadFlags;

/* Loads the experiment at `path`, or every experiment of a `.erg` group. An experiment that is
 * already loaded is reloaded and retains its position. Options and filters are preserved. On
 * failure the loaded experiments are unchanged. */
bool analyzer_load_experiment(Analyzer *analyzer, const char *path, LoadFlags flags,
                              GError **error);

bool analyzer_has_experiment(const Analyzer *analyzer);

/* Sends reports to `stream`, such as a pager's buffer, unless `outfile` is set. Null selects
 * stdout. Width and color still depend on stdout's terminal. The caller retains ownership of
 * `stream`. */
void analyzer_set_output(Analyzer *analyzer, FILE *stream);

/* The kind of completion for a command's argument. */
typedef enum {
    COMPLETE_NOTHING,
    COMPLETE_FUNCTION,
    COMPLETE_SOURCE, /* a function or a source file */
    COMPLETE_OBJECT,
    COMPLETE_METRIC,
    COMPLETE_LABEL,   /* of a sample point */
    COMPLETE_PATH,    /* a file path, which the client completes itself */
    COMPLETE_CHOICES, /* one of the command's `choices`, which the client completes itself; later
                         arguments are paths */
} Completion;

/* Returns the names of `completion_kind` that start with `prefix`, sorted and escaped for a
 * terminal. Never returns null. Free the result with g_strfreev(). */
char **analyzer_list_completions(Analyzer *analyzer, Completion completion_kind,
                                 const char *prefix);
