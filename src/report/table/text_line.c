#include "report/table/text_line.h"

#include <inttypes.h>
#include <string.h>

#include "base/safe_text.h"

static const char ELLIPSIS[] = "...";

static size_t get_character_width(const char *text) {
    if (!(*text & 0x80))
        return 1;
    gunichar character = g_utf8_get_char(text);
    return g_unichar_iszerowidth(character) ? 0 : 1 + (size_t)g_unichar_iswide(character);
}

size_t text_get_width(const char *text) {
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += get_character_width(text);
    return width;
}

/* Returns the end of the longest prefix of `text` that fits in `width` columns. */
static const char *find_prefix_end(const char *text, size_t width) {
    for (size_t used_width = 0; *text && (used_width += get_character_width(text)) <= width;)
        text = g_utf8_next_char(text);
    return text;
}

void text_append_truncated(GString *line, const char *text, size_t width, bool preserves_end) {
    size_t full_width = text_get_width(text);
    if (full_width <= width || width <= strlen(ELLIPSIS)) {
        g_string_append(line, text);
        return;
    }
    size_t available_width = width - strlen(ELLIPSIS);
    size_t suffix_width = preserves_end ? available_width * 3 / 5 : 0;
    g_string_append_len(line, text, find_prefix_end(text, available_width - suffix_width) - text);
    g_string_append(line, ELLIPSIS);
    const char *suffix_start = find_prefix_end(text, full_width - suffix_width);
    g_string_append(line, text_get_width(suffix_start) > suffix_width
                              ? g_utf8_next_char(suffix_start)
                              : suffix_start);
}

char *text_format_cell(const Cell *cell, int time_decimals) {
    if (cell->style & STYLE_BLANK)
        return g_strdup("");
    const char *sign = cell->style & STYLE_SIGNED && cell->integer > 0 ? "+" : "";
    switch (cell->type) {
    case CELL_MISSING:
        return g_strdup("n/a");
    case CELL_TEXT:
        return safe_text_escape(cell->text);
    case CELL_FLAG:
        return g_strdup(cell->integer ? "yes" : "no");
    case CELL_INTEGER:
        return g_strdup_printf("%s%" PRId64, sign, cell->integer);
    case CELL_NANOSECONDS:
        if (cell->integer == 0)
            return g_strdup("0");
        return g_strdup_printf("%s%.*f", sign, time_decimals, (double)cell->integer / 1e9);
    case CELL_PERCENT:
        return cell->real > 0 ? g_strdup_printf("%.1f", cell->real) : g_strdup("0");
    case CELL_RATIO:
        return g_strdup_printf("x%.2f", cell->real);
    case CELL_EMPTY:
    case CELL_STACK:
    case CELL_TABLE:
        break;
    }
    return g_strdup("");
}

static const char *get_color_sequence(CellStyle style) {
    if (style & STYLE_HIGHLIGHT)
        return "\033[1;31m";
    if (style & STYLE_HEADING)
        return "\033[1m";
    return style & STYLE_DIM ? "\033[2m" : nullptr;
}

void text_write_line(const Display *display, const char *line, CellStyle style, FILE *stream) {
    int length = (int)strlen(line);
    while (length && line[length - 1] == ' ')
        length--;
    const char *color = display->uses_color ? get_color_sequence(style) : nullptr;
    fprintf(stream, "%s%.*s%s\n", color ? color : "", length, line, color ? "\033[0m" : "");
}

void text_write_wrapped(const Display *display, const char *prefix, const char *text,
                        CellStyle style, FILE *stream) {
    constexpr int MIN_WRAP_WIDTH = 20;
    g_autofree char *escaped_text = safe_text_escape(text);
    size_t indent = strlen(prefix);
    size_t available_width = display->terminal_width
                                 ? MAX(display->terminal_width, indent + MIN_WRAP_WIDTH) - indent
                                 : SIZE_MAX;
    const char *remainder = escaped_text;
    do {
        const char *line_end = find_prefix_end(remainder, available_width);
        const char *last_space =
            *line_end ? memrchr(remainder, ' ', (size_t)(line_end - remainder) + 1) : nullptr;
        if (last_space && last_space > remainder)
            line_end = last_space;
        g_autofree char *line =
            g_strdup_printf("%*s%.*s", (int)indent, remainder == escaped_text ? prefix : "",
                            (int)(line_end - remainder), remainder);
        text_write_line(display, line, style, stream);
        remainder = line_end + strspn(line_end, " ");
    } while (*remainder);
}
