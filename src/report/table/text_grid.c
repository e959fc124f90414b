/* Prints a table as aligned columns that fit the terminal. */

#include "report/table/text_line.h"

constexpr int COLUMN_GAP = 2;
constexpr int MIN_TEXT_WIDTH = 16;

typedef struct {
    size_t index; /* in the table */
    char **title_lines;
    size_t width;
    bool is_text;
    int time_decimals;
} GridColumn;

static void clear_column(void *column) {
    g_strfreev(((GridColumn *)column)->title_lines);
}

/* A row of the table, or of a nested table. */
typedef struct {
    const Cell *cells;
    size_t first_column; /* the table column that holds cells[0] */
    size_t end_column;
} GridRow;

/* A nested table's rows follow their parent row, and end in the column before the cell that
 * contains the table. */
static GArray *list_rows(const Table *table) {
    GArray *rows = g_array_new(false, false, sizeof(GridRow));
    for (size_t row_index = 0; row_index < table_get_row_count(table); row_index++) {
        const Cell *cells = table_get_row(table, row_index);
        g_array_append_vals(rows, &(GridRow){cells, 0, table->columns->len}, 1);
        for (size_t i = 0; i < table->columns->len; i++) {
            const Table *nested_table = cells[i].type == CELL_TABLE ? cells[i].table : nullptr;
            for (size_t j = 0; nested_table && table_get_column(table, i)->title &&
                               j < table_get_row_count(nested_table);
                 j++)
                g_array_append_vals(
                    rows,
                    &(GridRow){table_get_row(nested_table, j), i - nested_table->columns->len, i},
                    1);
        }
    }
    return rows;
}

static const Cell *get_cell(const GArray *rows, unsigned row_index, size_t column_index) {
    static const Cell empty_cell = {CELL_EMPTY};
    const GridRow *row = &g_array_index(rows, GridRow, row_index);
    return column_index >= row->first_column && column_index < row->end_column
               ? &row->cells[column_index - row->first_column]
               : &empty_cell;
}

/* Returns 3, for milliseconds, or 6 if even the longest time would then have fewer than two
 * significant digits. */
static int choose_time_decimals(const GArray *rows, size_t column_index) {
    for (unsigned row_index = 0; row_index < rows->len; row_index++) {
        const Cell *cell = get_cell(rows, row_index, column_index);
        if (cell->type == CELL_NANOSECONDS && (cell->integer >= 10000000 || cell->integer < 0))
            return 3;
    }
    return 6;
}

static bool is_numeric_type(CellType type) {
    switch (type) {
    case CELL_INTEGER:
    case CELL_NANOSECONDS:
    case CELL_PERCENT:
    case CELL_RATIO:
        return true;
    case CELL_MISSING:
    case CELL_EMPTY:
    case CELL_TEXT:
    case CELL_FLAG:
    case CELL_STACK:
    case CELL_TABLE:
        break;
    }
    return false;
}

/* The width is 0 if all cells of the column are blank. */
static GridColumn measure_column(const Table *table, const GArray *rows, size_t column_index) {
    GridColumn column = {column_index,
                         g_strsplit(table_get_column(table, column_index)->title, "\n", -1),
                         .time_decimals = choose_time_decimals(rows, column_index)};
    bool has_numbers = false;
    for (unsigned row_index = 0; row_index < rows->len; row_index++) {
        const Cell *cell = get_cell(rows, row_index, column_index);
        g_autofree char *text = text_format_cell(cell, column.time_decimals);
        column.width = MAX(column.width, text_get_width(text));
        column.is_text |= (cell->type == CELL_TEXT && !(cell->style & STYLE_ALIGN_RIGHT)) ||
                          cell->type == CELL_FLAG;
        has_numbers |= is_numeric_type(cell->type);
    }
    column.is_text &= !has_numbers;
    for (char **line = column.title_lines; *line && column.width; line++)
        column.width = MAX(column.width, text_get_width(*line));
    return column;
}

static void shrink_text_columns(GArray *columns, size_t available_width) {
    size_t used_width = 0;
    FOR_EACH (const GridColumn, column, columns)
        used_width += column->width + COLUMN_GAP;
    for (; used_width > available_width + COLUMN_GAP; used_width--) {
        GridColumn *widest_column = nullptr;
        FOR_EACH (GridColumn, column, columns)
            if (column->is_text &&
                column->width > (widest_column ? widest_column->width : MIN_TEXT_WIDTH))
                widest_column = column;
        if (!widest_column)
            return;
        widest_column->width--;
    }
}

static void append_padded_text(GString *line, const GridColumn *column, const char *text,
                               CellStyle style) {
    size_t start_offset = line->len;
    text_append_truncated(line, text, column->width, !(style & STYLE_TRUNCATE_END));
    size_t width = text_get_width(line->str + start_offset);
    for (; width < column->width; width++)
        g_string_insert_c(line, column->is_text ? -1 : (gssize)start_offset, ' ');
    g_string_append_printf(line, "%*s", COLUMN_GAP, "");
}

/* Multi-line titles are aligned at the bottom. */
static void write_header(const Display *display, const GArray *columns, unsigned indent,
                         FILE *stream) {
    unsigned header_line_count = 0;
    FOR_EACH (const GridColumn, column, columns)
        header_line_count = MAX(header_line_count, g_strv_length(column->title_lines));
    g_autoptr(GString) line = g_string_new(nullptr);
    for (; header_line_count > 0; header_line_count--) {
        g_string_printf(line, "%*s", indent, "");
        FOR_EACH (const GridColumn, column, columns) {
            unsigned line_count = g_strv_length(column->title_lines);
            append_padded_text(line, column,
                               header_line_count <= line_count
                                   ? column->title_lines[line_count - header_line_count]
                                   : "",
                               STYLE_TRUNCATE_END);
        }
        text_write_line(display, line->str, STYLE_HEADING, stream);
    }
}

static void write_row(const Display *display, const GArray *columns, const GArray *rows,
                      unsigned row_index, unsigned indent, FILE *stream) {
    g_autoptr(GString) line = g_string_new(nullptr);
    g_string_printf(line, "%*s", indent, "");
    CellStyle style = 0;
    FOR_EACH (const GridColumn, column, columns) {
        const Cell *cell = get_cell(rows, row_index, column->index);
        g_autofree char *text = text_format_cell(cell, column->time_decimals);
        bool is_last = column == &g_array_index(columns, GridColumn, columns->len - 1);
        if (is_last && column->is_text)
            text_append_truncated(line, text, column->width, !(cell->style & STYLE_TRUNCATE_END));
        else
            append_padded_text(line, column, text, cell->style);
        style |= cell->style;
    }
    if (style & STYLE_BLANK_LINE_BEFORE)
        fputc('\n', stream);
    text_write_line(display, line->str, style, stream);
}

void text_write_grid(const Display *display, const Table *table, unsigned indent, FILE *stream) {
    g_autoptr(GArray) rows = list_rows(table);
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(GridColumn));
    g_array_set_clear_func(columns, clear_column);
    for (size_t column_index = 0; column_index < table->columns->len; column_index++) {
        if (!table_get_column(table, column_index)->title)
            continue;
        GridColumn column = measure_column(table, rows, column_index);
        if (column.width)
            g_array_append_val(columns, column);
        else
            clear_column(&column);
    }
    if (columns->len == 0)
        return;
    if (display->terminal_width > indent)
        shrink_text_columns(columns, display->terminal_width - indent);
    write_header(display, columns, indent, stream);
    for (unsigned row_index = 0; row_index < rows->len; row_index++)
        write_row(display, columns, rows, row_index, indent, stream);
}
