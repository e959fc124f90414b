#include "symbols/code/disasm.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/code/function_bounds.h"
#include "symbols/elf/module_internal.h"
#include "symbols/elf/symtab.h"
#include "symbols/names/demangle.h"

static void index_fragment(const Symbol *symbol, void *fragments) {
    g_autofree char *function_symbol = demangle_strip_fragment_suffix(symbol->name);
    GPtrArray *symbols = g_hash_table_lookup(fragments, function_symbol);
    if (!symbols) {
        symbols = g_ptr_array_sized_new(1);
        g_hash_table_insert(fragments, g_steal_pointer(&function_symbol), symbols);
    }
    /* Aliases of one address are visited consecutively. */
    if (symbols->len == 0 ||
        ((const Symbol *)symbols->pdata[symbols->len - 1])->address != symbol->address)
        g_ptr_array_add(symbols, (void *)symbol);
}

/* Returns a map from each function's symbol name to the Symbols of the function and its fragments,
 * sorted by address. */
static void *index_fragments(Module *module) {
    GHashTable *fragments =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    symtab_for_each_function(module, index_fragment, fragments);
    return fragments;
}

void disasm_decode_function(Module *module, uint64_t address, GArray *instructions) {
    static const ModulePart fragments_part = {index_fragments, (GDestroyNotify)g_hash_table_unref};
    const Symbol *symbol = symtab_find_symbol(module, address);
    g_autofree char *function_symbol =
        symbol && symbol->is_function ? demangle_strip_fragment_suffix(symbol->name) : nullptr;
    const GPtrArray *fragments =
        function_symbol
            ? g_hash_table_lookup(module_get_part(module, &fragments_part), function_symbol)
            : nullptr;
    unsigned initial_instruction_count = instructions->len;
    for (unsigned i = 0; fragments && i < fragments->len; i++) {
        const Symbol *fragment = fragments->pdata[i];
        disasm_decode_range(module, fragment->address, fragment->address + fragment->size,
                            instructions);
    }
    uint64_t start, end;
    if (instructions->len == initial_instruction_count &&
        function_bounds_find(module, address, &start, &end))
        disasm_decode_range(module, start, end, instructions);
}

char *disasm_format_target(Module *module, uint64_t target) {
    const Symbol *symbol = symtab_find_symbol(module, target);
    if (!symbol)
        return nullptr;
    g_autofree char *name = demangle_name(symbol->name);
    const char *suffix = strstr(symbol->name, ".cold") ? ".cold" : "";
    if (target == symbol->address)
        return g_strconcat(name, suffix, nullptr);
    return g_strdup_printf("%s%s+0x%" PRIx64, name, suffix, target - symbol->address);
}
