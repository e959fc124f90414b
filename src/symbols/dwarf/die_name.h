/* Builds qualified names from the DIEs that enclose a DIE. */
#pragma once

#include "symbols/dwarf/die.h"
#include "symbols/elf/module.h"

/* Sets `parent` to the DIE that contains `die`. Returns false for the root of a unit. */
bool die_name_find_parent(Module *module, Dwarf_Die *die, Dwarf_Die *parent);

/* Returns the name of a function or type, qualified by the enclosing namespaces, classes and
 * functions; null if it has no name. The caller frees the result. */
char *die_name_get_qualified_name(Module *module, Dwarf_Die *die);
