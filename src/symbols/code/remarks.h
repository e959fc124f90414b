/* Compiler optimization remarks, from the records that -fsave-optimization-record writes: GCC's
 * .opt-record.json.gz and clang's .opt.yaml. */
#pragma once

#include "symbols/elf/module.h"

typedef enum { REMARK_APPLIED, REMARK_MISSED } RemarkKind;

typedef struct {
    unsigned line;
    RemarkKind kind;
    char *text; /* one line, from an untrusted file */
} Remark;

/* Returns the Remarks on inlining and loops in `file`, sorted by line and without duplicates.
 * `file` is a path as lines_get_frames() returns it. Searches for records in the directories of
 * `module` and of the source file, under the compilation directory, and under `directories`
 * (null-terminated, or null). Never returns null. g_array_unref() also frees each `text`. */
GArray *remarks_read_for_file(Module *module, const char *file, const char *const *directories);
