/* Finds and reads the source files that debug information names. */
#pragma once

#include "report/core/analyzer_internal.h"

typedef struct {
    char *path;   /* the path at which the file exists; null if the search failed */
    char **lines; /* with tabs expanded; line 1 is at index 0 */
    unsigned line_count;
} SourceFile;

/* Searches for `recorded_path` through the path maps, at the path itself, in the `addpath`
 * directories, and in the current directory, in that order. Never returns null: a missing file has
 * no lines. Adds a warning to `table` if the file is missing or was modified after the recording
 * started. */
SourceFile *source_file_read(const Analyzer *analyzer, const char *recorded_path, Table *table);
void source_file_free(SourceFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFile, source_file_free)

/* Returns the text of line `line_number`, or null if it is out of range. */
const char *source_file_get_line(const SourceFile *file, unsigned line_number);
