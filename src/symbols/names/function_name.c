#include "symbols/names/function_name.h"

#include <string.h>

#include "symbols/dwarf/die_name.h"
#include "symbols/names/demangle.h"

#define REGION_SUFFIX "._omp_fn."
#define CLANG_REGION_PREFIX ".omp_outlined."

static void *create_name_cache(Module *) {
    return g_hash_table_new(g_str_hash, g_str_equal);
}

static FunctionName demangle_name_cached(Module *module, const char *linkage_name) {
    static const ModulePart name_cache_part = {create_name_cache,
                                               (GDestroyNotify)g_hash_table_unref};
    GHashTable *name_cache = module_get_part(module, &name_cache_part);
    const char *name = g_hash_table_lookup(name_cache, linkage_name);
    if (!name) {
        name = module_intern_string(module, demangle_name(linkage_name));
        g_hash_table_insert(name_cache, (void *)linkage_name, (void *)name);
    }
    return (FunctionName){name, linkage_name};
}

FunctionName function_name_get_for_symbol(Module *module, const Symbol *symbol) {
    return symbol ? demangle_name_cached(module, symbol->name) : (FunctionName){};
}

static const Symbol *find_entry_symbol(Module *module, const Scope *scope) {
    const Symbol *symbol = scope->caller ? nullptr : symtab_find_symbol(module, scope->entry);
    return symbol && symbol->address == scope->entry ? symbol : nullptr;
}

/* Returns the symbol of an out-of-line instance of `declaration`, preferring one that is not a
 * fragment; or null. */
static const Symbol *find_instance_symbol(Unit *unit, Dwarf_Die *declaration) {
    const Symbol *best_symbol = nullptr;
    for (GSList *instance = g_hash_table_lookup(unit->instances_by_declaration, declaration->addr);
         instance; instance = instance->next) {
        const Symbol *symbol = find_entry_symbol(unit->module, instance->data);
        if (symbol && (!best_symbol || demangle_is_fragment(best_symbol->name)))
            best_symbol = symbol;
    }
    return best_symbol;
}

/* clang 14 names every OpenMP region .omp_outlined., so only the region's line identifies the
 * enclosing function. */
typedef struct {
    uint64_t file_index;
    uint64_t line;
    Dwarf_Die enclosing_function; /* the last function declared before the region */
    uint64_t enclosing_line;
    GHashTable *region_lines; /* the lines of the regions up to `line` */
} RegionSearch;

static void search_enclosing_function(RegionSearch *search, Dwarf_Die *parent, int depth) {
    DIE_FOR_EACH_CHILD (child, parent) {
        if (dwarf_tag(&child) == DW_TAG_namespace && depth < DIE_MAX_DEPTH)
            search_enclosing_function(search, &child, depth + 1);
        if (dwarf_tag(&child) != DW_TAG_subprogram || dwarf_hasattr(&child, DW_AT_declaration))
            continue;
        const char *name = dwarf_diename(&child);
        uint64_t line = die_get_unsigned_attribute(&child, DW_AT_decl_line);
        if (!name || line > search->line ||
            die_get_unsigned_attribute(&child, DW_AT_decl_file) != search->file_index)
            continue;
        if (g_str_has_prefix(name, CLANG_REGION_PREFIX)) {
            g_hash_table_add(search->region_lines, GSIZE_TO_POINTER(line));
        } else if (name[0] != '.' && line > search->enclosing_line) {
            search->enclosing_function = child;
            search->enclosing_line = line;
        }
    }
}

static char *format_clang_region_name(Unit *unit, Dwarf_Die *region) {
    g_autoptr(GHashTable) region_lines = g_hash_table_new(nullptr, nullptr);
    RegionSearch search = {die_get_unsigned_attribute(region, DW_AT_decl_file),
                           die_get_unsigned_attribute(region, DW_AT_decl_line),
                           .region_lines = region_lines};
    search_enclosing_function(&search, unit_get_tree(unit), 0);
    if (!search.enclosing_line)
        return nullptr;
    unsigned region_index = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, region_lines);
    for (void *line; g_hash_table_iter_next(&iterator, &line, nullptr);)
        region_index +=
            GPOINTER_TO_SIZE(line) >= search.enclosing_line && GPOINTER_TO_SIZE(line) < search.line;
    const char *linkage_name = die_get_linkage_name(&search.enclosing_function);
    g_autofree char *enclosing_function_name =
        linkage_name ? demangle_name(linkage_name)
                     : die_name_get_qualified_name(unit->module, &search.enclosing_function);
    return g_strdup_printf("%s" REGION_SUFFIX "%u", enclosing_function_name, region_index);
}

/* Uses the DIE's name, because Fortran symbols differ from the source names: MAIN__, solve_. */
static char *format_fortran_name(Module *module, Dwarf_Die *declaration, const char *die_name) {
    const char *suffix = strstr(die_name, REGION_SUFFIX);
    Dwarf_Die ancestor = *declaration;
    while (suffix && die_name_find_parent(module, &ancestor, &ancestor)) {
        const char *name = dwarf_diename(&ancestor);
        if (dwarf_tag(&ancestor) == DW_TAG_subprogram && name && !strstr(name, REGION_SUFFIX)) {
            g_autofree char *enclosing_function_name =
                die_name_get_qualified_name(module, &ancestor);
            return g_strconcat(enclosing_function_name, suffix, nullptr);
        }
    }
    return suffix ? nullptr : die_name_get_qualified_name(module, declaration);
}

FunctionName function_name_get_for_scope(Unit *unit, Scope *scope) {
    Module *module = unit->module;
    Dwarf_Die declaration = die_get_declaration(&scope->die);
    const char *linkage_name = die_get_linkage_name(&scope->die);

    /* Prefer the symbol: it has a C function's public alias, and GCC emits no linkage name for a
     * static function. */
    const Symbol *symbol = find_entry_symbol(module, scope);
    bool is_mangled = linkage_name && demangle_is_mangled(linkage_name);
    if (!is_mangled && (!symbol || demangle_is_fragment(symbol->name)))
        symbol = find_instance_symbol(unit, &declaration);
    if (symbol)
        linkage_name = symbol->name;

    const char *die_name = dwarf_diename(&scope->die);
    char *name = nullptr;
    if (die_name && g_str_has_prefix(die_name, CLANG_REGION_PREFIX))
        name = format_clang_region_name(unit, &declaration);
    else if (die_name && die_is_fortran(&declaration))
        name = format_fortran_name(module, &declaration, die_name);
    if (!name && linkage_name)
        return demangle_name_cached(module, linkage_name);
    if (!name)
        name = die_name_get_qualified_name(module, &scope->die);
    return (FunctionName){module_intern_string(module, name), linkage_name};
}
