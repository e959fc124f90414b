#include "analysis/code/function_name.h"

#include <glib.h>
#include <string.h>

static const char ANONYMOUS_NAMESPACE[] = "(anonymous namespace)";

static bool is_word_character(char character) {
    return g_ascii_isalnum(character) || character == '_';
}

/* Returns the end of the operator name at `cursor`, or null if there is none. Brackets in an
 * operator name are not balanced. */
static const char *skip_operator(const char *name, const char *cursor) {
    if (!g_str_has_prefix(cursor, "operator") || (cursor > name && is_word_character(cursor[-1])))
        return nullptr;
    cursor += strlen("operator");
    if (is_word_character(*cursor))
        return nullptr;
    if (g_str_has_prefix(cursor, "()"))
        return cursor + 2;
    return cursor + (*cursor == ' ' ? strcspn(cursor, "<(") : strspn(cursor, "+-*/%^&|~!=<>,[]"));
}

/* Returns the position after the bracket that closes the one at `cursor`. */
static const char *skip_brackets(const char *name, const char *cursor) {
    int depth = 0;
    do {
        const char *operator_end = skip_operator(name, cursor);
        if (operator_end) {
            cursor = operator_end;
            continue;
        }
        if (strchr("<([{", *cursor))
            depth++;
        else if (strchr(")]}", *cursor) || (*cursor == '>' && cursor[-1] != '-'))
            depth--;
        cursor++;
    } while (*cursor && depth > 0);
    return cursor;
}

/* Brackets after a name enclose template arguments or parameters; other brackets are part of a
 * name. */
static bool starts_removable_suffix(const char *name, const char *cursor, bool follows_operator) {
    if (cursor == name)
        return false;
    if (g_str_has_prefix(cursor, "[abi:") || g_str_has_prefix(cursor, " [clone "))
        return true;
    if (g_str_has_prefix(cursor, "::<"))
        return !g_str_has_prefix(cursor, "::<impl ") && !g_str_has_prefix(cursor, "::<lambda");
    if (follows_operator && g_str_has_prefix(cursor, " <"))
        return true;
    return (*cursor == '<' || *cursor == '(') && !g_str_has_prefix(cursor, ANONYMOUS_NAMESPACE) &&
           (follows_operator || is_word_character(cursor[-1]) || strchr("]>}", cursor[-1]));
}

static const char *skip_qualifiers(const char *cursor) {
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
        if (g_str_has_prefix(cursor, qualifiers[i]))
            cursor += strlen(qualifiers[i]);
    return cursor;
}

char *function_name_shorten(const char *name) {
    GString *short_name = g_string_new(nullptr);
    size_t last_word_offset = 0; /* the return type precedes the last space outside brackets */
    size_t name_offset = 0;
    int depth = 0;
    const char *operator_end = nullptr;
    for (const char *cursor = name; *cursor;) {
        const char *next_operator_end = skip_operator(name, cursor);
        if (next_operator_end) {
            g_string_append_len(short_name, cursor, next_operator_end - cursor);
            cursor = operator_end = next_operator_end;
        } else if (starts_removable_suffix(name, cursor, cursor == operator_end)) {
            bool is_parameter_list = *cursor == '(';
            cursor = skip_brackets(name, cursor + strspn(cursor, ": "));
            if (is_parameter_list && depth == 0 && name_offset == 0)
                name_offset = last_word_offset;
            if (is_parameter_list)
                cursor = skip_qualifiers(cursor);
        } else {
            depth += (strchr("<([{", *cursor) != nullptr) - (strchr(">)]}", *cursor) != nullptr);
            g_string_append_c(short_name, *cursor);
            if (*cursor++ == ' ' && depth == 0)
                last_word_offset = short_name->len;
        }
    }
    return g_string_free(g_string_erase(short_name, 0, (gssize)name_offset), false);
}

static size_t find_closure_offset(const char *name) {
    static const char *const closure_markers[] = {
        "::{lambda", "::<lambda", "::{closure", "::{{closure", "::$_", "::{async", " -- "};
    size_t length = strlen(name);
    for (size_t i = 0; i < G_N_ELEMENTS(closure_markers); i++) {
        const char *marker = strstr(name, closure_markers[i]);
        if (marker)
            length = MIN(length, (size_t)(marker - name));
    }
    return length;
}

char *function_name_get_scope(const char *short_name) {
    g_autofree char *name = g_strndup(short_name, find_closure_offset(short_name));
    const char *last_separator = nullptr;
    for (const char *cursor = name; *cursor && !skip_operator(name, cursor);) {
        if (g_str_has_prefix(cursor, "::"))
            last_separator = cursor;
        cursor = strchr("<([{", *cursor) ? skip_brackets(name, cursor) : cursor + 1;
    }
    if (!last_separator || (g_str_has_prefix(name, ANONYMOUS_NAMESPACE) &&
                            last_separator == name + strlen(ANONYMOUS_NAMESPACE)))
        return g_steal_pointer(&name);
    /* Rust names a trait method <Type as Trait>::method. */
    if (*name == '<' && last_separator[-1] == '>') {
        const char *as_keyword = strstr(name, " as ");
        return g_strndup(
            name + 1,
            (size_t)((as_keyword && as_keyword < last_separator ? as_keyword : last_separator - 1) -
                     name - 1));
    }
    return g_strndup(name, (size_t)(last_separator - name));
}
