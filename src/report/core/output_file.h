/* Opens and closes a command's output file, with error reporting. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Opens `path` for writing, truncating any existing file. Returns null on failure. */
FILE *output_file_open(const char *path, GError **error);

/* Closes `file`. Fails if fclose() or any earlier write failed; `path` is for the error message. */
bool output_file_close(FILE *file, const char *path, GError **error);
