#include "symbols/code/result_flow.h"

#include "arch/x86_64/symbols/machine.h"
#include "arch/x86_64/symbols/module_instruction.h"
#include "base/for_each.h"
#include "symbols/code/function_bounds.h"
#include "symbols/dwarf/variables.h"
#include "symbols/elf/symtab.h"

/* The total over all paths. The first use of a new block is almost always within MAX_INSTRUCTIONS
 * of the call. */
constexpr int MAX_INSTRUCTIONS = 96;
constexpr int MAX_SLOTS = 8;
constexpr int CALL_SIZE = 5;
constexpr int ARRAY_COOKIE_SIZE = 8;

/* The state at one instruction of one control flow path. */
typedef struct {
    unsigned register_mask;            /* the registers that contain the pointer */
    VariableLocation slots[MAX_SLOTS]; /* stack slots that contain it; unused unless `is_memory` */
    DieType register_types[DWARF_REGISTER_COUNT]; /* the types of other values in registers */
    bool is_null_tested; /* the flags were set by a null test of the pointer */
} PathState;

typedef struct {
    Unit *unit; /* or null */
    Module *module;
    Scope *call_scope;
    Range code_range; /* of the function, or of its cold fragment */
    bool is_array;    /* the callee is operator new[] */
    GHashTable *visited_addresses;
    GArray *variables; /* at the current instruction */
    ResultFlow *flow;
} FlowAnalysis;

static int get_dwarf_register(ZydisRegister register_id) {
    /* In Zydis's order. */
    static const int dwarf_numbers[] = {
        DWARF_RAX, DWARF_RCX, DWARF_RDX, DWARF_RBX, DWARF_RSP, DWARF_RBP, DWARF_RSI, DWARF_RDI,
        DWARF_R8,  DWARF_R9,  DWARF_R10, DWARF_R11, DWARF_R12, DWARF_R13, DWARF_R14, DWARF_R15};
    unsigned index = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, register_id) -
                     ZYDIS_REGISTER_RAX;
    return index < DWARF_REGISTER_COUNT ? dwarf_numbers[index] : REGISTER_NONE;
}

/* Ignores an index register: the result is then in the array's first element, which has the same
 * type. */
static VariableLocation get_operand_location(const ModuleInstruction *instruction, unsigned index) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return (VariableLocation){false, get_dwarf_register(operand->reg.value)};
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.segment == ZYDIS_REGISTER_FS)
        return (VariableLocation){false, REGISTER_NONE};
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        return (VariableLocation){true, REGISTER_NONE,
                                  (int64_t)module_instruction_get_target(instruction)};
    return (VariableLocation){true, get_dwarf_register(operand->mem.base), operand->mem.disp.value};
}

static bool is_same_location(VariableLocation a, VariableLocation b) {
    return a.is_memory == b.is_memory && a.base == b.base && a.offset == b.offset;
}

static bool contains_pointer(const PathState *path, VariableLocation location) {
    if (!location.is_memory)
        return location.base != REGISTER_NONE && (path->register_mask >> location.base & 1);
    for (unsigned i = 0; i < MAX_SLOTS; i++)
        if (is_same_location(path->slots[i], location))
            return true;
    return false;
}

static void invalidate_location(PathState *path, VariableLocation location) {
    if (!location.is_memory && location.base != REGISTER_NONE) {
        path->register_mask &= ~(1U << location.base);
        path->register_types[location.base] = (DieType){};
    }
    for (unsigned i = 0; i < MAX_SLOTS; i++)
        if (location.is_memory ? is_same_location(path->slots[i], location)
                               : path->slots[i].base == location.base)
            path->slots[i] = (VariableLocation){};
}

static void mark_pointer_location(PathState *path, VariableLocation location) {
    if (!location.is_memory && location.base != REGISTER_NONE)
        path->register_mask |= 1U << location.base;
    for (unsigned i = 0; location.is_memory && i < MAX_SLOTS; i++)
        if (!path->slots[i].is_memory) {
            path->slots[i] = location;
            return;
        }
}

static void add_type_hint(FlowAnalysis *analysis, TypeHintKind kind, DieType type) {
    TypeHint hint = {kind, type};
    FOR_EACH (const TypeHint, existing_hint, analysis->flow->hints)
        if (existing_hint->kind == kind && existing_hint->type.addr == type.addr)
            return;
    if (type.addr)
        g_array_append_val(analysis->flow->hints, hint);
}

/* Returns the type of the value at `location`, from a variable that is stored there or from the
 * type of the pointer in its base register. */
static DieType get_value_type(const FlowAnalysis *analysis, const PathState *path,
                              VariableLocation location) {
    FOR_EACH (const Variable, variable, analysis->variables) {
        uint64_t member_offset = (uint64_t)location.offset - variable->location.offset;
        if (variable->location.is_memory == location.is_memory &&
            variable->location.base == location.base &&
            (member_offset == 0 || member_offset < die_type_get_size(variable->type)))
            return die_type_find_scalar(variable->type, member_offset);
    }
    if (location.base == REGISTER_NONE)
        return location.is_memory && analysis->unit
                   ? variables_get_global_type(analysis->unit, location.offset)
                   : (DieType){};
    if (!location.is_memory)
        return path->register_types[location.base];
    DieType pointee = die_type_get_pointee(
        get_value_type(analysis, path, (VariableLocation){false, location.base}));
    return die_type_find_scalar(pointee,
                                die_type_is_class(pointee) ? location.offset : location.offset % 8);
}

static void add_variable_hints(FlowAnalysis *analysis, const PathState *path, uint64_t address) {
    if (!analysis->unit)
        return;
    g_array_unref(analysis->variables);
    analysis->variables = variables_list_locals(analysis->unit, address);
    FOR_EACH (const Variable, variable, analysis->variables) {
        if (!contains_pointer(path, variable->location))
            continue;
        TypeHintKind kind =
            variable->is_constructor_this ? TYPE_HINT_CONSTRUCTED : TYPE_HINT_PASSED;
        for (const Scope *scope = analysis->call_scope; scope; scope = scope->caller)
            if (scope == variable->scope)
                kind = TYPE_HINT_STORED;
        add_type_hint(analysis, kind,
                      die_type_get_pointee(die_type_find_scalar(variable->type, 0)));
    }
}

static void simulate_move(FlowAnalysis *analysis, PathState *path,
                          const ModuleInstruction *instruction, VariableLocation destination,
                          VariableLocation source) {
    bool is_pointer = contains_pointer(path, source);
    bool is_indexed =
        destination.is_memory && instruction->operands[0].mem.index != ZYDIS_REGISTER_NONE;
    DieType type =
        is_pointer || destination.is_memory ? (DieType){} : get_value_type(analysis, path, source);
    bool is_in_frame =
        destination.base == DWARF_RSP || (destination.base == DWARF_RBP && destination.offset < 0);
    /* A block that points into itself, as a short std::string does, gives no type hint. */
    if (is_pointer && destination.is_memory &&
        !contains_pointer(path, (VariableLocation){false, destination.base})) {
        add_type_hint(analysis, TYPE_HINT_STORED,
                      die_type_get_pointee(get_value_type(analysis, path, destination)));
        analysis->flow->is_retained |= !is_in_frame;
    }
    invalidate_location(path, destination);
    if (is_pointer && (!destination.is_memory || (is_in_frame && !is_indexed)))
        mark_pointer_location(path, destination);
    if (!destination.is_memory && destination.base != REGISTER_NONE)
        path->register_types[destination.base] = type;
}

static const char *get_callee_name(Module *module, const ModuleInstruction *instruction) {
    const Symbol *symbol = symtab_find_symbol(module, module_instruction_get_target(instruction));
    return symbol ? symbol->name : "";
}

static bool is_argument_returned(const char *callee_name) {
    return g_regex_match_simple("^_*(mem(set|cpy|move)|strn?cpy)(_chk)?(@plt)?$", callee_name, 0,
                                0);
}

/* Returns the function into which `scope` is inlined, or else `scope`, which may be null. */
static Scope *get_outermost_scope(Scope *scope) {
    while (scope && scope->caller)
        scope = scope->caller;
    return scope;
}

static void simulate_call(FlowAnalysis *analysis, PathState *path,
                          const ModuleInstruction *instruction) {
    bool is_argument = contains_pointer(path, (VariableLocation){false, DWARF_RDI});
    uint64_t target = module_instruction_get_target(instruction);
    Unit *unit = is_argument ? units_find_unit_by_address(analysis->module, target) : nullptr;
    Scope *callee = unit ? get_outermost_scope(unit_find_scope(unit, target)) : nullptr;
    if (callee)
        add_type_hint(analysis, TYPE_HINT_CONSTRUCTED, variables_get_constructed_class(callee));
    for (int register_number = 0; register_number < DWARF_R12; register_number++)
        if (register_number != DWARF_RBX && register_number != DWARF_RBP &&
            register_number != DWARF_RSP)
            invalidate_location(path, (VariableLocation){false, register_number});
    if (is_argument && is_argument_returned(get_callee_name(analysis->module, instruction)))
        mark_pointer_location(path, (VariableLocation){false, DWARF_RAX});
}

static void simulate_return(FlowAnalysis *analysis, const PathState *path) {
    if (!contains_pointer(path, (VariableLocation){false, DWARF_RAX}))
        return;
    analysis->flow->is_returned = true;
    Scope *function_scope = get_outermost_scope(analysis->call_scope);
    /* Only a pointer type gives a hint: a class that is returned in memory also leaves its address
     * in rax. */
    if (function_scope)
        add_type_hint(analysis, TYPE_HINT_STORED,
                      die_type_get_pointee(die_type_get_declared_type(&function_scope->die)));
}

/* Simulates an instruction that always falls through. */
static void simulate_non_branch(FlowAnalysis *analysis, PathState *path,
                                const ModuleInstruction *instruction) {
    ZydisMnemonic mnemonic = instruction->info.mnemonic;
    const ZydisDecodedOperand *operands = instruction->operands;
    bool is_binary_64_bit = instruction->info.operand_count_visible == 2 && operands[0].size == 64;
    if (is_binary_64_bit) {
        VariableLocation destination = get_operand_location(instruction, 0),
                         source = get_operand_location(instruction, 1);
        if (mnemonic == ZYDIS_MNEMONIC_MOV) {
            simulate_move(analysis, path, instruction, destination, source);
            return;
        }
        if (mnemonic == ZYDIS_MNEMONIC_LEA && analysis->is_array &&
            source.offset == ARRAY_COOKIE_SIZE) {
            simulate_move(analysis, path, instruction, destination,
                          (VariableLocation){false, source.base});
            return;
        }
        bool is_immediate = operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
        if (mnemonic == ZYDIS_MNEMONIC_ADD && analysis->is_array && is_immediate &&
            operands[1].imm.value.u == ARRAY_COOKIE_SIZE)
            return;
        if (mnemonic == ZYDIS_MNEMONIC_TEST
                ? is_same_location(destination, source)
                : mnemonic == ZYDIS_MNEMONIC_CMP && is_immediate && operands[1].imm.value.u == 0) {
            path->is_null_tested = contains_pointer(path, destination);
            return;
        }
    }
    if (instruction->info.attributes & ZYDIS_ATTRIB_CPUFLAG_ACCESS)
        path->is_null_tested = false;
    for (unsigned i = 0; i < instruction->info.operand_count; i++)
        if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            invalidate_location(path, get_operand_location(instruction, i));
}

static void analyze_path(FlowAnalysis *analysis, PathState path, uint64_t address);

/* Returns the address at which `path` continues, or 0. Skips a branch on which the pointer is null,
 * because its register is reused for other values there. */
static uint64_t simulate_conditional_branch(FlowAnalysis *analysis, const PathState *path,
                                            const ModuleInstruction *instruction) {
    uint64_t next_address = instruction->address + instruction->info.length;
    if (path->is_null_tested && instruction->info.mnemonic == ZYDIS_MNEMONIC_JZ)
        return next_address;
    if (!path->is_null_tested || instruction->info.mnemonic != ZYDIS_MNEMONIC_JNZ)
        analyze_path(analysis, *path, next_address);
    return module_instruction_get_target(instruction);
}

static uint64_t simulate_instruction(FlowAnalysis *analysis, PathState *path,
                                     const ModuleInstruction *instruction) {
    uint64_t target = module_instruction_get_target(instruction);
    switch (instruction->info.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return simulate_conditional_branch(analysis, path, instruction);
    case ZYDIS_CATEGORY_UNCOND_BR:
        if (range_contains_address(analysis->code_range, target))
            return target;
        simulate_call(analysis, path, instruction);
        simulate_return(analysis, path);
        return 0;
    case ZYDIS_CATEGORY_RET:
        simulate_return(analysis, path);
        return 0;
    case ZYDIS_CATEGORY_CALL:
        simulate_call(analysis, path, instruction);
        path->is_null_tested = false;
        break;
    default:
        simulate_non_branch(analysis, path, instruction);
    }
    return instruction->address + instruction->info.length;
}

static void analyze_path(FlowAnalysis *analysis, PathState path, uint64_t address) {
    ModuleInstruction instruction;
    while (range_contains_address(analysis->code_range, address) &&
           g_hash_table_size(analysis->visited_addresses) < MAX_INSTRUCTIONS &&
           g_hash_table_add(analysis->visited_addresses, GSIZE_TO_POINTER(address)) &&
           module_instruction_decode(analysis->module, address, &instruction)) {
        add_variable_hints(analysis, &path, address);
        address = simulate_instruction(analysis, &path, &instruction);
    }
}

ResultFlow *result_flow_analyze_call(Module *module, uint64_t return_address) {
    ResultFlow *flow = g_new0(ResultFlow, 1);
    flow->hints = g_array_new(false, false, sizeof(TypeHint));
    FlowAnalysis analysis = {units_find_unit_by_address(module, return_address - 1), module,
                             .flow = flow};
    if (!function_bounds_find(module, return_address - 1, &analysis.code_range.start,
                              &analysis.code_range.end))
        return flow;
    analysis.call_scope =
        analysis.unit ? unit_find_scope(analysis.unit, return_address - 1) : nullptr;

    ModuleInstruction call_instruction;
    bool is_direct_call =
        module_instruction_decode(module, return_address - CALL_SIZE, &call_instruction) &&
        call_instruction.info.length == CALL_SIZE;
    const char *callee_name = is_direct_call ? get_callee_name(module, &call_instruction) : "";
    flow->is_single_object = g_str_has_prefix(callee_name, "_Znwm");
    analysis.is_array = g_str_has_prefix(callee_name, "_Znam");
    /* posix_memalign() returns a status, and stores the pointer through its first argument. */
    if (g_str_has_prefix(callee_name, "posix_memalign"))
        return flow;
    analysis.visited_addresses = g_hash_table_new(nullptr, nullptr);
    analysis.variables = g_array_new(false, false, sizeof(Variable));
    analyze_path(&analysis, (PathState){.register_mask = 1U << DWARF_RAX}, return_address);
    g_array_unref(analysis.variables);
    g_hash_table_unref(analysis.visited_addresses);
    return flow;
}

void result_flow_free(ResultFlow *flow) {
    g_array_unref(flow->hints);
    g_free(flow);
}
