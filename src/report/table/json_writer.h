/* A streaming writer of compact JSON. It builds no document tree, which for a million stacks would
 * not fit in memory. It inserts the commas; the caller is responsible for correct nesting. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

typedef enum {
    JSON_ESCAPE_MINIMAL,   /* only what JSON requires */
    JSON_ESCAPE_NON_ASCII, /* also non-ASCII characters, so that a name cannot contain a terminal
                              control sequence */
    JSON_ESCAPE_HTML,      /* also non-ASCII characters and '<', for use in a <script> element */
} JsonEscapeMode;

typedef struct {
    GString *buffer; /* the text not yet written to `stream` */
    FILE *stream;    /* if null, all text stays in `buffer` */
    JsonEscapeMode escape_mode;
    bool needs_comma;
    bool needs_line_break;
} JsonWriter;

/* Returns a writer to `stream`, or to memory if `stream` is null. */
JsonWriter *json_writer_new(FILE *stream, JsonEscapeMode escape_mode);

/* Writes any buffered text to the stream, and frees `writer`. */
void json_writer_free(JsonWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonWriter, json_writer_free)

/* Frees a writer to memory, and returns its text. The caller frees the result with g_free(). */
char *json_writer_free_to_string(JsonWriter *writer);

void json_writer_begin_object(JsonWriter *writer);
void json_writer_end_object(JsonWriter *writer);
void json_writer_begin_array(JsonWriter *writer);
void json_writer_end_array(JsonWriter *writer);

/* Starts an object member, whose value must follow. Returns `writer`, so that calls can nest. */
JsonWriter *json_writer_add_key(JsonWriter *writer, const char *key);

/* Replaces invalid UTF-8 with U+FFFD. Writes `null` if `text` is null. */
void json_writer_add_string(JsonWriter *writer, const char *text);
void json_writer_add_integer(JsonWriter *writer, int64_t value);
void json_writer_add_unsigned(JsonWriter *writer, uint64_t value);

/* Writes 15 significant digits, which represent seconds exactly to the nanosecond. */
void json_writer_add_real(JsonWriter *writer, double value);
void json_writer_add_boolean(JsonWriter *writer, bool value);
void json_writer_add_null(JsonWriter *writer);

/* Adds a value that is already encoded as JSON. */
void json_writer_add_encoded(JsonWriter *writer, const char *json);

/* Starts the next key or array element on a new line. */
void json_writer_break_line(JsonWriter *writer);

/* Ends the top-level value with a newline. */
void json_writer_end_line(JsonWriter *writer);
