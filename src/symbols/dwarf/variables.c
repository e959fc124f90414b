#include "symbols/dwarf/variables.h"

#include <stdlib.h>
#include <string.h>

#include "base/for_each.h"
#include "symbols/dwarf/die_name.h"
#include "symbols/elf/symtab.h"
#include "symbols/names/demangle.h"

typedef struct {
    Unit *unit;
    uint64_t address;
    VariableLocation frame_base; /* the base is this location's address, not its contents */
    GArray *variables;
} LocalsQuery;

static const VariableLocation unknown_location = {.base = REGISTER_NONE};

static bool get_single_operation(Dwarf_Die *die, unsigned attribute, uint64_t address,
                                 Dwarf_Op *operation) {
    Dwarf_Attribute location;
    uint8_t unit_type = 0;
    dwarf_cu_info(die->cu, nullptr, &unit_type, nullptr, nullptr, nullptr, nullptr, nullptr);
    /* libdw would read a split unit's location lists without the skeleton's address table. */
    if (!dwarf_attr(die, attribute, &location) ||
        (unit_type == DW_UT_split_compile && location.form != DW_FORM_exprloc))
        return false;
    Dwarf_Op *operations;
    size_t operation_count;
    if (dwarf_getlocation_addr(&location, address, &operations, &operation_count, 1) != 1)
        return false;
    /* A class that contains only a pointer, such as unique_ptr, can be described as one
     * DW_OP_piece. */
    if (operation_count != 1 && !(operation_count == 2 && operations[1].atom == DW_OP_piece))
        return false;
    *operation = operations[0];
    return true;
}

static void *load_cfi(Module *module) {
    return dwarf_getcfi_elf(module_get_elf(module));
}

static void free_cfi(void *cfi) {
    dwarf_cfi_end(cfi);
}

static VariableLocation get_cfa_location(Module *module, uint64_t address) {
    static const ModulePart cfi_part = {load_cfi, free_cfi};
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(module_get_part(module, &cfi_part), address, &frame) != 0)
        return unknown_location;
    Dwarf_Op *rule;
    size_t operation_count;
    VariableLocation location = unknown_location;
    if (dwarf_frame_cfa(frame, &rule, &operation_count) == 0 && operation_count == 1 &&
        rule->atom == DW_OP_bregx && rule->number < DWARF_REGISTER_COUNT)
        location = (VariableLocation){true, (int)rule->number, (int64_t)rule->number2};
    free(frame);
    return location;
}

static VariableLocation decode_location(const Dwarf_Op *operation, VariableLocation frame_base) {
    unsigned atom = operation->atom;
    int64_t operand = (int64_t)operation->number;
    if (atom - DW_OP_reg0 < DWARF_REGISTER_COUNT)
        return (VariableLocation){false, (int)(atom - DW_OP_reg0)};
    if (atom - DW_OP_breg0 < DWARF_REGISTER_COUNT)
        return (VariableLocation){true, (int)(atom - DW_OP_breg0), operand};
    if (atom == DW_OP_fbreg && frame_base.base != REGISTER_NONE)
        return (VariableLocation){true, frame_base.base,
                                  (int64_t)(frame_base.offset + operation->number)};
    return atom == DW_OP_addr ? (VariableLocation){true, REGISTER_NONE, operand} : unknown_location;
}

static VariableLocation get_frame_base(Unit *unit, Dwarf_Die *function_die, uint64_t address) {
    Dwarf_Op operation;
    if (!get_single_operation(function_die, DW_AT_frame_base, address, &operation))
        return unknown_location;
    return operation.atom == DW_OP_call_frame_cfa ? get_cfa_location(unit->module, address)
                                                  : decode_location(&operation, unknown_location);
}

DieType variables_get_constructed_class(Scope *function_scope) {
    Dwarf_Die declaration = die_get_declaration(&function_scope->die);
    const char *name = dwarf_diename(&declaration);
    DIE_FOR_EACH_CHILD (parameter, &declaration) {
        if (!name || dwarf_tag(&parameter) != DW_TAG_formal_parameter)
            continue;
        if (!dwarf_hasattr(&parameter, DW_AT_artificial))
            break;
        DieType class_type = die_type_get_pointee(die_type_get_declared_type(&parameter));
        const char *class_name = class_type.addr ? dwarf_diename(&class_type) : nullptr;
        size_t length = strcspn(name, "<");
        bool is_constructor = class_name && strcspn(class_name, "<") == length &&
                              strncmp(name, class_name, length) == 0;
        return is_constructor ? class_type : (DieType){};
    }
    return (DieType){};
}

static bool block_contains_address(const LocalsQuery *query, Dwarf_Die *block) {
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(Range));
    unit_get_ranges(query->unit, block, ranges);
    FOR_EACH (const Range, range, ranges)
        if (range_contains_address(*range, query->address))
            return true;
    return ranges->len == 0;
}

static void collect_block_variables(const LocalsQuery *query, Scope *scope, Dwarf_Die *block,
                                    int depth) {
    DIE_FOR_EACH_CHILD (child, block) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_lexical_block && depth < DIE_MAX_DEPTH &&
            block_contains_address(query, &child))
            collect_block_variables(query, scope, &child, depth + 1);
        Dwarf_Op operation;
        if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) ||
            !get_single_operation(&child, DW_AT_location, query->address, &operation))
            continue;
        Variable variable = {decode_location(&operation, query->frame_base),
                             die_type_get_declared_type(&child), scope};
        variable.is_constructor_this = g_strcmp0(dwarf_diename(&child), "this") == 0 &&
                                       variables_get_constructed_class(scope).addr;
        if (variable.location.is_memory || variable.location.base != REGISTER_NONE)
            g_array_append_val(query->variables, variable);
    }
}

GArray *variables_list_locals(Unit *unit, uint64_t address) {
    LocalsQuery query = {unit, address, unknown_location,
                         g_array_new(false, false, sizeof(Variable))};
    g_autoptr(GSList) scopes_outermost_first = nullptr;
    for (Scope *scope = unit_find_scope(unit, address); scope; scope = scope->caller)
        scopes_outermost_first = g_slist_prepend(scopes_outermost_first, scope);
    for (const GSList *link = scopes_outermost_first; link; link = link->next) {
        Scope *scope = link->data;
        if (!scope->caller)
            query.frame_base = get_frame_base(unit, &scope->die, address);
        collect_block_variables(&query, scope, &scope->die, 0);
    }
    return query.variables;
}

static void index_globals(Unit *unit, Dwarf_Die *parent, int depth) {
    DIE_FOR_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_namespace && depth < DIE_MAX_DEPTH)
            index_globals(unit, &child, depth + 1);
        char *name =
            tag == DW_TAG_variable ? die_name_get_qualified_name(unit->module, &child) : nullptr;
        if (name)
            g_hash_table_insert(unit->globals, name, g_memdup2(&child, sizeof child));
    }
}

/* Looks the variable up by name, because a unit has no address for a variable that another unit
 * defines. */
DieType variables_get_global_type(Unit *unit, uint64_t address) {
    const Symbol *symbol = symtab_find_symbol(unit->module, address);
    if (!symbol || symbol->is_function ||
        (strchr(symbol->name, '.') && !strstr(symbol->name, ".lto_priv")))
        return (DieType){};
    if (!unit->globals) {
        unit->globals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        index_globals(unit, unit_get_tree(unit), 0);
    }
    g_autofree char *name = demangle_name(symbol->name);
    Dwarf_Die *variable = g_hash_table_lookup(unit->globals, name);
    return variable ? die_type_find_scalar(die_type_get_declared_type(variable),
                                           address - symbol->address)
                    : (DieType){};
}
