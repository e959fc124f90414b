#include "symbols/dwarf/die_name.h"

#include "symbols/elf/module_internal.h"
#include "symbols/names/cxx_name.h"
#include "symbols/names/demangle.h"

/* DWARF has no parent references, so a parent is found by descending from the unit's root. The
 * cache maps each DIE that a search has visited to the array of its children. */
static void *create_children_cache(Module *) {
    return g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_ptr_array_unref);
}

static const GPtrArray *get_children(Module *module, Dwarf_Die *parent) {
    static const ModulePart children_cache_part = {create_children_cache,
                                                   (GDestroyNotify)g_hash_table_unref};
    GHashTable *children_cache = module_get_part(module, &children_cache_part);
    GPtrArray *children = g_hash_table_lookup(children_cache, parent->addr);
    if (!children) {
        children = g_ptr_array_new();
        DIE_FOR_EACH_CHILD (child, parent) {
            g_ptr_array_add(children, child.addr);
        }
        g_hash_table_insert(children_cache, parent->addr, children);
    }
    return children;
}

static void *find_last_child_up_to(const GPtrArray *children, const void *limit) {
    unsigned low_index = 0;
    for (unsigned high_index = children->len; low_index < high_index;) {
        unsigned middle_index = low_index + (high_index - low_index) / 2;
        if (children->pdata[middle_index] <= limit)
            low_index = middle_index + 1;
        else
            high_index = middle_index;
    }
    return low_index ? children->pdata[low_index - 1] : nullptr;
}

bool die_name_find_parent(Module *module, Dwarf_Die *die, Dwarf_Die *parent) {
    Dwarf_Die ancestor;
    if (!dwarf_diecu(die, &ancestor, nullptr, nullptr))
        return false;
    for (;;) {
        void *child = find_last_child_up_to(get_children(module, &ancestor), die->addr);
        if (child == die->addr) {
            *parent = ancestor;
            return true;
        }
        if (!child || !dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu), child, &ancestor))
            return false;
    }
}

static const char *get_unqualified_name(Dwarf_Die *die) {
    const char *name = dwarf_diename(die);
    if (name && g_str_has_prefix(name, "<lambda"))
        return "{lambda}";
    if (name)
        return name;
    if (dwarf_tag(die) == DW_TAG_namespace)
        return "(anonymous namespace)";
    if (!die_is_class(die))
        return nullptr;
    DIE_FOR_EACH_CHILD (member, die) {
        const char *member_name = dwarf_diename(&member);
        if (member_name && g_str_has_prefix(member_name, "operator()"))
            return "{lambda}";
    }
    return "{unnamed type}";
}

static bool is_c_language(int language) {
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

/* Prepends to `name` the names of the scopes that enclose `die`. */
static void prepend_scope_names(Module *module, Dwarf_Die die, GString *name) {
    bool is_fortran = die_is_fortran(&die);
    Dwarf_Die parent;
    for (int depth = 0; depth < DIE_MAX_DEPTH && die_name_find_parent(module, &die, &parent);
         depth++) {
        int tag = dwarf_tag(&parent);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        /* The symbol of a Fortran contained procedure does not include the name of its host
         * procedure. */
        if (is_function && is_fortran)
            return;
        const char *linkage_name = is_function ? die_get_linkage_name(&parent) : nullptr;
        g_autofree char *demangled_name = linkage_name ? demangle_name(linkage_name) : nullptr;
        die = die_get_declaration(&parent);
        bool is_scope = is_function || tag == DW_TAG_namespace || tag == DW_TAG_module ||
                        tag == DW_TAG_enumeration_type || die_is_class(&die);
        const char *scope_name = demangled_name ? demangled_name : get_unqualified_name(&die);
        if (is_scope && scope_name)
            g_string_prepend(g_string_prepend(name, "::"), scope_name);
        if (demangled_name)
            return;
    }
}

char *die_name_get_qualified_name(Module *module, Dwarf_Die *die) {
    Dwarf_Die declaration = die_get_declaration(die);
    const char *unqualified_name = get_unqualified_name(die);
    int language = die_get_language(&declaration);
    if (!unqualified_name || is_c_language(language))
        return g_strdup(unqualified_name);
    g_autoptr(GString) name = g_string_new(unqualified_name);
    prepend_scope_names(module, declaration, name);
    return language == DW_LANG_Rust ? g_strdup(name->str) : cxx_name_normalize(name->str);
}
