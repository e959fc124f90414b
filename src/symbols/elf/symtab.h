/* Looks up and enumerates a module's ELF symbols. The module owns them. */
#pragma once

#include "symbols/elf/module.h"

typedef struct {
    const char *name; /* mangled, without a version suffix */
    uint64_t address;
    uint64_t size;
    bool is_function;
    bool is_local; /* static or hidden */
} Symbol;

/* Returns the function or variable that contains `address`, under its preferred alias; or null.
 * Includes the symbols of a separate debug file. */
const Symbol *symtab_find_symbol(Module *module, uint64_t address);

typedef void SymbolVisitor(const Symbol *symbol, void *data);

/* Calls `visitor` for each alias of each function in the file's own symbol table, unsorted and
 * without opening a debug file. Skips IFUNCs. `symbol` is valid only during the call. */
void symtab_for_each_own_function(Module *module, SymbolVisitor *visitor, void *data);

/* Calls `visitor` for each alias of each function that symtab_find_symbol() can return, in address
 * order. Skips IFUNCs and PLT entries. */
void symtab_for_each_function(Module *module, SymbolVisitor *visitor, void *data);
