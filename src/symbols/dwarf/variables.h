/* The locations and types of a program's variables at an instruction. */
#pragma once

#include "arch/x86_64/symbols/machine.h"
#include "symbols/dwarf/die_type.h"
#include "symbols/dwarf/units.h"

constexpr int REGISTER_NONE = -1;

/* The register `base`, by DWARF number, or, if `is_memory`, the memory at `base` + `offset`. If
 * `base` is REGISTER_NONE, `offset` is an absolute address. */
typedef struct {
    bool is_memory;
    int base;
    int64_t offset;
} VariableLocation;

typedef struct {
    VariableLocation location;
    DieType type;
    const Scope *scope;
    bool is_constructor_this; /* it is the `this` of a constructor */
} Variable;

/* Returns an array of the local Variables that are in scope at `address` and have a single
 * location, outermost first. The caller owns the array. */
GArray *variables_list_locals(Unit *unit, uint64_t address);

/* Returns the type of the scalar at `address`, or the null type unless `unit` declares the global
 * variable that contains it. */
DieType variables_get_global_type(Unit *unit, uint64_t address);

/* Returns the class of which `function_scope` is a constructor, or the null type. */
DieType variables_get_constructed_class(Scope *function_scope);
