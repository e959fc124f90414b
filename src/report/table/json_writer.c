#include "report/table/json_writer.h"

#include <jansson.h>

constexpr size_t FLUSH_THRESHOLD_BYTES = 1 << 16;

JsonWriter *json_writer_new(FILE *stream, JsonEscapeMode escape_mode) {
    JsonWriter *writer = g_new(JsonWriter, 1);
    *writer = (JsonWriter){g_string_new(nullptr), stream, escape_mode};
    return writer;
}

static void flush_buffer(JsonWriter *writer) {
    fwrite(writer->buffer->str, 1, writer->buffer->len, writer->stream);
    g_string_truncate(writer->buffer, 0);
}

char *json_writer_free_to_string(JsonWriter *writer) {
    char *text = g_string_free(writer->buffer, false);
    g_free(writer);
    return text;
}

void json_writer_free(JsonWriter *writer) {
    if (writer->stream)
        flush_buffer(writer);
    g_free(json_writer_free_to_string(writer));
}

/* Writes the separator that precedes a key or a value. */
static void begin_item(JsonWriter *writer) {
    if (writer->stream && writer->buffer->len >= FLUSH_THRESHOLD_BYTES)
        flush_buffer(writer);
    if (writer->needs_comma)
        g_string_append_c(writer->buffer, ',');
    if (writer->needs_line_break)
        g_string_append_c(writer->buffer, '\n');
    writer->needs_comma = true;
    writer->needs_line_break = false;
}

static void begin_container(JsonWriter *writer, char bracket) {
    begin_item(writer);
    g_string_append_c(writer->buffer, bracket);
    writer->needs_comma = false;
}

static void end_container(JsonWriter *writer, char bracket) {
    g_string_append_c(writer->buffer, bracket);
    writer->needs_comma = true;
}

void json_writer_begin_object(JsonWriter *writer) {
    begin_container(writer, '{');
}

void json_writer_end_object(JsonWriter *writer) {
    end_container(writer, '}');
}

void json_writer_begin_array(JsonWriter *writer) {
    begin_container(writer, '[');
}

void json_writer_end_array(JsonWriter *writer) {
    end_container(writer, ']');
}

/* The json_dump_callback() callback. */
static int append_chunk(const char *chunk, size_t size, void *data) {
    JsonWriter *writer = data;
    for (size_t i = 0; i < size; i++)
        if (chunk[i] == '<' && writer->escape_mode == JSON_ESCAPE_HTML)
            g_string_append(writer->buffer, "\\u003c");
        else
            g_string_append_c(writer->buffer, chunk[i]);
    return 0;
}

/* Takes ownership of `value`. */
static void append_jansson_value(JsonWriter *writer, json_t *value) {
    size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
    if (writer->escape_mode != JSON_ESCAPE_MINIMAL)
        flags |= JSON_ENSURE_ASCII;
    json_dump_callback(value, append_chunk, writer, flags);
    json_decref(value);
}

void json_writer_add_string(JsonWriter *writer, const char *text) {
    if (!text) {
        json_writer_add_null(writer);
        return;
    }
    begin_item(writer);
    /* Most strings need no escapes, and Jansson would copy each one twice to determine that. */
    const char *prefix_end = text;
    while (*prefix_end >= ' ' && *prefix_end <= '~' && *prefix_end != '"' && *prefix_end != '\\' &&
           (*prefix_end != '<' || writer->escape_mode != JSON_ESCAPE_HTML))
        prefix_end++;
    if (*prefix_end) {
        g_autofree char *valid_text = g_utf8_make_valid(text, -1);
        append_jansson_value(writer, json_string(valid_text));
        return;
    }
    g_string_append_c(writer->buffer, '"');
    g_string_append_len(writer->buffer, text, prefix_end - text);
    g_string_append_c(writer->buffer, '"');
}

JsonWriter *json_writer_add_key(JsonWriter *writer, const char *key) {
    json_writer_add_string(writer, key);
    g_string_append_c(writer->buffer, ':');
    writer->needs_comma = false;
    return writer;
}

/* printf() takes five times as long, which is significant for arrays of millions of numbers. */
static void append_decimal(GString *buffer, uint64_t value) {
    char digits[20];
    size_t digit_count = 0;
    do
        digits[digit_count++] = (char)('0' + value % 10);
    while (value /= 10);
    while (digit_count > 0)
        g_string_append_c(buffer, digits[--digit_count]);
}

void json_writer_add_unsigned(JsonWriter *writer, uint64_t value) {
    begin_item(writer);
    append_decimal(writer->buffer, value);
}

void json_writer_add_integer(JsonWriter *writer, int64_t value) {
    begin_item(writer);
    if (value < 0)
        g_string_append_c(writer->buffer, '-');
    append_decimal(writer->buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void json_writer_add_real(JsonWriter *writer, double value) {
    begin_item(writer);
    append_jansson_value(writer, json_real(value));
}

void json_writer_add_boolean(JsonWriter *writer, bool value) {
    json_writer_add_encoded(writer, value ? "true" : "false");
}

void json_writer_add_null(JsonWriter *writer) {
    json_writer_add_encoded(writer, "null");
}

void json_writer_add_encoded(JsonWriter *writer, const char *json) {
    begin_item(writer);
    g_string_append(writer->buffer, json);
}

void json_writer_break_line(JsonWriter *writer) {
    writer->needs_line_break = true;
}

void json_writer_end_line(JsonWriter *writer) {
    g_string_append_c(writer->buffer, '\n');
    writer->needs_comma = false;
}
