/* The canonical name of a function, which is the same whether or not it is inlined and whether or
 * not it has debug information. */
#pragma once

#include "symbols/dwarf/units.h"
#include "symbols/elf/symtab.h"

/* The module owns `name` and `linkage_name`, each of which may be null. */
typedef struct {
    const char *name;
    const char *linkage_name;
} FunctionName;

/* Returns the name of `symbol` in `module`. Both strings are null if `symbol` is null. */
FunctionName function_name_get_for_symbol(Module *module, const Symbol *symbol);

/* Returns the name of the function or inlined call `scope`, which belongs to `unit`. */
FunctionName function_name_get_for_scope(Unit *unit, Scope *scope);
