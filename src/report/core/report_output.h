/* The destination and the format of reports. */
#pragma once

#include "report/table/display.h"

/* A zero-initialized value prints text to stdout. */
typedef struct {
    Display display;
    FILE *client_stream;      /* set by analyzer_set_output(); may be null */
    FILE *file;               /* owned; set by `outfile`, and overrides `client_stream` */
    bool needs_separator;     /* a report was printed, so a blank line precedes the next */
    bool suppresses_warnings; /* a table's own warnings appear only in its JSON, not on stderr */
} ReportOutput;

/* Closes `output->file`, if it is open. */
void report_output_clear(ReportOutput *output);

/* Returns `file`, or else `client_stream`, or else stdout. */
FILE *report_output_get_stream(const ReportOutput *output);

/* Returns the width in columns, or 0 unless reports go to a terminal. */
unsigned report_output_get_terminal_width(const ReportOutput *output);

/* Prints `table` in the current print mode. CSV has no syntax for notes, so they go to stderr. */
void report_output_print_table(ReportOutput *output, const Table *table);

/* Writes "perfdbg: MESSAGE" to stderr, with control characters escaped. */
void report_output_log_message(const char *format, ...) G_GNUC_PRINTF(1, 2);
