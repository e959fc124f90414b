/* perfdbg's own error and status messages: one line each, with control characters escaped. */
#pragma once

#include <glib.h>
#include <stdio.h>

#include "base/error.h"

#define CLI_ERROR (cli_error_quark())
GQuark cli_error_quark(void);
typedef enum {
    CLI_ERROR_INCOMPLETE,  /* the statement continues on the next line */
    CLI_ERROR_INTERRUPTED, /* by Ctrl-C or another signal */
    CLI_ERROR_IN_SCRIPT,   /* the message already starts with the script's name and line number */
} CliError;

/* Writes "perfdbg: ", the formatted text and a newline to `stream`, and flushes it. */
void message_print(FILE *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Writes the formatted text and a newline to `stream`. Use it for text that comes from the target.
 */
void message_print_unprefixed(FILE *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);
