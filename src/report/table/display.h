/* Prints tables, and formats function names and source locations. */
#pragma once

#include <stdio.h>

#include "analysis/model/catalog.h"
#include "report/table/table.h"

#define PRINT_MODES "text|csv|json"
typedef enum { PRINT_TEXT, PRINT_CSV, PRINT_JSON } PrintMode;

#define NAME_STYLES "default|short|long|mangled"
typedef enum {
    NAMES_DEFAULT, /* short in text; with template arguments in CSV and JSON */
    NAMES_SHORT,
    NAMES_LONG,
    NAMES_MANGLED
} NameStyle;

typedef struct {
    Profile *profile;
    PrintMode mode;
    NameStyle name_style;
    unsigned terminal_width; /* in columns; 0 if the output is not a terminal */
    bool uses_color;
    bool is_for_web_ui; /* JSON has the aggregation rules, and omits redundant notes */
} Display;

/* Returns the name of `function_id` in the current name style. It is valid until the profile is
 * freed. */
const char *display_get_function_name(const Display *display, uint32_t function_id);

/* Returns "file.c:12" for `line_id`, or else the name of its load object; null if neither is known.
 * Free the result with g_free(). */
char *display_format_location(const Display *display, uint32_t line_id);

/* Returns "function at file.c:12" or "function in libx.so". Free the result with g_free(). */
char *display_format_line(const Display *display, uint32_t line_id);

/* Each writes `table`, with its sections, to `stream`. CSV omits the notes, and only JSON includes
 * the warnings. */
void display_print_text(const Display *display, const Table *table, FILE *stream);
void display_print_csv(const Display *display, const Table *table, FILE *stream);
void display_print_json(const Display *display, const Table *table, FILE *stream);
