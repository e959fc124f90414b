#include "symbols/names/demangle.h"

#include <glib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "symbols/names/cxx_name.h"

bool demangle_is_mangled(const char *name) {
    return g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R");
}

static bool is_number(const char *text) {
    return text[0] && !text[strspn(text, "0123456789")];
}

/* Removes one suffix such as ".cold" or ".isra.0" from `name`, and returns whether there was one.
 * Other dots are preserved, because Go's names contain them. */
static bool strip_clone_suffix(char *name) {
    static const char *const clone_suffixes[] = {"cold",     "part",       "isra", "constprop",
                                                 "lto_priv", "localalias", "llvm", "specialized",
                                                 "__uniq",   "__part",     "abi0", nullptr};
    char *dot = strrchr(name, '.');
    if (!dot || dot == name)
        return false;
    if (g_strv_contains(clone_suffixes, dot + 1)) {
        *dot = '\0';
        return true;
    }
    if (!is_number(dot + 1))
        return false;
    *dot = '\0';
    const char *previous_dot = strrchr(name, '.');
    if (!previous_dot || g_strv_contains(clone_suffixes, previous_dot + 1) ||
        (demangle_is_mangled(name) && strcmp(previous_dot, "._omp_fn") != 0))
        return true;
    *dot = '.';
    return false;
}

/* Returns the mangled part of `linkage_name`, and sets `suffix` to the "._omp_fn.N" or "@plt" that
 * follows the demangled name, or to "". */
static char *split_symbol(const char *linkage_name, char **suffix) {
    char *base_name = g_strdup(
        g_str_has_prefix(linkage_name, "__GI_") ? linkage_name + strlen("__GI_") : linkage_name);
    while (strip_clone_suffix(base_name))
        continue;
    char *suffix_start = strstr(base_name, "._omp_fn.");
    if (!suffix_start && g_str_has_suffix(base_name, "@plt"))
        suffix_start = strrchr(base_name, '@');
    *suffix = g_strdup(suffix_start ? suffix_start : "");
    if (suffix_start)
        *suffix_start = '\0';
    return base_name;
}

/* gfortran mangles a module procedure as __module_MOD_procedure. */
static char *demangle_fortran_symbol(const char *base_name) {
    const char *separator =
        g_str_has_prefix(base_name, "__") ? strstr(base_name + 2, "_MOD_") : nullptr;
    if (!separator)
        return nullptr;
    return g_strdup_printf("%.*s::%s", (int)(separator - base_name - 2), base_name + 2,
                           separator + strlen("_MOD_"));
}

static char *demangle_symbol(const char *linkage_name, bool has_parameters) {
    g_autofree char *suffix = nullptr;
    g_autofree char *base_name = split_symbol(linkage_name, &suffix);
    g_autofree char *name = nullptr;
    if (!demangle_is_mangled(base_name)) {
        name = demangle_fortran_symbol(base_name);
    } else if (!(name = rust_demangle(base_name, DMGL_NO_OPTS))) {
        g_autofree char *demangled_name =
            cplus_demangle_v3(base_name, has_parameters ? DMGL_PARAMS | DMGL_ANSI : DMGL_ANSI);
        name = demangled_name && !has_parameters ? cxx_name_normalize(demangled_name)
                                                 : g_steal_pointer(&demangled_name);
    }
    return g_strconcat(name ? name : base_name, suffix, nullptr);
}

char *demangle_name(const char *linkage_name) {
    return demangle_symbol(linkage_name, false);
}

char *demangle_signature(const char *linkage_name) {
    return demangle_symbol(linkage_name, true);
}

/* Returns the start of the suffix that identifies a fragment, or null. */
static const char *find_fragment_suffix(const char *linkage_name) {
    for (const char *dot = linkage_name; (dot = strchr(dot, '.')); dot++)
        if (strcmp(dot, ".cold") == 0 || g_str_has_prefix(dot, ".cold.") ||
            g_str_has_prefix(dot, ".part.") || g_str_has_prefix(dot, ".__part."))
            return dot;
    return nullptr;
}

bool demangle_is_fragment(const char *linkage_name) {
    return find_fragment_suffix(linkage_name) != nullptr;
}

char *demangle_strip_fragment_suffix(const char *linkage_name) {
    const char *suffix = find_fragment_suffix(linkage_name);
    return suffix ? g_strndup(linkage_name, suffix - linkage_name) : g_strdup(linkage_name);
}
