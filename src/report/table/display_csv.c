/* Prints a table as CSV: a header line and the rows, then each section in the same form after a
 * blank line. */
#include <inttypes.h>
#include <string.h>

#include "analysis/model/frames.h"
#include "base/safe_text.h"
#include "report/table/display.h"

static void format_cell(const Display *display, const Cell *cell, GString *text);

static void format_stack(const Display *display, uint32_t trace_id, GString *text) {
    g_autoptr(GArray) frames = frames_resolve_trace(display->profile, trace_id);
    for (unsigned i = 0; i < frames->len; i++) {
        g_autofree char *line =
            display_format_line(display, g_array_index(frames, Frame, i).line_id);
        g_string_append(g_string_append(text, i ? " <- " : ""), line);
    }
}

/* Formats `table` as "key=value key=value; key=value ...". */
static void format_nested_table(const Display *display, const Table *table, GString *text) {
    for (size_t row_index = 0; row_index < table_get_row_count(table); row_index++) {
        const char *separator = row_index ? "; " : "";
        for (size_t column_index = 0; column_index < table->columns->len; column_index++) {
            if (!table_get_column(table, column_index)->key)
                continue;
            g_string_append_printf(text, "%s%s=", separator,
                                   table_get_column(table, column_index)->key);
            format_cell(display, &table_get_row(table, row_index)[column_index], text);
            separator = " ";
        }
    }
}

static void format_cell(const Display *display, const Cell *cell, GString *text) {
    char number_buffer[G_ASCII_DTOSTR_BUF_SIZE];
    switch (cell->type) {
    case CELL_MISSING:
        g_string_append(text, "n/a");
        break;
    case CELL_EMPTY:
        break;
    case CELL_TEXT:
        g_string_append(text, cell->text);
        break;
    case CELL_FLAG:
        g_string_append(text, cell->integer ? "true" : "false");
        break;
    case CELL_INTEGER:
        g_string_append_printf(text, "%" PRId64, cell->integer);
        break;
    case CELL_NANOSECONDS:
        g_string_append(text, g_ascii_formatd(number_buffer, sizeof number_buffer, "%.9f",
                                              (double)cell->integer / 1e9));
        break;
    case CELL_PERCENT:
    case CELL_RATIO:
        g_string_append(text,
                        g_ascii_formatd(number_buffer, sizeof number_buffer, "%.4f", cell->real));
        break;
    case CELL_STACK:
        format_stack(display, cell->trace_id, text);
        break;
    case CELL_TABLE:
        format_nested_table(display, cell->table, text);
        break;
    }
}

static void write_cell(const Display *display, const Cell *cell, FILE *stream) {
    g_autoptr(GString) text = g_string_new(nullptr);
    format_cell(display, cell, text);
    g_autofree char *escaped_text = safe_text_escape(text->str);
    char first_character = escaped_text[strspn(escaped_text, " ")];
    /* A spreadsheet would evaluate text that starts with '=', '+', '-' or '@' as a formula. */
    bool is_formula = first_character && strchr("=+-@", first_character) &&
                      (cell->type == CELL_TEXT || cell->type == CELL_STACK);
    g_string_assign(text, escaped_text);
    if (is_formula)
        g_string_prepend_c(text, '\'');
    bool needs_quotes = strpbrk(escaped_text, ",;\"") || *escaped_text == ' ';
    g_string_replace(text, "\"", "\"\"", 0);
    fprintf(stream, needs_quotes ? "\"%s\"" : "%s", text->str);
}

/* Writes the header line if `cells` is null. */
static void write_row(const Display *display, const Table *table, const Cell *cells, FILE *stream) {
    const char *separator = "";
    for (size_t column_index = 0; column_index < table->columns->len; column_index++) {
        const char *key = table_get_column(table, column_index)->key;
        if (!key)
            continue;
        fputs(separator, stream);
        if (cells)
            write_cell(display, &cells[column_index], stream);
        else
            fputs(key, stream);
        separator = ",";
    }
    fputc('\n', stream);
}

void display_print_csv(const Display *display, const Table *table, FILE *stream) {
    if (table->columns->len)
        write_row(display, table, nullptr, stream);
    for (size_t row_index = 0; row_index < table_get_row_count(table); row_index++)
        write_row(display, table, table_get_row(table, row_index), stream);
    for (unsigned i = 0; i < table->sections->len; i++) {
        fputc('\n', stream);
        display_print_csv(display, g_ptr_array_index(table->sections, i), stream);
    }
}
