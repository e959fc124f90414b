#include "cli/syntax.h"

#include <string.h>

constexpr int BYTE_ORDER_MARK = 0xfeff;

static void free_statement(void *data) {
    Statement *statement = data;
    g_strfreev(statement->words);
    g_strfreev(statement->raw_words);
    g_free(statement);
}

static bool is_statement_terminator(char character) {
    return character == '\0' || character == ';' || character == '\n' || character == '\r';
}

/* Returns the length of the line continuation (backslash and line ending) at `cursor`, or 0. */
static size_t get_continuation_length(const char *cursor) {
    if (cursor[0] != '\\' || (cursor[1] != '\n' && cursor[1] != '\r'))
        return 0;
    return cursor[1] == '\r' && cursor[2] == '\n' ? 3 : 2;
}

/* Returns the length of the whitespace character or line continuation at `cursor`, or 0. Accepts
 * Unicode spaces, which occur in text pasted from a web page. */
static size_t get_whitespace_length(const char *cursor) {
    if (is_statement_terminator(*cursor))
        return 0;
    if (*cursor == '\\')
        return get_continuation_length(cursor);
    gunichar character = g_utf8_get_char_validated(cursor, -1);
    bool is_whitespace = g_unichar_validate(character) &&
                         (g_unichar_isspace(character) || character == BYTE_ORDER_MARK);
    return is_whitespace ? (size_t)g_unichar_to_utf8(character, nullptr) : 0;
}

static const char *skip_comment(const char *cursor) {
    return cursor + strcspn(cursor, "\r\n");
}

/* Skips one character, one escape sequence or one quoted string. Returns null on failure. */
static const char *skip_character_or_string(const char *cursor, GError **error) {
    char quote = *cursor;
    if (quote == '\\' && cursor[1])
        return cursor + 2;
    if (quote != '\'' && quote != '"')
        return cursor + 1;
    for (cursor++; *cursor && *cursor != '\n' && *cursor != quote; cursor++)
        if (quote == '"' && *cursor == '\\' && cursor[1])
            cursor++;
    if (*cursor == quote)
        return cursor + 1;
    (void)FAIL(error, "a %c is not closed; write \\%c for a literal quote", quote, quote);
    return nullptr;
}

static const char *skip_block(const char *cursor, GError **error) {
    for (size_t depth = 0; cursor && *cursor;) {
        if (*cursor == '{')
            depth++;
        if (*cursor == '}' && --depth == 0)
            return cursor + 1;
        bool is_comment = *cursor == '#' &&
                          (g_ascii_isspace(cursor[-1]) || cursor[-1] == ';' || cursor[-1] == '{');
        cursor = is_comment ? skip_comment(cursor) : skip_character_or_string(cursor, error);
    }
    if (cursor)
        g_set_error(error, CLI_ERROR, CLI_ERROR_INCOMPLETE, "a { is not closed by a }");
    return nullptr;
}

/* A command name also ends at '&', so that `cont&` is accepted. */
static const char *skip_word(const char *cursor, bool is_command_name, GError **error) {
    if (*cursor == '{')
        return skip_block(cursor, error);
    do
        cursor = skip_character_or_string(cursor, error);
    while (cursor && !is_statement_terminator(*cursor) && !get_whitespace_length(cursor) &&
           !(is_command_name && *cursor == '&'));
    return cursor;
}

static bool parse_statement(const char **text, GPtrArray *statements, GError **error) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autoptr(GStrvBuilder) raw_words = g_strv_builder_new();
    bool is_empty = true;
    const char *cursor = *text;
    while (!is_statement_terminator(*cursor)) {
        if (get_continuation_length(cursor) && !cursor[get_continuation_length(cursor)]) {
            g_set_error(error, CLI_ERROR, CLI_ERROR_INCOMPLETE, "the last line ends in a \\");
            return false;
        }
        if (*cursor == '#' || get_whitespace_length(cursor)) {
            cursor = *cursor == '#' ? skip_comment(cursor) : cursor + get_whitespace_length(cursor);
            continue;
        }
        const char *word_end = skip_word(cursor, is_empty, error);
        if (!word_end)
            return false;
        g_autofree char *raw_word = g_strndup(cursor, word_end - cursor);
        g_autofree char *unquoted_word =
            *cursor == '{' ? g_strdup(raw_word) : g_shell_unquote(raw_word, error);
        if (!unquoted_word)
            return false;
        g_strv_builder_add(words, unquoted_word);
        g_strv_builder_add(raw_words, raw_word);
        is_empty = false;
        cursor = word_end;
    }
    if (!is_empty) {
        Statement statement = {g_strv_builder_end(words), g_strv_builder_end(raw_words)};
        g_ptr_array_add(statements, g_memdup2(&statement, sizeof statement));
    }
    *text = *cursor ? cursor + 1 : cursor;
    return true;
}

GPtrArray *syntax_parse_statements(const char *text, GError **error) {
    if (strlen(text) > SYNTAX_MAX_BYTES) {
        (void)FAIL(error, "the input has %zu bytes; a command may be at most %d bytes long",
                   strlen(text), SYNTAX_MAX_BYTES);
        return nullptr;
    }
    g_autoptr(GPtrArray) statements = g_ptr_array_new_with_free_func(free_statement);
    while (*text)
        if (!parse_statement(&text, statements, error))
            return nullptr;
    return g_steal_pointer(&statements);
}

bool syntax_is_incomplete(const char *text) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(GPtrArray) statements = syntax_parse_statements(text, &error);
    return !statements && g_error_matches(error, CLI_ERROR, CLI_ERROR_INCOMPLETE);
}

char *syntax_extract_block_body(const char *raw_word) {
    return *raw_word == '{' ? g_strstrip(g_strndup(raw_word + 1, strlen(raw_word) - 2)) : nullptr;
}
