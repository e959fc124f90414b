#include "report/table/aggregation.h"

static bool has_key_column(const Table *table) {
    FOR_EACH (const Column, column, table->columns)
        if (column->aggregation == COLUMN_KEY)
            return true;
    return false;
}

static void write_column_keys(JsonWriter *writer, const char *name, const Table *table,
                              ColumnAggregation aggregation) {
    json_writer_begin_array(json_writer_add_key(writer, name));
    FOR_EACH (const Column, column, table->columns)
        if (column->aggregation == aggregation)
            json_writer_add_string(writer, column->key);
    json_writer_end_array(writer);
}

static void write_gauge_rows(JsonWriter *writer, const Table *table) {
    json_writer_begin_array(json_writer_add_key(writer, "max_rows"));
    for (unsigned i = 0; table->gauge_rows && i < table->gauge_rows->len; i++) {
        const Cell *cells = table_get_row(table, g_array_index(table->gauge_rows, size_t, i));
        json_writer_begin_object(writer);
        for (size_t column_index = 0; column_index < table->columns->len; column_index++) {
            const Column *column = table_get_column(table, column_index);
            if (column->aggregation == COLUMN_KEY)
                json_writer_add_string(json_writer_add_key(writer, column->key),
                                       cells[column_index].text);
        }
        json_writer_end_object(writer);
    }
    json_writer_end_array(writer);
}

static void write_rule(JsonWriter *writer, const char *name, const Table *table) {
    json_writer_begin_object(json_writer_add_key(writer, name));
    write_column_keys(writer, "keys", table, COLUMN_KEY);
    write_column_keys(writer, "max", table, COLUMN_MAX);
    write_gauge_rows(writer, table);
    write_column_keys(writer, "exact", table, COLUMN_SUM_IF_EXACT);
    json_writer_begin_object(json_writer_add_key(writer, "nested"));
    FOR_EACH (const Column, column, table->columns)
        if (column->nested_key)
            json_writer_add_string(json_writer_add_key(writer, column->key), column->nested_key);
    json_writer_end_object(writer);
    json_writer_end_object(writer);
}

void aggregation_write_rules(JsonWriter *writer, const Table *table) {
    if (!has_key_column(table))
        return;
    json_writer_begin_object(json_writer_add_key(writer, "aggregation"));
    write_rule(writer, "rows", table);
    FOR_EACH_POINTER (const Table, section, table->sections)
        if (has_key_column(section))
            write_rule(writer, section->name, section);
    json_writer_end_object(writer);
}
