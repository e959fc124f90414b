/* Parsers for compiler optimization records. They visit only remarks on inlining and loops, and
 * stop without an error at malformed input. */
#pragma once

#include "symbols/code/remarks.h"

/* `file` is the path as passed to the compiler. The strings are valid only during the call. */
typedef void RemarkVisitor(const char *file, unsigned line, RemarkKind kind, const char *text,
                           void *data);

/* Both parsers call `visitor` with `data` for every remark in the record at `path`. */
void opt_record_read_gcc(const char *path, RemarkVisitor *visitor, void *data);
void opt_record_read_clang(const char *path, RemarkVisitor *visitor, void *data);
