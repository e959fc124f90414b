#include "analysis/model/catalog.h"

#include <string.h>

#include "analysis/code/function_name.h"

Catalog *catalog_new(void) {
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){
        .functions = g_ptr_array_new_with_free_func(g_free),
        .files = g_ptr_array_new(),
        .lines = g_array_set_size(g_array_new(false, true, sizeof(Line)), 1),
        .frames = g_array_new(false, true, sizeof(Frame)),
        .function_ids_by_name = g_hash_table_new(nullptr, nullptr),
        .equivalent_line_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
        .file_ids = g_hash_table_new(nullptr, nullptr),
    };
    Function total_function = {FUNCTION_PSEUDO, "<Total>", "<Total>"};
    g_ptr_array_add(catalog->functions, g_memdup2(&total_function, sizeof total_function));
    g_ptr_array_add(catalog->files, nullptr);
    return catalog;
}

void catalog_free(Catalog *catalog) {
    g_ptr_array_unref(catalog->functions);
    g_ptr_array_unref(catalog->files);
    g_array_unref(catalog->lines);
    g_array_unref(catalog->frames);
    g_hash_table_unref(catalog->function_ids_by_name);
    g_hash_table_unref(catalog->file_ids);
    g_hash_table_unref(catalog->equivalent_line_ids);
    pair_set_clear(&catalog->source_positions);
    pair_set_clear(&catalog->line_ids);
    g_free(catalog);
}

/* Two source files of one program can each have a static function of the same name. A header does
 * not identify the unit, because line tables switch to headers in the middle of a function. */
static const char *get_compilation_unit(const char *name, const char *file_path) {
    static const char *const source_suffixes[] = {".c", ".cc", ".cpp", ".cxx", ".C"};
    if (!file_path || (strstr(name, "::") && !strstr(name, "(anonymous namespace)")))
        return nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(source_suffixes); i++)
        if (g_str_has_suffix(file_path, source_suffixes[i]))
            return file_path;
    return nullptr;
}

static uint32_t find_function(const Profile *profile, uint32_t first_function_id,
                              const Function *key) {
    uint32_t function_id = first_function_id;
    while (function_id) {
        const Function *function = catalog_get_function(profile, function_id);
        if (function->kind == key->kind &&
            profile_get_object(profile, function->object_id)->canonical_object_id ==
                profile_get_object(profile, key->object_id)->canonical_object_id &&
            (!function->compilation_unit || !key->compilation_unit ||
             function->compilation_unit == key->compilation_unit))
            break;
        function_id = function->next_same_name_id;
    }
    return function_id;
}

static uint32_t append_function(Profile *profile, uint32_t first_function_id,
                                const Function *description) {
    Catalog *catalog = profile->catalog;
    uint32_t function_id = catalog->functions->len;
    Function *function = g_memdup2(description, sizeof *description);
    g_ptr_array_add(catalog->functions, function);
    function->name_id = first_function_id ? first_function_id : function_id;
    if (first_function_id) {
        function->next_same_name_id =
            catalog_get_function(profile, first_function_id)->next_same_name_id;
        catalog_get_function(profile, first_function_id)->next_same_name_id = function_id;
    } else {
        g_hash_table_insert(catalog->function_ids_by_name, (void *)function->name,
                            GUINT_TO_POINTER(function_id));
    }
    function->short_name = function->name;
    if (description->short_name) {
        function->short_name = profile_intern_string(profile, description->short_name);
    } else if (function->kind == FUNCTION_NAMED || function->kind == FUNCTION_REGION) {
        g_autofree char *short_name = function_name_shorten(function->name);
        function->short_name = profile_intern_string(profile, short_name);
    }
    return function_id;
}

uint32_t catalog_add_function(Profile *profile, const Function *description) {
    Function key = *description;
    key.name = profile_intern_string(profile, key.name);
    key.linkage_name = profile_intern_string(profile, key.linkage_name);
    key.file_path = profile_intern_string(profile, key.file_path);
    key.compilation_unit =
        key.compilation_unit ? key.compilation_unit : get_compilation_unit(key.name, key.file_path);
    uint32_t first_function_id =
        GPOINTER_TO_UINT(g_hash_table_lookup(profile->catalog->function_ids_by_name, key.name));
    uint32_t function_id = find_function(profile, first_function_id, &key);
    if (function_id == 0)
        return append_function(profile, first_function_id, &key);

    Function *function = catalog_get_function(profile, function_id);
    if (!function->file_path || (key.compilation_unit && !function->compilation_unit)) {
        function->file_path = key.file_path;
        function->compilation_unit = key.compilation_unit;
    }
    /* Of a function and its .cold or specialized clones, the largest provides the address. */
    if (key.size > function->size) {
        function->address = key.address;
        function->size = key.size;
        function->object_id = key.object_id;
    }
    if (!function->linkage_name)
        function->linkage_name = key.linkage_name;
    return function_id;
}

static uint32_t intern_file(Profile *profile, const char *path) {
    Catalog *catalog = profile->catalog;
    void *interned_path = (void *)profile_intern_string(profile, path);
    uint32_t file_id = GPOINTER_TO_UINT(g_hash_table_lookup(catalog->file_ids, interned_path));
    if (interned_path && file_id == 0) {
        file_id = catalog->files->len;
        g_ptr_array_add(catalog->files, interned_path);
        g_hash_table_insert(catalog->file_ids, interned_path, GUINT_TO_POINTER(file_id));
    }
    return file_id;
}

/* Ignores the directory of `file_path`, because two builds that are compared often have different
 * source directories. */
static uint32_t find_equivalent_line(Profile *profile, const Line *line, const char *file_path) {
    Catalog *catalog = profile->catalog;
    const char *last_slash = file_path ? strrchr(file_path, '/') : nullptr;
    char *key = g_strdup_printf(
        "%u %u %s", catalog_get_function(profile, line->function_id)->name_id, line->number,
        last_slash  ? last_slash + 1
        : file_path ? file_path
                    : "");
    uint32_t first_line_id =
        GPOINTER_TO_UINT(g_hash_table_lookup(catalog->equivalent_line_ids, key));
    first_line_id = first_line_id ? first_line_id : catalog->lines->len;
    g_hash_table_insert(catalog->equivalent_line_ids, key, GUINT_TO_POINTER(first_line_id));
    return first_line_id;
}

uint32_t catalog_add_line(Profile *profile, uint32_t function_id, const char *file_path,
                          unsigned line_number) {
    Catalog *catalog = profile->catalog;
    Line line = {function_id, intern_file(profile, file_path), line_number};
    uint32_t position_id = pair_set_intern(&catalog->source_positions, line.file_id, line.number);
    uint32_t line_id = pair_set_intern(&catalog->line_ids, function_id, position_id);
    if (line_id == catalog->lines->len) {
        line.equivalent_line_id = find_equivalent_line(profile, &line, file_path);
        g_array_append_val(catalog->lines, line);
    }
    return line_id;
}
