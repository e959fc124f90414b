#include "analysis/heap/suppressions.h"

#include <string.h>

#include "base/error.h"
#include "experiment/files.h"

struct Suppressions {
    GPtrArray *patterns; /* GRegex */
};

static GRegex *compile_pattern(const char *pattern) {
    g_autoptr(GString) expression = g_string_new(nullptr);
    for (const char *cursor = pattern; *cursor; cursor++) {
        if (*cursor == '*')
            g_string_append(expression, ".*?");
        else if ((*cursor == '^' && cursor == pattern) || (*cursor == '$' && !cursor[1]))
            g_string_append_c(expression, *cursor);
        else
            g_string_append_printf(expression, "\\x%02x", (unsigned char)*cursor);
    }
    return g_regex_new(expression->str, G_REGEX_RAW | G_REGEX_DOTALL, 0, nullptr);
}

static bool parse_line(Suppressions *suppressions, char *line) {
    if (*line == '\0' || *line == '#')
        return true;
    char *colon = strchr(line, ':');
    if (!colon)
        return false;
    *colon = '\0';
    const char *pattern = g_strstrip(colon + 1);
    GRegex *regex =
        *pattern && strcmp(g_strchomp(line), "leak") == 0 ? compile_pattern(pattern) : nullptr;
    if (regex)
        g_ptr_array_add(suppressions->patterns, regex);
    return regex != nullptr;
}

Suppressions *suppressions_read(const char *path, GError **error) {
    g_autofree char *text = nullptr;
    size_t size;
    if (!g_file_get_contents(path, &text, &size, error))
        return nullptr;
    if (strlen(text) != size) {
        FAIL(error, "%s is not a text file of 'leak:pattern' lines", path);
        return nullptr;
    }
    g_autoptr(Suppressions) suppressions = g_new(Suppressions, 1);
    suppressions->patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    g_auto(GStrv) lines = files_split_lines(text);
    for (unsigned i = 0; lines[i]; i++)
        if (!parse_line(suppressions, lines[i])) {
            FAIL(error, "%s:%u: expected 'leak:pattern' or a '#' comment", path, i + 1);
            return nullptr;
        }
    return g_steal_pointer(&suppressions);
}

void suppressions_free(Suppressions *suppressions) {
    if (!suppressions)
        return;
    g_ptr_array_unref(suppressions->patterns);
    g_free(suppressions);
}

bool suppressions_match_name(const Suppressions *suppressions, const char *name) {
    for (unsigned i = 0; name && i < suppressions->patterns->len; i++)
        if (g_regex_match(g_ptr_array_index(suppressions->patterns, i), name, 0, nullptr))
            return true;
    return false;
}
