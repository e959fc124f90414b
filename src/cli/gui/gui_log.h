/* A bounded log of the output of the shell and the target, which the web UI polls. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "report/table/json_writer.h"

typedef enum {
    LOG_COMMAND,
    LOG_OUTPUT,
    LOG_MESSAGE,
    LOG_ERROR,
    LOG_TARGET,
    LOG_KIND_COUNT
} LogKind;

typedef struct GuiLog GuiLog;

GuiLog *gui_log_new(void);
void gui_log_free(GuiLog *log);

/* `bytes` need not be valid UTF-8, and a multibyte character may be split across calls. */
void gui_log_append(GuiLog *log, LogKind kind, const char *bytes, size_t length);

/* Returns a line-buffered stream that appends entries of `kind`. `log` owns it. */
FILE *gui_log_get_stream(GuiLog *log, LogKind kind);

/* Writes a JSON object with the retained shell and target entries whose number is at least
 * `first_number`, and the number of the next entry. */
void gui_log_write_json(const GuiLog *log, uint64_t first_number, JsonWriter *writer);
