#include "symbols/names/cxx_name.h"

#include <glib.h>
#include <string.h>

/* Returns the offset of the bracket that matches the one at `offset`, or -1. `direction` is 1 to
 * search forward and -1 to search backward. */
static gssize find_matching_bracket(const GString *name, gssize offset, char matching_bracket,
                                    int direction) {
    char bracket = name->str[offset];
    for (int depth = 0; offset >= 0 && (gsize)offset < name->len; offset += direction) {
        depth += (name->str[offset] == bracket) - (name->str[offset] == matching_bracket);
        if (depth == 0)
            return offset;
    }
    return -1;
}

static void remove_abi_tags(GString *name) {
    for (const char *tag, *end; (tag = strstr(name->str, "[abi:")) && (end = strchr(tag, ']'));)
        g_string_erase(name, tag - name->str, end - tag + 1);
}

static bool is_preceded_by(const GString *name, gssize offset, const char *text) {
    gssize length = (gssize)strlen(text);
    return offset >= length && memcmp(name->str + offset - length, text, length) == 0;
}

/* "f(int) const::{lambda(char)#1}" becomes "f::{lambda#1}". */
static void remove_parameters(GString *name) {
    for (const char *cursor = name->str; (cursor = strchr(cursor, '('));) {
        gssize open_offset = cursor++ - name->str;
        gssize close_offset = find_matching_bracket(name, open_offset, ')', 1);
        if (close_offset < 0)
            return;
        if (g_str_has_prefix(cursor, "anonymous namespace)") ||
            is_preceded_by(name, open_offset, "operator"))
            continue;
        const char *remaining_text = name->str + close_offset + 1;
        if (g_str_has_prefix(remaining_text, " const::"))
            remaining_text += strlen(" const");
        if (g_str_has_prefix(remaining_text, "::") ||
            is_preceded_by(name, open_offset, "{lambda")) {
            g_string_erase(name, open_offset, remaining_text - name->str - open_offset);
            cursor--;
        }
    }
}

static bool is_standard_template_end(const GString *name, gssize close_offset) {
    gssize start_offset = find_matching_bracket(name, close_offset, '<', -1);
    while (start_offset > 0 && (g_ascii_isalnum(name->str[start_offset - 1]) ||
                                strchr("_:", name->str[start_offset - 1])))
        start_offset--;
    return start_offset >= 0 && g_str_has_prefix(name->str + start_offset, "std::");
}

static bool is_default_argument(const char *argument) {
    static const char *const default_prefixes[] = {"allocator<", "char_traits<", "default_delete<",
                                                   "equal_to<",  "hash<",        "less<"};
    for (size_t i = 0; i < G_N_ELEMENTS(default_prefixes); i++)
        if (strncmp(argument, default_prefixes[i], strlen(default_prefixes[i])) == 0)
            return true;
    return false;
}

/* Scans from right to left, because only a trailing argument can be omitted. */
static void remove_default_arguments(GString *name) {
    static const char prefix[] = ", std::";
    for (const char *comma = name->str + name->len;
         (comma = memrchr(name->str, ',', comma - name->str));) {
        if (!g_str_has_prefix(comma, prefix) || !is_default_argument(comma + strlen(prefix)))
            continue;
        gssize close_offset = find_matching_bracket(name, strchr(comma, '<') - name->str, '>', 1);
        if (close_offset >= 0 && name->str[close_offset + 1] == '>' &&
            is_standard_template_end(name, close_offset + 1))
            g_string_erase(name, comma - name->str, name->str + close_offset + 1 - comma);
    }
}

char *cxx_name_normalize(const char *name) {
    static const char *const replacements[][2] = {
        {"::__cxx11::", "::"},
        {"std::__1::", "std::"},
        {"long long unsigned int", "unsigned long long"},
        {"long unsigned int", "unsigned long"},
        {"short unsigned int", "unsigned short"},
        {"long int", "long"},
        {"short int", "short"},
        {" *", "*"},
        {" &", "&"},
        {" >", ">"},
    };
    GString *normalized_name = g_string_new(name);
    remove_abi_tags(normalized_name);
    remove_parameters(normalized_name);
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++)
        g_string_replace(normalized_name, replacements[i][0], replacements[i][1], 0);
    remove_default_arguments(normalized_name);
    g_string_replace(normalized_name, "std::basic_string<char>", "std::string", 0);
    return g_string_free(normalized_name, false);
}
