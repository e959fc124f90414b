#include "analysis/model/lookup.h"

#include <string.h>

#include "analysis/model/frames.h"
#include "base/error.h"
#include "symbols/names/demangle.h"

static bool ends_with_components(const char *text, const char *components, const char *separator) {
    size_t prefix_length = strlen(text) - strlen(components);
    size_t separator_length = strlen(separator);
    return g_str_has_suffix(text, components) && prefix_length >= separator_length &&
           strncmp(text + prefix_length - separator_length, separator, separator_length) == 0;
}

static bool has_full_name(const Function *function, const char *name) {
    return strcmp(function->name, name) == 0 || g_strcmp0(function->linkage_name, name) == 0;
}

static bool has_short_name(const Function *function, const char *name) {
    return strcmp(function->short_name, name) == 0;
}

/* Matches the signature that the `name long` setting prints. */
static bool has_signature(const Function *function, const char *name) {
    g_autofree char *signature = function->linkage_name && strchr(name, '(')
                                     ? demangle_signature(function->linkage_name)
                                     : nullptr;
    return g_strcmp0(signature, name) == 0;
}

static bool has_trailing_components(const Function *function, const char *name) {
    return ends_with_components(function->short_name, name,
                                language_get_traits(function->language)->scope_separator);
}

static bool matches_pattern(const Function *function, const char *name) {
    return strchr(name, '*') && (g_pattern_match_simple(name, function->name) ||
                                 g_pattern_match_simple(name, function->short_name));
}

bool *lookup_find_functions(Profile *profile, const char *name, GError **error) {
    static bool (*const match_predicates[])(const Function *, const char *) = {
        has_full_name, has_short_name, has_signature, has_trailing_components, matches_pattern};
    frames_resolve_all_stacks(profile);
    uint32_t function_count = profile->catalog->functions->len;
    g_autofree bool *matches = g_new0(bool, function_count);
    for (size_t predicate_index = 0; predicate_index < G_N_ELEMENTS(match_predicates);
         predicate_index++) {
        bool has_match = false;
        for (uint32_t function_id = 0; function_id < function_count; function_id++) {
            matches[function_id] =
                match_predicates[predicate_index](catalog_get_function(profile, function_id), name);
            has_match |= matches[function_id];
        }
        if (has_match)
            return g_steal_pointer(&matches);
    }
    FAIL(error, "no recorded stack has a function '%s'; 'functions' lists them", name);
    return nullptr;
}

bool *lookup_find_unique_function(Profile *profile, const char *name, uint32_t *first_function_id,
                                  GError **error) {
    g_autofree bool *matches = lookup_find_functions(profile, name, error);
    const char *short_name = nullptr;
    for (uint32_t function_id = 0; matches && function_id < profile->catalog->functions->len;
         function_id++) {
        const Function *function = catalog_get_function(profile, function_id);
        if (matches[function_id] && !short_name) {
            short_name = function->short_name;
            *first_function_id = function_id;
        } else if (matches[function_id] && function->short_name != short_name) {
            FAIL(error, "'%s' is ambiguous: it matches '%s' and '%s'; use the full name", name,
                 short_name, function->short_name);
            return nullptr;
        }
    }
    return g_steal_pointer(&matches);
}

uint32_t lookup_find_file(Profile *profile, const char *name) {
    frames_resolve_all_stacks(profile);
    g_autofree char *absolute_path = g_canonicalize_filename(name, nullptr);
    uint32_t suffix_match_id = 0;
    for (uint32_t file_id = 1; file_id < profile->catalog->files->len; file_id++) {
        const char *path = catalog_get_file_path(profile, file_id);
        if (strcmp(path, name) == 0 || strcmp(path, absolute_path) == 0)
            return file_id;
        if (!suffix_match_id && ends_with_components(path, name, "/"))
            suffix_match_id = file_id;
    }
    return suffix_match_id;
}

bool lookup_matches_type(const char *type_name, const char *name) {
    for (Language language = 0; language < LANGUAGE_COUNT; language++) {
        const LanguageTraits *traits = language_get_traits(language);
        g_autofree char *normalized_name =
            traits->normalize_type_name ? traits->normalize_type_name(name) : nullptr;
        const char *source_name = normalized_name ?: name;
        if (g_str_equal(type_name, source_name) ||
            ends_with_components(type_name, source_name, traits->scope_separator))
            return true;
    }
    return g_str_has_prefix(type_name, name) && type_name[strlen(name)] == '<';
}

bool lookup_matches_object(const LoadObject *object, const char *pattern) {
    return g_pattern_match_simple(pattern, object->name) ||
           g_pattern_match_simple(pattern, object->path) ||
           (g_str_has_prefix(object->name, pattern) && object->name[strlen(pattern)] == '.');
}
