#include "base/library_names.h"

#include <glib.h>

bool library_is_libc(const char *file_name) {
    return g_str_has_prefix(file_name, "libc.so") || g_str_has_prefix(file_name, "libc-2.");
}

bool library_is_cxx_runtime(const char *file_name) {
    return g_str_has_prefix(file_name, "libstdc++") || g_str_has_prefix(file_name, "libc++");
}

bool library_is_dynamic_linker(const char *file_name) {
    return g_str_has_prefix(file_name, "ld-");
}
