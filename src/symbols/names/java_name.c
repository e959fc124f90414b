#include "symbols/names/java_name.h"

#include <glib.h>
#include <string.h>

static const char *get_primitive_name(char type_code) {
    static const char type_codes[] = "BCDFIJSZ";
    static const char *const primitive_names[] = {"byte", "char", "double", "float",
                                                  "int",  "long", "short",  "boolean"};
    const char *match = type_code ? strchr(type_codes, type_code) : nullptr;
    return match ? primitive_names[match - type_codes] : nullptr;
}

char *java_name_format_type(const char *descriptor) {
    size_t dimension_count = strspn(descriptor, "[");
    const char *element_descriptor = descriptor + dimension_count;
    GString *name = g_string_new(element_descriptor);
    if (*element_descriptor == 'L' && g_str_has_suffix(element_descriptor, ";"))
        g_string_erase(g_string_truncate(name, name->len - 1), 0, 1);
    else if (dimension_count && name->len == 1 && get_primitive_name(*element_descriptor))
        g_string_assign(name, get_primitive_name(*element_descriptor));
    /* The name of a hidden class ends in an address, which differs between runs. */
    const char *address_suffix = strstr(name->str, ".0x");
    if (address_suffix)
        g_string_truncate(name, (size_t)(address_suffix - name->str));
    g_strdelimit(name->str, "/", '.');
    while (dimension_count-- > 0)
        g_string_append(name, "[]");
    return g_string_free(name, false);
}

/* Returns the ten payload bits of the surrogate at `text`, or -1 if there is none. `marker` is 0xa0
 * for a high surrogate and 0xb0 for a low one. */
static int decode_surrogate(const char *text, unsigned marker) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] != 0xed || (bytes[1] & 0xf0) != marker || (bytes[2] & 0xc0) != 0x80)
        return -1;
    return (bytes[1] & 0x0f) << 6 | (bytes[2] & 0x3f);
}

char *java_name_convert_to_utf8(const char *text) {
    GString *utf8_text = g_string_new(nullptr);
    while (*text) {
        int high_surrogate = decode_surrogate(text, 0xa0);
        int low_surrogate = high_surrogate < 0 ? -1 : decode_surrogate(text + 3, 0xb0);
        if (low_surrogate < 0) {
            g_string_append_c(utf8_text, *text++);
        } else {
            g_string_append_unichar(utf8_text, 0x10000 + (high_surrogate << 10 | low_surrogate));
            text += 6;
        }
    }
    return g_string_free(utf8_text, false);
}
