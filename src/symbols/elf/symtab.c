#include "symbols/elf/symtab.h"

#include <string.h>

#include "arch/x86_64/symbols/machine.h"
#include "base/for_each.h"
#include "symbols/code/plt.h"
#include "symbols/elf/debug_info.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/mini_debug.h"
#include "symbols/elf/range_map.h"

constexpr int VERSION_HIDDEN = 0x8000;

static bool is_defined(const Elf64_Sym *elf_symbol) {
    return elf_symbol->st_shndx != SHN_UNDEF && elf_symbol->st_shndx != SHN_ABS &&
           elf_symbol->st_name;
}

static Symbol convert_symbol(const Elf64_Sym *elf_symbol, const char *name) {
    unsigned visibility = ELF64_ST_VISIBILITY(elf_symbol->st_other);
    return (Symbol){
        .name = name,
        .address = elf_symbol->st_value,
        .size = elf_symbol->st_size,
        .is_function = ELF64_ST_TYPE(elf_symbol->st_info) != STT_OBJECT,
        .is_local = ELF64_ST_BIND(elf_symbol->st_info) == STB_LOCAL || visibility == STV_HIDDEN ||
                    visibility == STV_INTERNAL,
    };
}

void symtab_for_each_own_function(Module *module, SymbolVisitor *visitor, void *data) {
    /* A complete .symtab includes the symbols of .dynsym. If it is smaller, it was partly
     * stripped. */
    ElfSymbols full_table = elf_symbols_open(module_get_elf(module), SHT_SYMTAB);
    ElfSymbols dynamic_table = elf_symbols_open(module_get_elf(module), SHT_DYNSYM);
    const ElfSymbols *table =
        full_table.symbol_count >= dynamic_table.symbol_count ? &full_table : &dynamic_table;
    for (size_t i = 0; i < table->symbol_count; i++) {
        const Elf64_Sym *elf_symbol = &table->symbols[i];
        if (ELF64_ST_TYPE(elf_symbol->st_info) != STT_FUNC || !is_defined(elf_symbol))
            continue;
        const char *name = elf_symbols_get_name(table, i);
        const char *version = strchr(name, '@');
        g_autofree char *unversioned_name = version ? g_strndup(name, version - name) : nullptr;
        Symbol symbol = convert_symbol(elf_symbol, unversioned_name ? unversioned_name : name);
        visitor(&symbol, data);
    }
}

typedef struct {
    Symbol symbol;
    uint64_t max_end;       /* bounds the inferred size of a symbol whose size is 0 */
    bool is_compat_version; /* a non-default version, which only old programs link to */
    bool is_indirect; /* an IFUNC or a PLT entry, whose implementation is at another address */
} SymbolEntry;

typedef struct {
    GArray *entries; /* sorted by address, then by get_alias_rank() */
    RangeMap *ranges;
} Symtab;

static void add_table(Module *module, GArray *entries, Elf *elf, Elf64_Word table_type) {
    ElfSymbols table = elf_symbols_open(elf, table_type);
    for (size_t i = 0; i < table.symbol_count; i++) {
        const Elf64_Sym *elf_symbol = &table.symbols[i];
        const Elf64_Shdr *section = elf64_getshdr(elf_getscn(elf, elf_symbol->st_shndx));
        if (!is_defined(elf_symbol) || !section || !(section->sh_flags & SHF_ALLOC))
            continue;
        unsigned symbol_type = ELF64_ST_TYPE(elf_symbol->st_info);
        /* Functions written in assembly often have no symbol type. */
        bool is_code_label = symbol_type == STT_NOTYPE && (section->sh_flags & SHF_EXECINSTR);
        if (symbol_type != STT_FUNC && symbol_type != STT_GNU_IFUNC && symbol_type != STT_OBJECT &&
            !is_code_label)
            continue;
        SymbolEntry entry = {
            .symbol = convert_symbol(elf_symbol, elf_symbols_get_name(&table, i)),
            .max_end = symbol_type == STT_OBJECT ? 0 : section->sh_addr + section->sh_size,
            .is_compat_version = table.versions && (table.versions[i] & VERSION_HIDDEN),
            .is_indirect = symbol_type == STT_GNU_IFUNC,
        };
        const char *name = entry.symbol.name;
        const char *version = strchr(name, '@');
        if (version) {
            entry.is_compat_version = version[1] != '@';
            entry.symbol.name = module_intern_string(module, g_strndup(name, version - name));
        }
        g_array_append_val(entries, entry);
    }
}

/* Returns a lower rank for the alias that is more likely to be the public name: "read" ranks before
 * "__read" and "__libc_read". */
static uint64_t get_alias_rank(const SymbolEntry *entry) {
    const char *name = entry->symbol.name;
    uint64_t rank = entry->symbol.size == 0;
    rank = rank << 1 | entry->symbol.is_local;
    rank = rank << 2 | (g_str_has_prefix(name, "_Z") ? 0 : MIN(strspn(name, "_"), 3));
    rank = rank << 1 | entry->is_compat_version;
    /* tcmalloc's tc_new and mimalloc's mi_new are aliases of operator new. */
    rank = rank << 1 | (g_str_has_prefix(name, "tc_") || g_str_has_prefix(name, "mi_"));
    return rank << 32 | strlen(name);
}

static int compare_entries(const void *left, const void *right) {
    const SymbolEntry *a = left, *b = right;
    if (a->symbol.address != b->symbol.address)
        return a->symbol.address < b->symbol.address ? -1 : 1;
    uint64_t rank_a = get_alias_rank(a), rank_b = get_alias_rank(b);
    return rank_a != rank_b ? (rank_a < rank_b ? -1 : 1) : strcmp(a->symbol.name, b->symbol.name);
}

static const char *find_ifunc_name(const GArray *entries, uint64_t address) {
    const SymbolEntry *best_entry = nullptr;
    FOR_EACH (const SymbolEntry, entry, entries) {
        if (entry->symbol.address == address && entry->is_indirect &&
            (!best_entry || compare_entries(entry, best_entry) < 0))
            best_entry = entry;
    }
    return best_entry ? best_entry->symbol.name : "";
}

static void add_plt(Module *module, GArray *entries) {
    g_autoptr(GArray) plt_entries = plt_read_entries(module_get_elf(module));
    FOR_EACH (const PltEntry, plt_entry, plt_entries) {
        const char *target_name =
            plt_entry->resolver ? find_ifunc_name(entries, plt_entry->resolver) : plt_entry->name;
        if (!target_name[0])
            continue;
        SymbolEntry entry = {
            .symbol = {module_intern_string(module, g_strconcat(target_name, "@plt", nullptr)),
                       plt_entry->address, .is_function = true, .is_local = true},
            .max_end = (plt_entry->address / MACHINE_PLT_ENTRY_SIZE + 1) * MACHINE_PLT_ENTRY_SIZE,
            .is_indirect = true,
        };
        g_array_append_val(entries, entry);
    }
}

static void index_entries(Symtab *symtab) {
    SymbolEntry *entries = (SymbolEntry *)symtab->entries->data;
    size_t entry_count = symtab->entries->len;
    uint64_t covered_end = 0;
    for (size_t i = 0, next_index = 0; i < entry_count; i = next_index) {
        Symbol *symbol = &entries[i].symbol;
        while (next_index < entry_count && entries[next_index].symbol.address == symbol->address)
            next_index++;
        /* A symbol of size 0 extends to the next symbol, unless it is a label inside another
         * symbol. */
        if (symbol->size == 0 && symbol->address >= covered_end) {
            uint64_t end =
                MIN(entries[i].max_end,
                    next_index < entry_count ? entries[next_index].symbol.address : UINT64_MAX);
            symbol->size = end > symbol->address ? end - symbol->address : 0;
        }
        covered_end = MAX(covered_end, symbol->address + symbol->size);
        range_map_add(symtab->ranges, symbol->address, symbol->address + symbol->size, symbol);
    }
}

static void *load_symtab(Module *module) {
    Symtab *symtab = g_new(Symtab, 1);
    *symtab = (Symtab){g_array_new(false, false, sizeof(SymbolEntry)), range_map_new()};
    add_table(module, symtab->entries, module_get_elf(module), SHT_DYNSYM);
    add_table(module, symtab->entries, module_get_elf(module), SHT_SYMTAB);
    add_table(module, symtab->entries, debug_info_get_separate_elf(module), SHT_SYMTAB);
    add_table(module, symtab->entries, mini_debug_get_elf(module), SHT_SYMTAB);
    add_plt(module, symtab->entries);
    g_array_sort(symtab->entries, compare_entries);
    index_entries(symtab);
    return symtab;
}

static void free_symtab(void *data) {
    Symtab *symtab = data;
    range_map_free(symtab->ranges);
    g_array_unref(symtab->entries);
    g_free(symtab);
}

static const ModulePart symtab_part = {load_symtab, free_symtab};

const Symbol *symtab_find_symbol(Module *module, uint64_t address) {
    const Symtab *symtab = module_get_part(module, &symtab_part);
    return range_map_find(symtab->ranges, address);
}

void symtab_for_each_function(Module *module, SymbolVisitor *visitor, void *data) {
    const Symtab *symtab = module_get_part(module, &symtab_part);
    FOR_EACH (const SymbolEntry, entry, symtab->entries) {
        if (entry->symbol.is_function && !entry->is_indirect)
            visitor(&entry->symbol, data);
    }
}
