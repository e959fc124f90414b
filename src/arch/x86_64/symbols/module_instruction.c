#include "arch/x86_64/symbols/module_instruction.h"

#include "symbols/elf/elf_file.h"

bool module_instruction_decode(Module *module, uint64_t address, ModuleInstruction *instruction) {
    ElfBytes code = elf_file_get_bytes_at(module_get_elf(module), address);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    instruction->address = address;
    return code.bytes &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes, code.size, &instruction->info,
                                               instruction->operands));
}

uint64_t module_instruction_get_target(const ModuleInstruction *instruction) {
    for (unsigned i = 0; i < instruction->info.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        bool is_relative =
            operand->type == ZYDIS_OPERAND_TYPE_MEMORY
                ? operand->mem.base == ZYDIS_REGISTER_RIP
                : operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative;
        ZyanU64 target;
        if (is_relative && ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction->info, operand,
                                                                 instruction->address, &target)))
            return target;
    }
    return 0;
}
