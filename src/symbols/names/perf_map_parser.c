#include "symbols/names/perf_map_parser.h"

#include <string.h>

/* A line longer than MAX_LINE_LENGTH is truncated. */
constexpr int MAX_LINE_LENGTH = 4096;

struct CodeMap {
    GTree *ranges;
    GString *line; /* the incomplete last line */
};

/* Overlapping ranges compare equal, so a lookup finds any range that overlaps the key. */
static int compare_ranges(const void *left, const void *right, void *) {
    const CodeRange *a = left, *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

CodeMap *code_map_new(void) {
    CodeMap *map = g_new(CodeMap, 1);
    *map =
        (CodeMap){g_tree_new_full(compare_ranges, nullptr, g_free, nullptr), g_string_new(nullptr)};
    return map;
}

void code_map_free(CodeMap *map) {
    g_tree_unref(map->ranges);
    g_string_free(map->line, true);
    g_free(map);
}

static bool parse_hex_field(char **text, uint64_t *number) {
    if (!g_ascii_isxdigit(**text))
        return false;
    *number = g_ascii_strtoull(*text, text, 16);
    size_t separator_length = strspn(*text, " \t");
    *text += separator_length;
    return separator_length > 0;
}

static void add_line(CodeMap *map, char *line) {
    uint64_t start, size;
    g_strstrip(line);
    if (!parse_hex_field(&line, &start) || !parse_hex_field(&line, &size) || start + size <= start)
        return;
    size_t name_size = strlen(line) + 1;
    CodeRange *range = g_malloc(sizeof *range + name_size);
    *range = (CodeRange){start, start + size};
    memcpy(range->name, line, name_size);
    while (g_tree_remove(map->ranges, range))
        continue;
    g_tree_insert(map->ranges, range, range);
}

void code_map_append_text(CodeMap *map, const char *text, size_t size) {
    for (const char *end = text + size; text < end;) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t length = (size_t)((newline ? newline : end) - text);
        g_string_append_len(map->line, text, (gssize)MIN(length, MAX_LINE_LENGTH - map->line->len));
        if (!newline)
            return;
        add_line(map, map->line->str);
        g_string_truncate(map->line, 0);
        text = newline + 1;
    }
}

CodeRange *code_map_find_range(const CodeMap *map, uint64_t start, uint64_t end) {
    return start < end ? g_tree_lookup(map->ranges, &(CodeRange){start, end}) : nullptr;
}

/* The name format of each runtime. The capture groups of a pattern are the function, the file and
 * the line. */
static const struct {
    const char *pattern;
    bool is_java;
} name_formats[] = {
    /* V8: "JS:*render /app/view.js:12:3", with the compiler's tier. An "o" before the tier marks
     * on-stack replacement, and a "'" after it context specialization. Node 18 gives no column. */
    {"^(?:JS|LazyCompile|Function|InterpretedFunction|Eval|Script):(?:[~^]|o?[+*]'?)?(.*?) "
     "(?:file://)?((?:/|\\w+:).*?|\\S*?):(\\d+)(?::\\d+)?$"},
    /* CPython: "py::View.render:/app/view.py" */
    {"^py::([^:]*):(.*)$"},
    /* HotSpot: "void shop.View.render(int)" */
    {"^[^ (]+ ([^ (]+\\.[^ (.]+)\\([^()]*\\)$", true},
};

static char *copy_match_group(const GMatchInfo *match, int group_index) {
    g_autofree char *text = g_match_info_fetch(match, group_index);
    return text && *text ? g_steal_pointer(&text) : nullptr;
}

CodeName code_name_parse(const char *name) {
    static GRegex *patterns[G_N_ELEMENTS(name_formats)];
    for (size_t i = 0; i < G_N_ELEMENTS(name_formats); i++) {
        if (!patterns[i])
            patterns[i] = g_regex_new(name_formats[i].pattern, G_REGEX_RAW, 0, nullptr);
        g_autoptr(GMatchInfo) match = nullptr;
        if (!g_regex_match(patterns[i], name, 0, &match))
            continue;
        g_autofree char *line = copy_match_group(match, 3);
        CodeName parsed_name = {copy_match_group(match, 1), copy_match_group(match, 2),
                                line ? (unsigned)g_ascii_strtoull(line, nullptr, 10) : 0,
                                name_formats[i].is_java};
        if (!parsed_name.function_name) {
            g_autofree char *file_name =
                g_path_get_basename(parsed_name.file_path ? parsed_name.file_path : "?");
            parsed_name.function_name =
                g_strdup_printf("<anonymous@%s:%u>", file_name, parsed_name.line);
        }
        return parsed_name;
    }
    return (CodeName){g_strdup(name)};
}

void code_name_clear(CodeName *name) {
    g_free(name->function_name);
    g_free(name->file_path);
}
