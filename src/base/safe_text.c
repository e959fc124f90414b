#include "base/safe_text.h"

#include <glib.h>

static bool is_control_character(gunichar character) {
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *safe_text_escape(const char *text) {
    GString *escaped_text = g_string_new(nullptr);
    while (*text) {
        if (g_ascii_isprint(*text)) {
            g_string_append_c(escaped_text, *text++);
            continue;
        }
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (character < 0x80 || !g_unichar_validate(character)) {
            g_string_append_printf(escaped_text, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        if (is_control_character(character))
            g_string_append_printf(escaped_text, "\\u%04x", character);
        else
            g_string_append_unichar(escaped_text, character);
        text = g_utf8_next_char(text);
    }
    return g_string_free(escaped_text, false);
}
