/* Exports the selected events in other tools' formats. Each format is a row in export.c and one
 * function. */
#pragma once

#include "analysis/code/calltree.h"
#include "report/core/analyzer_internal.h"
#include "report/core/commands.h"

#define EXPORT_FORMATS "folded|pprof|speedscope|callgrind|massif"

/* The `export FORMAT FILE` command. */
ReportFunction export_execute_command;

typedef struct {
    View *view;
    Profile *profile;
    Display display;
    FILE *stream;
    Metric metrics[METRIC_COUNT]; /* all recorded metrics, with the sort metric first */
    const Amount *amounts[METRIC_COUNT];
    Series series;             /* of `amounts` */
    GPtrArray *function_names; /* indexed by function id; see export_get_function_name() */
    CallTree *tree;            /* created by export_visit_stacks() */
} Export;

/* Writes the whole file to `export->stream`. The caller checks the stream for write errors. */
typedef void ExportWriter(Export *export);
ExportWriter export_write_folded, export_write_pprof, export_write_speedscope,
    export_write_callgrind, export_write_massif;

/* Returns the name of `function_id` as one line of valid UTF-8. `export` owns the result. */
const char *export_get_function_name(Export *export, uint32_t function_id);

/* Returns the first recorded command line as one line of valid UTF-8. Free it with g_free(). */
char *export_get_title(const Export *export);

/* Calls `visitor` for each distinct stack of function names that has a nonzero amount of the metric
 * at `metric_index`. `function_ids` starts with the outermost frame. */
typedef void StackVisitor(Export *export, const uint32_t *function_ids, size_t depth, Amount amount,
                          void *data);
void export_visit_stacks(Export *export, size_t metric_index, StackVisitor *visitor, void *data);
