#include "report/table/table.h"

Table *table_new(const char *name, Layout layout) {
    Table *table = g_new(Table, 1);
    *table = (Table){
        .layout = layout,
        .columns = g_array_new(false, false, sizeof(Column)),
        .cells = g_array_new(false, false, sizeof(Cell)),
        .sections = g_ptr_array_new_with_free_func((GDestroyNotify)table_free),
        .notes = g_array_new(false, false, sizeof(TableNote)),
        .warnings = g_ptr_array_new(),
        .strings = g_string_chunk_new(256),
    };
    table->name = g_string_chunk_insert(table->strings, name);
    return table;
}

void table_free(Table *table) {
    if (!table)
        return;
    FOR_EACH (Cell, cell, table->cells)
        if (cell->type == CELL_TABLE)
            table_free(cell->table);
    table_free(table->properties);
    g_array_unref(table->columns);
    g_array_unref(table->cells);
    g_ptr_array_unref(table->sections);
    g_array_unref(table->notes);
    g_ptr_array_unref(table->warnings);
    g_clear_pointer(&table->gauge_rows, g_array_unref);
    g_string_chunk_free(table->strings);
    g_free(table);
}

static const char *intern_string(Table *table, const char *text) {
    return text ? g_string_chunk_insert_const(table->strings, text) : nullptr;
}

const char *table_intern_owned_string(Table *table, char *text) {
    const char *interned_text = intern_string(table, text);
    g_free(text);
    return interned_text;
}

void table_add_columns(Table *table, const Column *columns, size_t column_count) {
    for (size_t i = 0; i < column_count; i++) {
        Column column = {intern_string(table, columns[i].key),
                         intern_string(table, columns[i].title), columns[i].aggregation,
                         intern_string(table, columns[i].nested_key)};
        g_array_append_val(table->columns, column);
    }
}

void table_add_cells(Table *table, const Cell *cells, size_t new_cell_count) {
    for (size_t i = 0; i < new_cell_count; i++) {
        Cell cell = cells[i];
        if (cell.type == CELL_TEXT)
            cell.text = intern_string(table, cell.text);
        g_array_append_val(table->cells, cell);
    }
}

void table_mark_gauge_row(Table *table) {
    if (!table->gauge_rows)
        table->gauge_rows = g_array_new(false, false, sizeof(size_t));
    size_t row_index = table_get_row_count(table) - 1;
    g_array_append_val(table->gauge_rows, row_index);
}

void table_add_property(Table *table, const char *key, Cell cell) {
    if (!table->properties)
        table->properties = table_new("properties", LAYOUT_PROPERTIES);
    TABLE_ADD_COLUMNS(table->properties, {key, nullptr});
    TABLE_ADD_CELLS(table->properties, cell);
}

Table *table_add_section(Table *table, const char *name, Layout layout, const char *title) {
    Table *section = table_new(name, layout);
    section->title = intern_string(section, title);
    g_ptr_array_add(table->sections, section);
    return section;
}

/* Declares `text` as the enclosing function's `format` with its variadic arguments substituted. The
 * string is interned in `table`. */
#define FORMAT_ARGUMENTS(text)                                                                \
    va_list arguments;                                                                        \
    va_start(arguments, format);                                                              \
    const char *text = table_intern_owned_string(table, g_strdup_vprintf(format, arguments)); \
    va_end(arguments)

const char *table_printf(Table *table, const char *format, ...) {
    FORMAT_ARGUMENTS(text);
    return text;
}

void table_set_title(Table *table, const char *format, ...) {
    FORMAT_ARGUMENTS(text);
    table->title = text;
}

static void add_unique_note(Table *table, TableNoteKind kind, const char *interned_text) {
    FOR_EACH (const TableNote, note, table->notes)
        if (note->text == interned_text)
            return;
    g_array_append_vals(table->notes, &(TableNote){kind, interned_text}, 1);
}

void table_add_note(Table *table, const char *format, ...) {
    FORMAT_ARGUMENTS(text);
    add_unique_note(table, TABLE_NOTE_GENERAL, text);
}

void table_add_note_with_kind(Table *table, TableNoteKind kind, const char *format, ...) {
    FORMAT_ARGUMENTS(text);
    add_unique_note(table, kind, text);
}

void table_add_warning(Table *table, const char *format, ...) {
    FORMAT_ARGUMENTS(text);
    if (!g_ptr_array_find(table->warnings, text, nullptr))
        g_ptr_array_add(table->warnings, (void *)text);
}
