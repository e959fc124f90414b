/* Prints a table as text: its title, rows, sections and notes, separated by blank lines. */
#include <string.h>

#include "report/table/text_line.h"

constexpr int INDENT_WIDTH = 2;

static void write_rows(const Display *display, const Table *table, unsigned indent, FILE *stream);

static bool is_cell_shown(const Table *table, const Cell *cells, size_t column_index) {
    return table_get_column(table, column_index)->title && cells[column_index].type != CELL_EMPTY &&
           (cells[column_index].type != CELL_TABLE ||
            table_get_row_count(cells[column_index].table));
}

/* Pads the label to `label_width` so that values align; 0 adds no padding. */
static void write_labeled_cell(const Display *display, const char *title, size_t label_width,
                               const Cell *cell, unsigned indent, FILE *stream) {
    g_autofree char *label = g_strconcat(title, *title ? ": " : "", nullptr);
    g_autofree char *prefix = g_strdup_printf("%*s%-*s", indent, "", (int)label_width, label);
    if (cell->type != CELL_STACK && cell->type != CELL_TABLE) {
        g_autofree char *value = text_format_cell(cell, 3);
        g_autofree char *text =
            g_strconcat(value, cell->type == CELL_NANOSECONDS ? " s" : "", nullptr);
        text_write_wrapped(display, prefix, text, cell->style, stream);
        return;
    }
    if (*title) {
        text_write_line(display, prefix, 0, stream);
        indent += INDENT_WIDTH;
    }
    if (cell->type == CELL_STACK)
        text_write_stack(display, cell->trace_id, indent, stream);
    else
        write_rows(display, cell->table, indent, stream);
}

static void write_properties(const Display *display, const Table *table, const Cell *cells,
                             unsigned indent, FILE *stream) {
    size_t label_width = 0;
    for (size_t i = 0; i < table->columns->len; i++)
        if (is_cell_shown(table, cells, i))
            label_width =
                MAX(label_width, strlen(table_get_column(table, i)->title) + strlen(": "));
    for (size_t i = 0; i < table->columns->len; i++)
        if (is_cell_shown(table, cells, i))
            write_labeled_cell(display, table_get_column(table, i)->title, label_width, &cells[i],
                               indent, stream);
}

static void write_paragraph(const Display *display, const Table *table, const Cell *cells,
                            unsigned indent, FILE *stream) {
    bool is_first = true;
    for (size_t i = 0; i < table->columns->len; i++) {
        if (!is_cell_shown(table, cells, i))
            continue;
        Cell cell = cell_add_style(cells[i], is_first && indent == 0 ? STYLE_HEADING : 0);
        write_labeled_cell(display, table_get_column(table, i)->title, 0, &cell,
                           is_first ? indent : indent + INDENT_WIDTH, stream);
        is_first = false;
    }
}

static void write_rows(const Display *display, const Table *table, unsigned indent, FILE *stream) {
    if (table->layout == LAYOUT_GRID) {
        text_write_grid(display, table, indent, stream);
        return;
    }
    for (size_t row_index = 0; row_index < table_get_row_count(table); row_index++) {
        if (row_index && indent == 0)
            fputc('\n', stream);
        if (table->layout == LAYOUT_PROPERTIES)
            write_properties(display, table, table_get_row(table, row_index), indent, stream);
        else
            write_paragraph(display, table, table_get_row(table, row_index), indent, stream);
    }
}

static bool has_visible_rows(const Table *table) {
    FOR_EACH (const Column, column, table->columns)
        if (column->title)
            return table_get_row_count(table) > 0;
    return false;
}

static void begin_block(bool *needs_separator, FILE *stream) {
    if (*needs_separator)
        fputc('\n', stream);
    *needs_separator = true;
}

static void write_sections(const Display *display, const Table *table, bool precedes_rows,
                           bool *needs_separator, FILE *stream) {
    for (unsigned i = 0; i < table->sections->len; i++) {
        const Table *section = g_ptr_array_index(table->sections, i);
        if (section->precedes_rows != precedes_rows || !has_visible_rows(section))
            continue;
        begin_block(needs_separator, stream);
        text_write_wrapped(display, "", section->title, STYLE_HEADING, stream);
        write_rows(display, section, INDENT_WIDTH, stream);
    }
}

void display_print_text(const Display *display, const Table *table, FILE *stream) {
    bool needs_separator = false;
    if (table->title) {
        begin_block(&needs_separator, stream);
        text_write_wrapped(display, "", table->title, STYLE_HEADING, stream);
    }
    write_sections(display, table, true, &needs_separator, stream);
    if (has_visible_rows(table)) {
        begin_block(&needs_separator, stream);
        write_rows(display, table, 0, stream);
    }
    write_sections(display, table, false, &needs_separator, stream);
    if (table->notes->len)
        begin_block(&needs_separator, stream);
    FOR_EACH (const TableNote, note, table->notes)
        text_write_wrapped(display, "", note->text, 0, stream);
}
