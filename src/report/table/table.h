/* The content of a report, independent of its format: one model for text, CSV and JSON. */
#pragma once

#include "analysis/model/metrics.h"
#include "analysis/model/profile.h"

typedef struct Table Table;

typedef enum {
    CELL_MISSING, /* not measured: "n/a" in text, null in JSON */
    CELL_EMPTY,   /* not applicable: blank in text, null in JSON */
    CELL_TEXT,
    CELL_FLAG,
    CELL_INTEGER,
    CELL_NANOSECONDS, /* printed as seconds */
    CELL_PERCENT,
    CELL_RATIO,
    CELL_STACK, /* a trace id */
    CELL_TABLE,
} CellType;

/* Style flags of a cell, which affect only text output. */
typedef enum {
    STYLE_DEFAULT = 0,
    STYLE_SIGNED = 1 << 0,    /* a difference: positive values get a '+' */
    STYLE_BLANK = 1 << 1,     /* printed as blank, for a value that carries no information */
    STYLE_HIGHLIGHT = 1 << 2, /* its row is highlighted in color */
    STYLE_DIM = 1 << 3,       /* its row is dimmed */
    STYLE_BLANK_LINE_BEFORE = 1 << 4, /* a blank line precedes its row */
    STYLE_TRUNCATE_END = 1 << 5,      /* truncated at the end instead of in the middle */
    STYLE_ALIGN_RIGHT = 1 << 6,       /* text that is right-aligned like a number */
} CellStyle;

typedef struct {
    CellType type;
    CellStyle style;
    union {
        const char *text; /* copied when the cell is added */
        int64_t integer;
        double real;
        uint32_t trace_id;
        Table *table; /* ownership passes to the table that the cell is added to */
    };
} Cell;

/* How the web UI merges a column when it combines the reports of disjoint selections. */
typedef enum {
    COLUMN_SUM, /* numbers are summed; any other value is that of the first row */
    COLUMN_KEY, /* identifies the row: rows that are equal in all COLUMN_KEY columns merge */
    COLUMN_MAX,
    /* Summed. A row without a value is an estimate, and is dropped if an exact row has its key. */
    COLUMN_SUM_IF_EXACT,
} ColumnAggregation;

typedef struct {
    const char *key;   /* in CSV and JSON; null omits the column from them */
    const char *title; /* in text, with lines separated by '\n'; null omits the column from text */
    ColumnAggregation aggregation;
    const char *nested_key; /* for CELL_TABLE cells, the column that identifies a nested row */
} Column;

/* The text layout of a table. */
typedef enum {
    LAYOUT_GRID,       /* aligned columns; a nested table's rows follow their parent row */
    LAYOUT_PROPERTIES, /* one "title: value" line for each cell */
    LAYOUT_PARAGRAPHS, /* each row's first cell is a heading; the others are indented */
} Layout;

typedef enum {
    TABLE_NOTE_GENERAL,
    TABLE_NOTE_SELECTION,    /* describes the filter */
    TABLE_NOTE_TOTALS,       /* gives the totals of the rows */
    TABLE_NOTE_OMITTED_ROWS, /* states that the table has only some of the rows */
} TableNoteKind;

/* A message that is printed after the rows. */
typedef struct {
    TableNoteKind kind;
    const char *text;
} TableNote;

struct Table {
    const char *name; /* of the report, or the JSON key of a section */
    const char *title;
    Layout layout;
    bool precedes_rows; /* text output shows the section before its parent's rows */
    GArray *columns;
    GArray *cells;       /* in row-major order */
    Table *properties;   /* one row of top-level JSON members, such as totals; may be null */
    GPtrArray *sections; /* Table */
    GArray *notes;       /* TableNote */
    GPtrArray *warnings; /* messages written to stderr */
    GArray *gauge_rows;  /* size_t row indexes, or null; see table_mark_gauge_row() */
    GStringChunk *strings;
};

/* A table copies every string that is passed to it. */
Table *table_new(const char *name, Layout layout);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

void table_add_columns(Table *table, const Column *columns, size_t column_count);
void table_add_cells(Table *table, const Cell *cells, size_t new_cell_count);

#define TABLE_ADD_COLUMNS(table, ...)                       \
    table_add_columns(table, (const Column[]){__VA_ARGS__}, \
                      sizeof((const Column[]){__VA_ARGS__}) / sizeof(Column))

/* Appends cells in row-major order. A row may span several calls. */
#define TABLE_ADD_CELLS(table, ...)                     \
    table_add_cells(table, (const Cell[]){__VA_ARGS__}, \
                    sizeof((const Cell[]){__VA_ARGS__}) / sizeof(Cell))

/* Marks the last row as a gauge: its numbers merge to their maximum, not their sum. Precondition:
 * its COLUMN_KEY cells are text. */
void table_mark_gauge_row(Table *table);

void table_set_title(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds the top-level JSON member `key`, with the value `cell`. Text and CSV omit it. */
void table_add_property(Table *table, const char *key, Cell cell);

/* The next three functions ignore a message that `table` already has. table_add_note() uses
 * TABLE_NOTE_GENERAL. */
void table_add_note(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void table_add_note_with_kind(Table *table, TableNoteKind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void table_add_warning(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends an empty section, with the JSON key `name` and the text heading `title`, and returns it.
 * `table` owns the result. */
Table *table_add_section(Table *table, const char *name, Layout layout, const char *title);

/* Returns a formatted string that is valid until `table` is freed. */
const char *table_printf(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns a copy of `text` that is valid until `table` is freed, and frees `text` with g_free().
 * Returns null if `text` is null. */
const char *table_intern_owned_string(Table *table, char *text);

static inline size_t table_get_row_count(const Table *table) {
    return table->columns->len ? table->cells->len / table->columns->len : 0;
}

static inline const Column *table_get_column(const Table *table, size_t column_index) {
    return &g_array_index(table->columns, Column, column_index);
}

static inline const Cell *table_get_row(const Table *table, size_t row_index) {
    return &g_array_index(table->cells, Cell, row_index * table->columns->len);
}

/* ---- Cells ---- */

static inline Cell cell_new_missing(void) {
    return (Cell){CELL_MISSING};
}

static inline Cell cell_new_empty(void) {
    return (Cell){CELL_EMPTY};
}

/* Returns an empty cell if `text` is null. */
static inline Cell cell_new_text(const char *text) {
    return (Cell){text ? CELL_TEXT : CELL_EMPTY, .text = text};
}

static inline Cell cell_new_flag(bool flag) {
    return (Cell){CELL_FLAG, .integer = flag};
}

static inline Cell cell_new_count(Amount count) {
    return (Cell){CELL_INTEGER, .integer = (int64_t)count};
}

/* Returns an empty cell if `number` is 0, for values that start at 1. */
static inline Cell cell_new_ordinal(uint64_t number) {
    return number ? cell_new_count(number) : cell_new_empty();
}

static inline Cell cell_new_time(Amount nanoseconds) {
    return (Cell){CELL_NANOSECONDS, .integer = (int64_t)nanoseconds};
}

static inline Cell cell_new_amount(Amount amount, Unit unit) {
    return unit == UNIT_NANOSECONDS ? cell_new_time(amount) : cell_new_count(amount);
}

static inline Cell cell_new_percent(Amount amount, Amount total) {
    return (Cell){CELL_PERCENT, .real = total ? 100.0 * (double)amount / (double)total : 0};
}

static inline Cell cell_new_stack(uint32_t trace_id) {
    return (Cell){CELL_STACK, .trace_id = trace_id};
}

static inline Cell cell_new_table(Table *table) {
    return (Cell){CELL_TABLE, .table = table};
}

static inline Cell cell_new_if_measured(bool is_measured, Cell cell) {
    return is_measured ? cell : cell_new_missing();
}

static inline Cell cell_add_style(Cell cell, CellStyle style) {
    cell.style |= style;
    return cell;
}
