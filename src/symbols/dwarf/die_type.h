/* Queries on the types that debug information describes. */
#pragma once

#include "symbols/dwarf/die.h"
#include "symbols/elf/module.h"

/* A type's DIE, or the null type if `addr` is null. Every function accepts the null type, and then
 * returns the null type, 0, false or null. */
typedef Dwarf_Die DieType;

/* Returns the type of a variable or member, or the return type of a function. */
DieType die_type_get_declared_type(Dwarf_Die *die);

/* Returns the type that a pointer or reference points to; the null type for void * and for a
 * non-pointer. */
DieType die_type_get_pointee(DieType type);

/* Returns the type of the scalar at byte `offset` in a value of `type`. Returns the null type
 * inside a union, whose active member is known only at run time. */
DieType die_type_find_scalar(DieType type, uint64_t offset);

/* Returns the size in bytes, or 0 if it is unknown. */
uint64_t die_type_get_size(DieType type);

/* Returns whether `type` is a class, struct or union, ignoring typedefs and qualifiers. */
bool die_type_is_class(DieType type);

/* Returns whether `type` is a class that has a vtable. */
bool die_type_is_polymorphic(DieType type);

/* Returns the name without qualifiers and typedefs, or null. An array is named by its element type.
 * The caller frees the result with g_free(). */
char *die_type_format_name(Module *module, DieType type);
