/* Execution of commands from a file or a pipe. */
#pragma once

#include "cli/session/session.h"

/* Executes the script at `path` until the first error, whose message includes the line number. */
bool script_execute_file(Session *session, const char *path, GError **error);

/* Like script_execute_file(), with `script_name` as the file name in error messages. Never reads
 * past the current command, since the target may share `fd`. */
bool script_execute_fd(Session *session, int fd, const char *script_name, GError **error);
