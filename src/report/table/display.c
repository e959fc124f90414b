#include "report/table/display.h"

#include <string.h>

#include "symbols/names/demangle.h"

const char *display_get_function_name(const Display *display, uint32_t function_id) {
    const Function *function = catalog_get_function(display->profile, function_id);
    if (display->name_style == NAMES_SHORT ||
        (display->name_style == NAMES_DEFAULT && display->mode == PRINT_TEXT))
        return function->short_name;
    if (!function->linkage_name || display->name_style == NAMES_DEFAULT)
        return function->name;
    if (display->name_style == NAMES_MANGLED)
        return function->linkage_name;
    if (function->kind != FUNCTION_NAMED || !g_str_has_prefix(function->linkage_name, "_Z"))
        return function->name;
    g_autofree char *signature = demangle_signature(function->linkage_name);
    return profile_intern_string(display->profile, signature);
}

char *display_format_location(const Display *display, uint32_t line_id) {
    Line line = catalog_get_line(display->profile, line_id);
    const char *file_path = catalog_get_file_path(display->profile, line.file_id);
    if (file_path && line.number) {
        const char *last_slash =
            display->name_style == NAMES_LONG ? nullptr : strrchr(file_path, '/');
        return g_strdup_printf("%s:%u", last_slash ? last_slash + 1 : file_path, line.number);
    }
    const Function *function = catalog_get_function(display->profile, line.function_id);
    bool has_object = function->kind == FUNCTION_NAMED || function->kind == FUNCTION_REGION;
    return has_object ? g_strdup(profile_get_object(display->profile, function->object_id)->name)
                      : nullptr;
}

char *display_format_line(const Display *display, uint32_t line_id) {
    Line line = catalog_get_line(display->profile, line_id);
    const char *function_name = display_get_function_name(display, line.function_id);
    g_autofree char *location = display_format_location(display, line_id);
    if (!location)
        return g_strdup(function_name);
    return g_strdup_printf("%s %s %s", function_name, line.file_id && line.number ? "at" : "in",
                           location);
}
