/* An address index of a module's compilation units, and of the functions and inlined calls in them.
 * Each level is indexed by the first lookup of an address inside it. */
#pragma once

#include "symbols/dwarf/split_ranges.h"
#include "symbols/elf/debug_search.h"
#include "symbols/elf/range_map.h"

typedef struct Scope Scope;

/* The code of one function, or of one inlined call. */
struct Scope {
    Dwarf_Die die;
    Scope *caller;            /* the scope into which it is inlined, or null */
    uint64_t entry;           /* the start of its first range */
    RangeMap *inlined_scopes; /* its directly nested Scopes */

    /* Set by lines.c on first use. */
    bool is_resolved;
    unsigned call_line;
    const char *call_file;
    const char *name;
    const char *linkage_name;
};

typedef struct {
    Module *module;
    Dwarf_Die root;        /* has the line table */
    Dwarf_Die tree;        /* see unit_get_tree() */
    DebugFile *split_file; /* or null */
    RangeMap *functions;
    /* The `addr` of a declaration -> GSList of its out-of-line Scopes. */
    GHashTable *instances_by_declaration;
    GPtrArray *scopes;   /* owns the Scopes */
    GHashTable *paths;   /* libdw's file name -> full path */
    GHashTable *globals; /* name -> DIE; built by variables.c */
} Unit;

/* Returns every Unit that has code. `module` owns the array. */
const GPtrArray *units_get_all_units(Module *module);

/* Returns the Unit that contains `address`, or null. */
Unit *units_find_unit_by_address(Module *module, uint64_t address);

/* Returns the root of the unit's DIE tree: `root`, or the root of the split unit in a .dwo file. */
Dwarf_Die *unit_get_tree(Unit *unit);

/* Returns the innermost scope that contains `address`, or null. */
Scope *unit_find_scope(Unit *unit, uint64_t address);

/* Appends to `ranges` the Ranges of `die`, a DIE of `unit`, except for code that the linker
 * discarded. */
void unit_get_ranges(Unit *unit, Dwarf_Die *die, GArray *ranges);

/* unit_resolve_path() and unit_resolve_file_index() return the full path for a `name` or
 * `file_index` from the unit's line table, or null. The module owns the result. */
const char *unit_resolve_path(Unit *unit, const char *name);
const char *unit_resolve_file_index(Unit *unit, uint64_t file_index);

/* Returns whether the unit's line table has a file whose full path is `path`. */
bool unit_has_file(Unit *unit, const char *path);

/* Returns the full path of the file `name` relative to the compilation directory `directory`, which
 * may be null. The caller frees the result with g_free(). */
char *units_build_full_path(const char *directory, const char *name);
