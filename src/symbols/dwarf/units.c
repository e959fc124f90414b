#include "symbols/dwarf/units.h"

#include <string.h>

#include "base/for_each.h"

typedef struct {
    GPtrArray *units;
    RangeMap *ranges;
} UnitIndex;

void unit_get_ranges(Unit *unit, Dwarf_Die *die, GArray *ranges) {
    unsigned valid_count = ranges->len;
    if (unit->split_file && die->cu != unit->root.cu) {
        split_ranges_read(&unit->root, die, ranges);
    } else {
        Range range;
        Dwarf_Addr base;
        for (ptrdiff_t offset = 0;
             (offset = dwarf_ranges(die, offset, &base, &range.start, &range.end)) > 0;)
            g_array_append_val(ranges, range);
    }
    /* Linkers relocate discarded code to address 0 or 1, or to the end of the address space. */
    Range *elements = (Range *)ranges->data;
    for (unsigned i = valid_count; i < ranges->len; i++)
        if (elements[i].start > 1 && elements[i].start < elements[i].end)
            elements[valid_count++] = elements[i];
    g_array_set_size(ranges, valid_count);
}

static void free_scope(void *data) {
    Scope *scope = data;
    range_map_free(scope->inlined_scopes);
    g_free(scope);
}

static void free_unit(void *data) {
    Unit *unit = data;
    range_map_free(unit->functions);
    g_clear_pointer(&unit->instances_by_declaration, g_hash_table_unref);
    g_clear_pointer(&unit->scopes, g_ptr_array_unref);
    g_clear_pointer(&unit->paths, g_hash_table_unref);
    g_clear_pointer(&unit->globals, g_hash_table_unref);
    debug_file_free(unit->split_file);
    g_free(unit);
}

/* Reads the ranges from the units themselves, because .debug_aranges is missing with clang and
 * incomplete in a program built by several compilers. */
static void *load_index(Module *module) {
    UnitIndex *index = g_new(UnitIndex, 1);
    *index = (UnitIndex){g_ptr_array_new_with_free_func(free_unit), range_map_new()};
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(Range));
    Dwarf *dwarf = module_get_dwarf(module);
    Unit candidate_unit = {.module = module};
    for (Dwarf_CU *cu = nullptr;
         dwarf_get_units(dwarf, cu, &cu, nullptr, nullptr, &candidate_unit.root, nullptr) == 0;) {
        if (!candidate_unit.root.addr)
            continue;
        unit_get_ranges(&candidate_unit, &candidate_unit.root, g_array_set_size(ranges, 0));
        if (ranges->len == 0)
            continue;
        Unit *unit = g_memdup2(&candidate_unit, sizeof candidate_unit);
        g_ptr_array_add(index->units, unit);
        FOR_EACH (const Range, range, ranges)
            range_map_add(index->ranges, range->start, range->end, unit);
    }
    return index;
}

static void free_index(void *data) {
    UnitIndex *index = data;
    g_ptr_array_unref(index->units);
    range_map_free(index->ranges);
    g_free(index);
}

static const ModulePart index_part = {load_index, free_index};

const GPtrArray *units_get_all_units(Module *module) {
    return ((UnitIndex *)module_get_part(module, &index_part))->units;
}

Unit *units_find_unit_by_address(Module *module, uint64_t address) {
    return range_map_find(((UnitIndex *)module_get_part(module, &index_part))->ranges, address);
}

typedef struct {
    Unit *unit;
    Scope *caller;
    RangeMap *map;
    GArray *ranges; /* temporary buffer */
} ScopeIndexer;

static Scope *add_scope(const ScopeIndexer *indexer, Dwarf_Die *die) {
    GArray *ranges = g_array_set_size(indexer->ranges, 0);
    unit_get_ranges(indexer->unit, die, ranges);
    if (ranges->len == 0)
        return nullptr;
    const Range *range = (const Range *)ranges->data;
    Scope *scope = g_new(Scope, 1);
    *scope = (Scope){.die = *die, .caller = indexer->caller, .entry = range->start};
    g_ptr_array_add(indexer->unit->scopes, scope);
    for (unsigned i = 0; i < ranges->len; i++)
        range_map_add(indexer->map, range[i].start, range[i].end, scope);
    return scope;
}

static void add_function(const ScopeIndexer *indexer, Dwarf_Die *die) {
    Scope *scope = add_scope(indexer, die);
    if (!scope)
        return;
    GHashTable *instances_by_declaration = indexer->unit->instances_by_declaration;
    void *declaration = die_get_declaration(die).addr;
    GSList *instances = g_hash_table_lookup(instances_by_declaration, declaration);
    if (instances)
        instances->next = g_slist_prepend(instances->next, scope);
    else
        g_hash_table_insert(instances_by_declaration, declaration, g_slist_prepend(nullptr, scope));
}

/* Functions can be nested in functions: lambdas, OpenMP regions, Fortran contained procedures. */
static void index_functions(const ScopeIndexer *indexer, Dwarf_Die *parent, int depth) {
    DIE_FOR_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram &&
            (dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges)))
            add_function(indexer, &child);
        bool can_contain_functions = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                                     tag == DW_TAG_namespace || tag == DW_TAG_module ||
                                     tag == DW_TAG_enumeration_type || die_is_class(&child);
        if (can_contain_functions && depth < DIE_MAX_DEPTH)
            index_functions(indexer, &child, depth + 1);
    }
}

static void index_inlined_calls(const ScopeIndexer *indexer, Dwarf_Die *parent, int depth) {
    DIE_FOR_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine)
            add_scope(indexer, &child);
        else if (tag == DW_TAG_lexical_block && depth < DIE_MAX_DEPTH)
            index_inlined_calls(indexer, &child, depth + 1);
    }
}

static RangeMap *index_scopes(Unit *unit, Scope *caller) {
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(Range));
    ScopeIndexer indexer = {unit, caller, range_map_new(), ranges};
    if (caller)
        index_inlined_calls(&indexer, &caller->die, 0);
    else
        index_functions(&indexer, unit_get_tree(unit), 0);
    return indexer.map;
}

Dwarf_Die *unit_get_tree(Unit *unit) {
    if (!unit->tree.addr) {
        unit->split_file = debug_search_find_split_file(unit->module, &unit->root, &unit->tree);
        if (!unit->split_file)
            unit->tree = unit->root;
    }
    return &unit->tree;
}

static void index_unit(Unit *unit) {
    unit->scopes = g_ptr_array_new_with_free_func(free_scope);
    unit->instances_by_declaration =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_slist_free);
    unit->functions = index_scopes(unit, nullptr);
}

Scope *unit_find_scope(Unit *unit, uint64_t address) {
    if (!unit->functions)
        index_unit(unit);
    Scope *scope = nullptr;
    for (Scope *inner_scope = range_map_find(unit->functions, address); inner_scope;
         inner_scope = range_map_find(scope->inlined_scopes, address)) {
        scope = inner_scope;
        if (!scope->inlined_scopes)
            scope->inlined_scopes = index_scopes(unit, scope);
    }
    return scope;
}

char *units_build_full_path(const char *directory, const char *name) {
    /* libdw has already prepended `directory` to some names; do not prepend a relative one
     * twice. */
    bool is_full_path = !directory || g_path_is_absolute(name) ||
                        (!g_path_is_absolute(directory) && g_str_has_prefix(name, directory));
    g_autofree char *path = g_build_filename(is_full_path ? "" : directory, name, nullptr);
    return g_path_is_absolute(path) ? g_canonicalize_filename(path, nullptr)
                                    : g_steal_pointer(&path);
}

const char *unit_resolve_path(Unit *unit, const char *name) {
    if (!name)
        return nullptr;
    if (!unit->paths)
        unit->paths = g_hash_table_new(nullptr, nullptr);
    const char *path = g_hash_table_lookup(unit->paths, name);
    if (!path) {
        const char *directory = die_get_own_string(&unit->root, DW_AT_comp_dir);
        path = module_intern_string(unit->module, units_build_full_path(directory, name));
        g_hash_table_insert(unit->paths, (void *)name, (void *)path);
    }
    return path;
}

const char *unit_resolve_file_index(Unit *unit, uint64_t file_index) {
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(&unit->root, &files, nullptr) != 0)
        return nullptr;
    const char *name = dwarf_filesrc(files, file_index, nullptr, nullptr);
    /* libdw's name for file 0, which means "no file" before DWARF 5. */
    return g_strcmp0(name, "???") == 0 ? nullptr : unit_resolve_path(unit, name);
}

bool unit_has_file(Unit *unit, const char *path) {
    Dwarf_Files *files;
    size_t file_count = 0;
    dwarf_getsrcfiles(&unit->root, &files, &file_count);
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; i < file_count; i++) {
        const char *name = dwarf_filesrc(files, i, nullptr, nullptr);
        if (g_str_has_suffix(name, slash ? slash + 1 : path) &&
            strcmp(unit_resolve_path(unit, name), path) == 0)
            return true;
    }
    return false;
}
