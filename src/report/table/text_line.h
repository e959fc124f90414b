/* Text output that fits the width of a terminal. */
#pragma once

#include "report/table/display.h"

/* A style for whole lines, outside the range of the cell styles. */
#define STYLE_HEADING ((CellStyle)(1 << 8))

/* Returns the number of terminal columns that `text` occupies. Precondition: it is valid UTF-8. */
size_t text_get_width(const char *text);

/* Appends the valid UTF-8 `text` to `line`. If it exceeds `width`, an ellipsis replaces its middle
 * if `preserves_end` is set, and otherwise its end. */
void text_append_truncated(GString *line, const char *text, size_t width, bool preserves_end);

/* Returns the text of `cell`, escaped for a terminal; "" for a stack or a table. Free it with
 * g_free(). */
char *text_format_cell(const Cell *cell, int time_decimals);

/* Writes the already escaped `line`, without trailing spaces, in the color of `style`. */
void text_write_line(const Display *display, const char *line, CellStyle style, FILE *stream);

/* Writes `prefix` and `text`, wrapped to the terminal width. Continuation lines are indented by the
 * length of `prefix`. */
void text_write_wrapped(const Display *display, const char *prefix, const char *text,
                        CellStyle style, FILE *stream);

/* Writes the stack of `trace_id`, with one frame on each line. */
void text_write_stack(const Display *display, uint32_t trace_id, unsigned indent, FILE *stream);

/* Writes `table` as aligned columns under their titles. */
void text_write_grid(const Display *display, const Table *table, unsigned indent, FILE *stream);
