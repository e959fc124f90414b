#include "report/code/mapfile.h"

#include <string.h>

#include "analysis/model/lookup.h"
#include "report/code/mapfile_order.h"
#include "report/core/analyzer_internal.h"
#include "report/core/output_file.h"

constexpr int FUNCTION_ALIGNMENT = 16;

typedef struct {
    const char *name;
    const char *link_flags; /* the path of the order file is appended to `link_flags` */
    const char *file_header;
    const char *name_prefix;
    const char *name_suffix;
    const char *file_footer;
    bool orders_sections; /* the file lists section names instead of symbol names */
} Linker;

static const Linker linkers[] = {
    {"ld", "-fuse-ld=bfd -Wl,-T,", "SECTIONS\n{\n  .text.hot :\n  {\n", "    *(", ")\n",
     "  }\n}\nINSERT BEFORE .text;\n", true},
    {"gold", "-fuse-ld=gold -Wl,--section-ordering-file=", "", "", "\n", "", true},
    {"lld", "-fuse-ld=lld -Wl,--no-warn-symbol-ordering -Wl,--symbol-ordering-file=", "", "", "\n",
     ""},
};

/* A character outside [A-Za-z0-9_.$] in `name` could be parsed as linker syntax. */
static bool is_safe_symbol_name(const char *name) {
    return !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.$")];
}

static void write_symbol(const Linker *linker, const char *name, FILE *stream) {
    /* Compilers assign each function to one of `section_prefixes` by its estimated execution
     * frequency. */
    static const char *const section_prefixes[] = {".text.", ".text.hot.", ".text.startup.",
                                                   ".text.exit."};
    if (!linker->orders_sections)
        fprintf(stream, "%s%s%s", linker->name_prefix, name, linker->name_suffix);
    else if (g_str_has_suffix(name, ".cold"))
        fprintf(stream, "%s.text.unlikely.%.*s%s", linker->name_prefix,
                (int)(strlen(name) - strlen(".cold")), name, linker->name_suffix);
    else
        for (size_t i = 0; i < G_N_ELEMENTS(section_prefixes); i++)
            fprintf(stream, "%s%s%s%s", linker->name_prefix, section_prefixes[i], name,
                    linker->name_suffix);
}

static void collect_alias(const Symbol *symbol, void *data) {
    GPtrArray *alias_names = g_hash_table_lookup(data, GSIZE_TO_POINTER(symbol->address));
    if (alias_names && is_safe_symbol_name(symbol->name))
        g_ptr_array_add(alias_names, (void *)symbol->name);
}

/* A section is named after only one of a function's aliases, so all of them are listed. */
static void write_link_order(const Linker *linker, Module *module, const GPtrArray *ordered_symbols,
                             FILE *stream) {
    g_autoptr(GHashTable) aliases_by_address =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_ptr_array_unref);
    for (unsigned i = 0; i < ordered_symbols->len; i++)
        g_hash_table_insert(aliases_by_address,
                            GSIZE_TO_POINTER(((Symbol *)ordered_symbols->pdata[i])->address),
                            g_ptr_array_new());
    symtab_for_each_function(module, collect_alias, aliases_by_address);

    g_autoptr(GHashTable) written_names = g_hash_table_new(g_str_hash, g_str_equal);
    fputs(linker->file_header, stream);
    for (unsigned i = 0; i < ordered_symbols->len; i++) {
        const Symbol *symbol = ordered_symbols->pdata[i];
        const GPtrArray *alias_names =
            g_hash_table_lookup(aliases_by_address, GSIZE_TO_POINTER(symbol->address));
        for (unsigned j = 0; j < alias_names->len; j++)
            if (g_hash_table_add(written_names, alias_names->pdata[j]))
                write_symbol(linker, alias_names->pdata[j], stream);
    }
    fputs(linker->file_footer, stream);
}

static bool print_result(Analyzer *analyzer, const Linker *linker, const char *path,
                         const GPtrArray *ordered_symbols) {
    g_autoptr(GHashTable) page_numbers = g_hash_table_new(nullptr, nullptr);
    uint64_t page_bytes = profile_get_page_bytes(analyzer->experiments->profile);
    uint64_t packed_bytes = 0;
    for (unsigned i = 0; i < ordered_symbols->len; i++) {
        const Symbol *symbol = ordered_symbols->pdata[i];
        uint64_t size = MIN(symbol->size, UINT32_MAX);
        packed_bytes += (size + FUNCTION_ALIGNMENT - 1) / FUNCTION_ALIGNMENT * FUNCTION_ALIGNMENT;
        for (uint64_t page_number = symbol->address / page_bytes;
             page_number <= (symbol->address + size - 1) / page_bytes; page_number++)
            g_hash_table_add(page_numbers, GSIZE_TO_POINTER(page_number));
    }
    g_autofree char *quoted_path =
        path[strcspn(path, " \t\n\"'\\$`&|;<>()*?[")] ? g_shell_quote(path) : g_strdup(path);
    g_autoptr(Table) table = table_new("mapfile", LAYOUT_PROPERTIES);
    TABLE_ADD_COLUMNS(table, {"file", "Written to"}, {"functions", "Sampled functions"},
                      {"pages", "Pages now"}, {"packed_pages", "Pages if reordered"},
                      {"link_flags", nullptr}, {nullptr, "Build with"});
    const char *compiler_flags =
        table_printf(table, "-ffunction-sections %s%s", linker->link_flags, quoted_path);
    TABLE_ADD_CELLS(table, cell_new_text(path), cell_new_count(ordered_symbols->len),
                    cell_new_count(g_hash_table_size(page_numbers)),
                    cell_new_count((packed_bytes + page_bytes - 1) / page_bytes),
                    cell_new_text(compiler_flags),
                    cell_new_text(table_printf(table, "cc %s ...", compiler_flags)));
    return analyzer_print_filtered_table(analyzer, table);
}

static uint32_t find_object(Profile *profile, const char *pattern, GError **error) {
    uint32_t found_id = 0;
    for (uint32_t object_id = 1; object_id < profile->objects->len; object_id++) {
        if (!lookup_matches_object(profile_get_object(profile, object_id), pattern))
            continue;
        if (found_id) {
            FAIL(error,
                 "'%s' matches several load objects or builds; specify a path, and load one build",
                 pattern);
            return 0;
        }
        found_id = object_id;
    }
    if (!found_id)
        FAIL(error, "no load object matches '%s'; 'objects' lists them", pattern);
    else if (!*profile_get_object(profile, found_id)->identity)
        return FAIL(error, "%s is generated at run time, so it has no link order", pattern);
    else if (!profile_get_module(profile, found_id))
        return FAIL(error, "%s", profile_get_object(profile, found_id)->module_error);
    return found_id;
}

bool mapfile_execute_command(Analyzer *analyzer, char *const *arguments, GError **error) {
    const Linker *linker = arguments[2] ? nullptr : &linkers[0];
    for (size_t i = 0; i < G_N_ELEMENTS(linkers); i++)
        if (g_strcmp0(arguments[2], linkers[i].name) == 0)
            linker = &linkers[i];
    if (!linker)
        return FAIL(error, "'%s' is not a supported linker; choose " MAPFILE_LINKERS, arguments[2]);
    View *view = analyzer_get_view(analyzer, error);
    uint32_t object_id = view ? find_object(view->profile, arguments[0], error) : 0;
    Metric metric;
    if (!object_id || !analyzer_get_primary_metric(analyzer, view, &metric, error))
        return false;
    /* Code layout should follow CPU time, unless the user has set a sort metric. */
    if (!analyzer->options.has_sort && view_get_total(view, METRIC_TOTALCPU))
        metric = METRIC_TOTALCPU;

    g_autoptr(GPtrArray) ordered_symbols =
        mapfile_order_functions(view->profile, object_id, view_get_amounts(view, metric));
    if (ordered_symbols->len == 0)
        return FAIL(error,
                    "no named function of %s has any %s; record for longer, or with its symbols",
                    arguments[0], metric_get_info(metric)->name);
    FILE *stream = output_file_open(arguments[1], error);
    if (!stream)
        return false;
    write_link_order(linker, profile_get_module(view->profile, object_id), ordered_symbols, stream);
    return output_file_close(stream, arguments[1], error) &&
           print_result(analyzer, linker, arguments[1], ordered_symbols);
}
