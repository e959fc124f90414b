/* The shell's syntax. A semicolon or a newline ends a statement. Quotes and backslashes work as in
 * sh. A word that starts with '#' starts a comment. A word that starts with '{' is a block, which
 * extends to the matching '}' and may span lines. */
#pragma once

#include "cli/message.h"

/* The maximum length of a statement, and therefore of a line. */
constexpr int SYNTAX_MAX_BYTES = 1 << 20;

typedef struct {
    char **words;     /* at least one, unquoted; a block retains its braces and quotes */
    char **raw_words; /* the same words before unquoting */
} Statement;

/* Returns a new array of the Statements in `text`, or null on failure. An unclosed block or a
 * trailing line continuation fails with CLI_ERROR_INCOMPLETE. */
GPtrArray *syntax_parse_statements(const char *text, GError **error);

/* Returns whether parsing `text` fails with CLI_ERROR_INCOMPLETE. */
bool syntax_is_incomplete(const char *text);

/* Returns the stripped text between the braces of `raw_word`, or null if it is not a block. Free
 * the result with g_free(). */
char *syntax_extract_block_body(const char *raw_word);
