/* Direct access to one symbol table of an ELF file. */
#pragma once

#include "symbols/elf/elf_file.h"

typedef struct {
    const Elf64_Sym *symbols;
    size_t symbol_count; /* 0 if there is no such table */
    const char *string_table;
    size_t string_table_size;
    const Elf64_Versym *versions; /* or null */
} ElfSymbols;

/* Returns the table of `type`, which is SHT_SYMTAB or SHT_DYNSYM. `elf` may be null. */
ElfSymbols elf_symbols_open(Elf *elf, Elf64_Word type);

/* Returns the name of the symbol at `index`, which may end in @VERSION; "" if `index` is
 * invalid. */
static inline const char *elf_symbols_get_name(const ElfSymbols *table, size_t index) {
    bool is_valid =
        index < table->symbol_count && table->symbols[index].st_name < table->string_table_size;
    return is_valid ? table->string_table + table->symbols[index].st_name : "";
}
