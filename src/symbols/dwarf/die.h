/* Accessors for a DWARF debugging information entry (DIE). */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdint.h>

/* Nesting or a chain of references that exceeds DIE_MAX_DEPTH is treated as a corrupt file. */
constexpr int DIE_MAX_DEPTH = 256;

/* Declares `child`, and sets it to each child DIE of `parent`. */
#define DIE_FOR_EACH_CHILD(child, parent)                                                          \
    for (Dwarf_Die child, *child##_more = dwarf_child(parent, &(child)) == 0 ? &(child) : nullptr; \
         child##_more;                                                                             \
         child##_more = dwarf_siblingof(&(child), &(child)) == 0 ? &(child) : nullptr)

/* Returns a string attribute of `die` itself, or null. */
const char *die_get_own_string(Dwarf_Die *die, unsigned attribute);

/* die_get_unsigned_attribute(), die_get_reference() and die_get_linkage_name() look up `attribute`
 * or the linkage name in `die`, and also in the DIEs that DW_AT_abstract_origin and
 * DW_AT_specification refer to. They return 0, false and null if it is missing. */
uint64_t die_get_unsigned_attribute(Dwarf_Die *die, unsigned attribute);
bool die_get_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
const char *die_get_linkage_name(Dwarf_Die *die);

/* Returns the DIE that declares a function or type: the last in the chain of DW_AT_abstract_origin
 * and DW_AT_specification references from `die`. */
Dwarf_Die die_get_declaration(Dwarf_Die *die);

/* Returns whether `die` is a class, struct or union. */
bool die_is_class(Dwarf_Die *die);

/* Returns whether the unit of `die` is written in Fortran. */
bool die_is_fortran(Dwarf_Die *die);

/* Returns the DW_LANG_ constant of the unit of `die`, or -1. */
int die_get_language(Dwarf_Die *die);
