#include "symbols/code/remarks.h"

#include <dirent.h>
#include <string.h>

#include "base/for_each.h"
#include "symbols/code/opt_record.h"
#include "symbols/dwarf/units.h"

#define GCC_SUFFIX ".opt-record.json.gz"
#define CLANG_SUFFIX ".opt.yaml"

/* Bounds the search, because the compilation directory can be a home directory or the root. */
constexpr int MAX_DIRECTORY_ENTRIES = 50000;

/* Returns the paths of the optimization records under `root_directory`, in breadth-first order. The
 * debug information does not contain a record's path. */
static GPtrArray *list_records(const char *root_directory, bool is_recursive) {
    GPtrArray *record_paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(directories, g_strdup(root_directory));
    for (unsigned directory_index = 0, entry_count = 0;
         directory_index < directories->len && entry_count < MAX_DIRECTORY_ENTRIES;
         directory_index++) {
        DIR *stream = opendir(directories->pdata[directory_index]);
        if (!stream)
            continue;
        for (const struct dirent *entry; (entry = readdir(stream)); entry_count++) {
            const char *name = entry->d_name;
            bool is_record =
                g_str_has_suffix(name, GCC_SUFFIX) || g_str_has_suffix(name, CLANG_SUFFIX);
            if (is_record || (is_recursive && entry->d_type == DT_DIR && name[0] != '.'))
                g_ptr_array_add(
                    is_record ? record_paths : directories,
                    g_build_filename(directories->pdata[directory_index], name, nullptr));
        }
        closedir(stream);
    }
    return record_paths;
}

typedef struct {
    Module *module;
    const char *file_path;
    const char *const *directories;
    GHashTable *record_paths_by_directory; /* directory -> GPtrArray of its record paths */
    GHashTable *parsed_records;            /* set of paths */
    const char *compilation_directory;
    GArray *remarks;
} RemarkSearch;

static void add_remark(const char *file_path, unsigned line, RemarkKind kind, const char *text,
                       void *data) {
    const RemarkSearch *search = data;
    g_autofree char *path = units_build_full_path(search->compilation_directory, file_path);
    if (line == 0 || strcmp(path, search->file_path) != 0)
        return;
    g_autofree char *trimmed_text = g_strstrip(g_strdelimit(g_strdup(text), "\n\t", ' '));
    if (!trimmed_text[0])
        return;
    Remark remark = {line, kind, g_steal_pointer(&trimmed_text)};
    g_array_append_val(search->remarks, remark);
}

/* Returns 2 if the record is named after the program and the source file, as in
 * prog-a.c.opt-record.json.gz, or after the program alone; 1 if it is named after the source file
 * alone, as in a.opt.yaml; otherwise 0. */
static int score_record_name(const RemarkSearch *search, const char *record_path,
                             const char *source_stem) {
    g_autofree char *name = g_path_get_basename(record_path);
    g_autofree char *program_name = g_path_get_basename(module_get_path(search->module));
    g_autofree char *program_and_stem =
        g_strdup_printf("%.*s-%s", (int)strcspn(program_name, "."), program_name, source_stem);
    g_autofree char *program_prefix = g_strconcat(program_name, ".opt", nullptr);
    if (g_str_has_prefix(name, program_and_stem) || g_str_has_prefix(name, program_prefix))
        return 2;
    return g_str_has_prefix(name, source_stem);
}

/* Reads the records under `directory` whose names match `source_stem` best. Returns false if none
 * matches. */
static bool read_matching_records(RemarkSearch *search, const char *directory, bool is_recursive,
                                  const char *source_stem, bool is_clang) {
    char *key = g_strconcat(is_recursive ? "+" : "-", directory, nullptr);
    GPtrArray *record_paths = g_hash_table_lookup(search->record_paths_by_directory, key);
    record_paths =
        record_paths ? g_ptr_array_ref(record_paths) : list_records(directory, is_recursive);
    g_hash_table_insert(search->record_paths_by_directory, key, record_paths);

    for (int expected_score = 2; expected_score > 0; expected_score--) {
        bool is_found = false;
        FOR_EACH_POINTER (const char, path, record_paths) {
            if (g_str_has_suffix(path, CLANG_SUFFIX) != is_clang ||
                score_record_name(search, path, source_stem) != expected_score ||
                !g_file_test(path, G_FILE_TEST_IS_REGULAR))
                continue;
            is_found = true;
            if (g_hash_table_add(search->parsed_records, g_strdup(path)))
                (is_clang ? opt_record_read_clang : opt_record_read_gcc)(path, add_remark, search);
        }
        if (is_found)
            return true;
    }
    return false;
}

static void read_unit_records(RemarkSearch *search, Unit *unit) {
    Dwarf_Die *tree = unit_get_tree(unit);
    const char *unit_name = die_get_own_string(tree, DW_AT_name);
    const char *producer = die_get_own_string(tree, DW_AT_producer);
    if (!unit_name || !producer)
        return;
    bool is_clang = strstr(producer, "clang") != nullptr;
    search->compilation_directory = die_get_own_string(&unit->root, DW_AT_comp_dir);
    g_autofree char *source_name = g_path_get_basename(unit_name);
    g_autofree char *source_stem =
        g_strdup_printf("%.*s.", (int)strcspn(source_name, "."), source_name);
    g_autofree char *source_path = units_build_full_path(search->compilation_directory, unit_name);
    g_autofree char *source_directory = g_path_get_dirname(source_path);
    g_autofree char *module_directory = g_path_get_dirname(module_get_path(search->module));

    bool is_found = read_matching_records(search, module_directory, false, source_stem, is_clang) ||
                    (search->compilation_directory &&
                     read_matching_records(search, search->compilation_directory, true, source_stem,
                                           is_clang)) ||
                    read_matching_records(search, source_directory, false, source_stem, is_clang);
    for (const char *const *directory = search->directories; !is_found && directory && *directory;
         directory++)
        is_found = read_matching_records(search, *directory, true, source_stem, is_clang);
}

static int compare_remarks(const void *left, const void *right) {
    const Remark *a = left, *b = right;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->text, b->text);
}

static void clear_remark(void *remark) {
    g_free(((Remark *)remark)->text);
}

static GArray *sort_and_deduplicate_remarks(GArray *remarks) {
    g_array_sort(remarks, compare_remarks);
    GArray *unique_remarks = g_array_new(false, false, sizeof(Remark));
    g_array_set_clear_func(unique_remarks, clear_remark);
    for (unsigned i = 0; i < remarks->len; i++) {
        Remark *remark = &g_array_index(remarks, Remark, i);
        if (i + 1 < remarks->len && compare_remarks(remark, remark + 1) == 0)
            clear_remark(remark);
        else
            g_array_append_vals(unique_remarks, remark, 1);
    }
    return unique_remarks;
}

GArray *remarks_read_for_file(Module *module, const char *file_path,
                              const char *const *directories) {
    g_autoptr(GHashTable) record_paths_by_directory =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) parsed_records =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GArray) remarks = g_array_new(false, false, sizeof(Remark));
    RemarkSearch search = {module,         file_path,
                           directories,    record_paths_by_directory,
                           parsed_records, .remarks = remarks};
    const GPtrArray *units = units_get_all_units(module);
    for (unsigned i = 0; i < units->len; i++)
        if (unit_has_file(units->pdata[i], file_path))
            read_unit_records(&search, units->pdata[i]);
    return sort_and_deduplicate_remarks(remarks);
}
