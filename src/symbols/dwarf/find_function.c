/* Resolves a user-supplied function name to addresses: lines_find_function() and
 * lines_find_calls(). */
#include "symbols/dwarf/lines.h"

#include <string.h>

#include "base/for_each.h"
#include "symbols/dwarf/die.h"
#include "symbols/dwarf/units.h"
#include "symbols/elf/symtab.h"
#include "symbols/names/demangle.h"

/* In increasing order of precedence. Only matches of the highest rank are returned, so that "free"
 * does not also match Pool::free. */
typedef enum { MATCH_NONE, MATCH_UNQUALIFIED, MATCH_EXACT } MatchRank;

typedef struct {
    Module *module;
    const char *name;
    char *identifier; /* a substring of every mangled form of `name` */
    MatchRank best_rank;
    GArray *addresses;
    unsigned first_index; /* of the `addresses` that the search has appended */
} FunctionSearch;

static char *strip_template_arguments(const char *name) {
    GString *stripped_name = g_string_new(nullptr);
    for (int depth = 0; *name; name++) {
        if (depth == 0 && g_str_has_prefix(name, "operator"))
            return g_string_free(g_string_append(stripped_name, name), false);
        depth += *name == '<';
        if (depth == 0)
            g_string_append_c(stripped_name, *name);
        depth -= *name == '>' && depth > 0;
    }
    return g_string_free(stripped_name, false);
}

static MatchRank match_suffix(const char *name, const char *query) {
    if (!g_str_has_suffix(name, query))
        return MATCH_NONE;
    size_t suffix_offset = strlen(name) - strlen(query);
    if (suffix_offset == 0)
        return MATCH_EXACT;
    return name[suffix_offset - 1] == ':' ? MATCH_UNQUALIFIED : MATCH_NONE;
}

static MatchRank match_name(const char *name, const char *query) {
    g_autofree char *stripped_name = strip_template_arguments(name);
    return MAX(match_suffix(name, query), match_suffix(stripped_name, query));
}

/* Returns whether the source name of `symbol` is available only from the debug information. */
static bool is_named_only_in_dwarf(const char *symbol, const char *identifier) {
    return g_str_has_prefix(symbol, "MAIN__") || g_str_has_prefix(symbol, ".omp_outlined.") ||
           (g_str_has_prefix(symbol, identifier) && symbol[strlen(identifier)] == '_' &&
            strchr(".", symbol[strlen(identifier) + 1]));
}

static MatchRank match_symbol(const FunctionSearch *search, const Symbol *symbol) {
    if (strcmp(symbol->name, search->name) == 0)
        return MATCH_EXACT;
    if (demangle_is_fragment(symbol->name))
        return MATCH_NONE;
    if (is_named_only_in_dwarf(symbol->name, search->identifier)) {
        g_autoptr(GArray) frames = g_array_new(false, false, sizeof(SourceFrame));
        lines_get_frames(search->module, symbol->address, frames);
        const char *name = g_array_index(frames, SourceFrame, frames->len - 1).function_name;
        return name ? match_name(name, search->name) : MATCH_NONE;
    }
    if (!strstr(symbol->name, search->identifier))
        return MATCH_NONE;
    g_autofree char *name = demangle_name(symbol->name);
    if (!strchr(search->name, '(') || strstr(name, search->name))
        return match_name(name, search->name);
    g_autofree char *signature = demangle_signature(symbol->name);
    return match_suffix(signature, search->name);
}

static void add_symbol_if_matching(const Symbol *symbol, void *data) {
    FunctionSearch *search = data;
    GArray *addresses = search->addresses;
    MatchRank rank = match_symbol(search, symbol);
    if (rank == MATCH_NONE || rank < search->best_rank)
        return;
    if (rank > search->best_rank)
        g_array_set_size(addresses, search->first_index);
    search->best_rank = rank;
    if (addresses->len == search->first_index ||
        g_array_index(addresses, uint64_t, addresses->len - 1) != symbol->address)
        g_array_append_val(addresses, symbol->address);
}

/* Returns the last identifier in `name`, or "" if there is none. Filtering by it avoids demangling
 * most symbols. */
static char *copy_last_identifier(const char *name) {
    g_autofree char *stripped_name = strip_template_arguments(name);
    if (strstr(stripped_name, "operator") || strchr(stripped_name, '(') ||
        strchr(stripped_name, '{'))
        return g_strdup("");
    const char *colon = strrchr(stripped_name, ':');
    const char *identifier = colon ? colon + 1 : stripped_name;
    identifier += *identifier == '~';
    return g_strndup(identifier, strcspn(identifier, "."));
}

void lines_find_function(Module *module, const char *name, GArray *addresses) {
    g_autofree char *identifier = copy_last_identifier(name);
    FunctionSearch search = {module, name, identifier, MATCH_NONE, addresses, addresses->len};
    if (name[0])
        symtab_for_each_function(module, add_symbol_if_matching, &search);
}

static void add_inlined_call_if_matching(FunctionSearch *search, Unit *unit, Dwarf_Die *call_die) {
    const char *identifier = dwarf_diename(call_die);
    if (!identifier || !g_str_has_prefix(identifier + (*identifier == '~'), search->identifier))
        return;
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(Range));
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(SourceFrame));
    unit_get_ranges(unit, call_die, ranges);
    if (!ranges->len)
        return;
    Dwarf_Addr entry_address = g_array_index(ranges, Range, 0).start;
    lines_get_frames(search->module, entry_address, frames);
    /* Prefer DW_AT_entry_pc: the first range may be a cold path, or code hoisted out of a loop. */
    dwarf_formaddr(dwarf_attr(call_die, DW_AT_entry_pc, &(Dwarf_Attribute){}), &entry_address);
    for (guint i = 0; i + 1 < frames->len; i++) {
        const char *name = g_array_index(frames, SourceFrame, i).function_name;
        if (name && match_name(name, search->name) >= search->best_rank) {
            g_array_append_val(search->addresses, entry_address);
            return;
        }
    }
}

static void search_inlined_calls(FunctionSearch *search, Unit *unit, Dwarf_Die *parent,
                                 unsigned depth) {
    DIE_FOR_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine)
            add_inlined_call_if_matching(search, unit, &child);
        if (depth < DIE_MAX_DEPTH &&
            (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_subprogram ||
             tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module))
            search_inlined_calls(search, unit, &child, depth + 1);
    }
}

void lines_find_calls(Module *module, const char *name, GArray *addresses) {
    g_autofree char *identifier = copy_last_identifier(name);
    FunctionSearch search = {module,    name,          identifier, MATCH_UNQUALIFIED,
                             addresses, addresses->len};
    if (!name[0])
        return;
    symtab_for_each_function(module, add_symbol_if_matching, &search);
    const GPtrArray *units = units_get_all_units(module);
    FOR_EACH_POINTER (Unit, unit, units)
        search_inlined_calls(&search, unit, unit_get_tree(unit), 0);
}
