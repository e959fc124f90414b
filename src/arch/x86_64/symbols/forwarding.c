#include "symbols/code/forwarding.h"

#include "arch/x86_64/symbols/module_instruction.h"

constexpr int MAX_INSTRUCTIONS = 32;

/* Tracks one nonzero value: the argument before the call, and the result after it. */
typedef struct {
    uint64_t next_address;
    unsigned register_mask; /* the registers that contain the value */
    bool is_tested;         /* the flags were set by a test of the value */
    bool has_called;
} ValueFlow;

static unsigned get_register_bit(ZydisRegister register_id) {
    ZydisRegister full_register =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, register_id);
    return full_register >= ZYDIS_REGISTER_RAX && full_register <= ZYDIS_REGISTER_R15
               ? 1U << (full_register - ZYDIS_REGISTER_RAX)
               : 0;
}

static bool contains_value(const ValueFlow *flow, const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == 64 &&
           (flow->register_mask & get_register_bit(operand->reg.value));
}

static bool assign_register(ValueFlow *flow, const ZydisDecodedOperand *destination,
                            bool receives_value) {
    unsigned register_bit = destination->type == ZYDIS_OPERAND_TYPE_REGISTER
                                ? get_register_bit(destination->reg.value)
                                : 0;
    flow->register_mask =
        receives_value ? flow->register_mask | register_bit : flow->register_mask & ~register_bit;
    return register_bit != 0;
}

/* Applies `instruction` to `flow`. Returns false if it may have any other effect. */
static bool simulate_instruction(ValueFlow *flow, const ModuleInstruction *instruction) {
    const ZydisDecodedOperand *destination = &instruction->operands[0],
                              *source = &instruction->operands[1];
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_PUSH:
        return true;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        flow->is_tested = false;
        return assign_register(flow, destination, false);
    case ZYDIS_MNEMONIC_POP:
        return assign_register(flow, destination, false);
    case ZYDIS_MNEMONIC_MOV:
        return assign_register(flow, destination, contains_value(flow, source));
    case ZYDIS_MNEMONIC_TEST:
        return flow->is_tested = contains_value(flow, destination) && contains_value(flow, source);
    case ZYDIS_MNEMONIC_CMOVNZ:
        return flow->is_tested && assign_register(flow, destination, contains_value(flow, source));
    case ZYDIS_MNEMONIC_CMOVZ:
    case ZYDIS_MNEMONIC_JZ:
        return flow->is_tested;
    case ZYDIS_MNEMONIC_JNZ:
    case ZYDIS_MNEMONIC_JMP:
        flow->next_address = destination->type == ZYDIS_OPERAND_TYPE_IMMEDIATE
                                 ? module_instruction_get_target(instruction)
                                 : 0;
        return flow->next_address &&
               (flow->is_tested || instruction->info.mnemonic == ZYDIS_MNEMONIC_JMP);
    default:
        return false;
    }
}

bool forwarding_is_wrapper(Module *module, uint64_t function_address, uint64_t callee_address) {
    ValueFlow flow = {function_address, get_register_bit(ZYDIS_REGISTER_RDI)};
    ModuleInstruction instruction;
    for (int i = 0;
         i < MAX_INSTRUCTIONS && module_instruction_decode(module, flow.next_address, &instruction);
         i++) {
        bool has_original_argument =
            !flow.has_called && (flow.register_mask & get_register_bit(ZYDIS_REGISTER_RDI));
        if (flow.next_address == callee_address)
            return has_original_argument;
        if (instruction.info.mnemonic == ZYDIS_MNEMONIC_RET)
            return flow.has_called && (flow.register_mask & get_register_bit(ZYDIS_REGISTER_RAX));
        flow.next_address += instruction.info.length;
        if (instruction.info.mnemonic == ZYDIS_MNEMONIC_CALL && has_original_argument &&
            module_instruction_get_target(&instruction) == callee_address)
            flow = (ValueFlow){flow.next_address, get_register_bit(ZYDIS_REGISTER_RAX),
                               .has_called = true};
        else if (!simulate_instruction(&flow, &instruction))
            return false;
    }
    return false;
}
