#include "symbols/code/epilogue.h"

#include "arch/x86_64/symbols/module_instruction.h"

/* MAX_INSTRUCTIONS is sufficient for the longest functions of a C library; a search takes less than
 * a millisecond. */
constexpr int MAX_INSTRUCTIONS = 4000;
constexpr int MAX_PATHS = 256;

/* The state of one control flow path. sp equals `offset` plus the value that the base register of
 * `base_rule_kind` had at the start address. */
typedef struct {
    uint64_t address;
    RuleKind base_rule_kind;
    int64_t offset;
    int64_t bp_offset; /* the `offset` at which bp was popped, if `is_bp_popped` */
    bool is_bp_popped;
    bool is_bp_changed;
} PathState;

bool epilogue_is_after_call(Module *module, uint64_t address) {
    ModuleInstruction call_instruction;
    for (unsigned length = 2; length <= 8; length++)
        if (module_instruction_decode(module, address - length, &call_instruction) &&
            call_instruction.info.length == length &&
            call_instruction.info.mnemonic == ZYDIS_MNEMONIC_CALL)
            return true;
    return false;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister expected_register) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == expected_register;
}

static bool rebase_sp_on_bp(PathState *path, int64_t offset) {
    path->base_rule_kind = RULE_BP;
    path->offset = offset;
    return !path->is_bp_changed;
}

static void simulate_pop(PathState *path, bool is_destination_bp) {
    if (is_destination_bp && (path->base_rule_kind == RULE_BP || path->offset >= 0)) {
        path->is_bp_popped = true;
        path->bp_offset = path->offset;
    }
    path->offset += 8;
}

/* Applies `instruction` to `path`. Returns false if sp can no longer be computed. */
static bool simulate_instruction(PathState *path, const ModuleInstruction *instruction) {
    const ZydisDecodedOperand *destination = &instruction->operands[0],
                              *source = &instruction->operands[1];
    ZydisMnemonic mnemonic = instruction->info.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        path->offset -= 8;
    } else if (mnemonic == ZYDIS_MNEMONIC_POP) {
        simulate_pop(path, is_register(destination, ZYDIS_REGISTER_RBP));
    } else if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        if (!rebase_sp_on_bp(path, 0))
            return false;
        simulate_pop(path, true);
    } else if (instruction->info.operand_count_visible == 2 &&
               (destination->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)) {
        path->is_bp_changed |= is_register(destination, ZYDIS_REGISTER_RBP);
        if (!is_register(destination, ZYDIS_REGISTER_RSP))
            return true;
        if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB))
            path->offset +=
                mnemonic == ZYDIS_MNEMONIC_ADD ? source->imm.value.s : -source->imm.value.s;
        else if (mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.base == ZYDIS_REGISTER_RBP)
            return rebase_sp_on_bp(path, source->mem.disp.value);
        else
            return mnemonic == ZYDIS_MNEMONIC_MOV && is_register(source, ZYDIS_REGISTER_RBP) &&
                   rebase_sp_on_bp(path, 0);
    }
    return true;
}

static UnwindRule make_rule_at_return(const PathState *path) {
    int64_t frame_size = path->offset + 8;
    int64_t bp_slot = path->is_bp_popped ? (frame_size - path->bp_offset) / 8 : 0;
    if (frame_size <= 0 || frame_size > RULE_MAX_OFFSET || bp_slot < 0 ||
        bp_slot > RULE_MAX_BP_SLOT)
        return (UnwindRule){.kind = RULE_UNKNOWN};
    return (UnwindRule){.kind = path->base_rule_kind,
                        .is_heuristic = true,
                        .offset = (int)frame_size,
                        .bp_slot = (unsigned)bp_slot};
}

UnwindRule epilogue_infer_rule(Module *module, uint64_t address) {
    PathState paths[MAX_PATHS] = {{.address = address, .base_rule_kind = RULE_SP}};
    g_autoptr(GHashTable) visited_addresses = g_hash_table_new(nullptr, nullptr);
    for (size_t path_count = 1;
         path_count > 0 && g_hash_table_size(visited_addresses) < MAX_INSTRUCTIONS;) {
        PathState *path = &paths[path_count - 1];
        ModuleInstruction instruction;
        if (!g_hash_table_add(visited_addresses, GSIZE_TO_POINTER(path->address)) ||
            !module_instruction_decode(module, path->address, &instruction) ||
            !simulate_instruction(path, &instruction)) {
            path_count--;
            continue;
        }
        const ZydisDecodedInstruction *info = &instruction.info;
        path->address += info->length;
        uint64_t target = path->address + info->raw.imm[0].value.s;
        if (info->meta.category == ZYDIS_CATEGORY_RET)
            return make_rule_at_return(path);
        if (info->meta.category == ZYDIS_CATEGORY_COND_BR && path_count < MAX_PATHS) {
            paths[path_count] = *path;
            paths[path_count++].address = target;
        } else if (info->meta.category == ZYDIS_CATEGORY_UNCOND_BR &&
                   info->raw.imm[0].is_relative) {
            path->address = target;
        } else if (info->meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
                   info->mnemonic == ZYDIS_MNEMONIC_UD2 || info->mnemonic == ZYDIS_MNEMONIC_HLT ||
                   info->mnemonic == ZYDIS_MNEMONIC_INT3) {
            path_count--;
        } else if (info->mnemonic == ZYDIS_MNEMONIC_CALL) {
            /* A call that does not return ends its function, and is followed by padding or by the
             * next function. */
            ModuleInstruction next_instruction;
            if (!module_instruction_decode(module, path->address, &next_instruction) ||
                next_instruction.info.mnemonic == ZYDIS_MNEMONIC_NOP ||
                (path->address % 16 == 0 && path_count > 1))
                path_count--;
        }
    }
    return (UnwindRule){.kind = RULE_UNKNOWN};
}
