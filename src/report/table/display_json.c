/* Prints a table as one line of JSON. */
#include <math.h>

#include "analysis/model/frames.h"
#include "report/table/aggregation.h"
#include "report/table/display.h"

typedef struct {
    const Display *display;
    JsonWriter *writer;
    GHashTable *encoded_frames; /* a cache, keyed by line id and inlining */
} JsonPrinter;

static char *encode_frame(const Display *display, const Frame *frame) {
    const Profile *profile = display->profile;
    Line line = catalog_get_line(profile, frame->line_id);
    uint32_t object_id = catalog_get_function(profile, frame->function_id)->object_id;
    JsonWriter *writer = json_writer_new(nullptr, JSON_ESCAPE_NON_ASCII);
    json_writer_begin_object(writer);
    json_writer_add_string(json_writer_add_key(writer, "function"),
                           display_get_function_name(display, frame->function_id));
    json_writer_add_string(json_writer_add_key(writer, "file"),
                           catalog_get_file_path(profile, line.file_id));
    json_writer_add_key(writer, "line");
    if (line.number)
        json_writer_add_unsigned(writer, line.number);
    else
        json_writer_add_null(writer);
    json_writer_add_boolean(json_writer_add_key(writer, "inlined"), frame->is_inlined);
    json_writer_add_string(json_writer_add_key(writer, "object"),
                           profile_get_object(profile, object_id)->name);
    json_writer_end_object(writer);
    return json_writer_free_to_string(writer);
}

static void write_stack(const JsonPrinter *printer, uint32_t trace_id) {
    g_autoptr(GArray) frames = frames_resolve_trace(printer->display->profile, trace_id);
    json_writer_begin_array(printer->writer);
    FOR_EACH (const Frame, frame, frames) {
        void *key = GSIZE_TO_POINTER((size_t)frame->line_id * 2 + frame->is_inlined);
        char *json = g_hash_table_lookup(printer->encoded_frames, key);
        if (!json) {
            json = encode_frame(printer->display, frame);
            g_hash_table_insert(printer->encoded_frames, key, json);
        }
        json_writer_add_encoded(printer->writer, json);
    }
    json_writer_end_array(printer->writer);
}

static void write_rows(const JsonPrinter *printer, const Table *table);

static void write_cell(const JsonPrinter *printer, const Cell *cell) {
    JsonWriter *writer = printer->writer;
    switch (cell->type) {
    case CELL_MISSING:
    case CELL_EMPTY:
        json_writer_add_null(writer);
        break;
    case CELL_TEXT:
        json_writer_add_string(writer, cell->text);
        break;
    case CELL_FLAG:
        json_writer_add_boolean(writer, cell->integer);
        break;
    case CELL_INTEGER:
        json_writer_add_integer(writer, cell->integer);
        break;
    case CELL_NANOSECONDS:
        json_writer_add_real(writer, (double)cell->integer / 1e9);
        break;
    case CELL_PERCENT:
    case CELL_RATIO:
        json_writer_add_real(writer, round(cell->real * 1e4) / 1e4);
        break;
    case CELL_STACK:
        write_stack(printer, cell->trace_id);
        break;
    case CELL_TABLE:
        write_rows(printer, cell->table);
        break;
    }
}

static void write_members(const JsonPrinter *printer, const Table *table, size_t row_index) {
    for (size_t column_index = 0; column_index < table->columns->len; column_index++) {
        const char *key = table_get_column(table, column_index)->key;
        if (!key)
            continue;
        json_writer_add_key(printer->writer, key);
        write_cell(printer, &table_get_row(table, row_index)[column_index]);
    }
}

static void write_rows(const JsonPrinter *printer, const Table *table) {
    json_writer_begin_array(printer->writer);
    for (size_t row_index = 0; row_index < table_get_row_count(table); row_index++) {
        json_writer_begin_object(printer->writer);
        write_members(printer, table, row_index);
        json_writer_end_object(printer->writer);
    }
    json_writer_end_array(printer->writer);
}

/* The web UI shows the selection in its toolbar and the totals in its views. It displays none of
 * the row lists that the row limit truncates. */
static bool is_redundant_in_web_ui(TableNoteKind kind) {
    switch (kind) {
    case TABLE_NOTE_SELECTION:
    case TABLE_NOTE_TOTALS:
    case TABLE_NOTE_OMITTED_ROWS:
        return true;
    case TABLE_NOTE_GENERAL:
        break;
    }
    return false;
}

static void write_notes(const JsonPrinter *printer, const Table *table) {
    json_writer_begin_array(json_writer_add_key(printer->writer, "notes"));
    FOR_EACH (const TableNote, note, table->notes)
        if (!printer->display->is_for_web_ui || !is_redundant_in_web_ui(note->kind))
            json_writer_add_string(printer->writer, note->text);
    json_writer_end_array(printer->writer);
}

static void write_warnings(JsonWriter *writer, const Table *table) {
    json_writer_begin_array(json_writer_add_key(writer, "warnings"));
    FOR_EACH_POINTER (const char, warning, table->warnings)
        json_writer_add_string(writer, warning);
    json_writer_end_array(writer);
}

void display_print_json(const Display *display, const Table *table, FILE *stream) {
    g_autoptr(GHashTable) encoded_frames = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    g_autoptr(JsonWriter) writer = json_writer_new(stream, JSON_ESCAPE_NON_ASCII);
    JsonPrinter printer = {display, writer, encoded_frames};
    json_writer_begin_object(writer);
    json_writer_add_string(json_writer_add_key(writer, "report"), table->name);
    json_writer_add_key(writer, "rows");
    write_rows(&printer, table);
    if (table->properties)
        write_members(&printer, table->properties, 0);
    FOR_EACH_POINTER (const Table, section, table->sections) {
        json_writer_add_key(writer, section->name);
        write_rows(&printer, section);
    }
    write_notes(&printer, table);
    write_warnings(writer, table);
    if (display->is_for_web_ui)
        aggregation_write_rules(writer, table);
    json_writer_end_object(writer);
    json_writer_end_line(writer);
}
