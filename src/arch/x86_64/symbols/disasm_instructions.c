/* The functions of symbols/code/disasm.h that decode x86-64 instructions. */
#include "symbols/code/disasm.h"

#include "arch/x86_64/symbols/module_instruction.h"
#include "symbols/elf/elf_file.h"

static void init_formatter(ZydisFormatter *formatter) {
    static const ZydisFormatterProperty disabled_properties[] = {
        ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
        ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING};
    ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
    for (size_t i = 0; i < G_N_ELEMENTS(disabled_properties); i++)
        ZydisFormatterSetProperty(formatter, disabled_properties[i], 0);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
}

void disasm_decode_range(Module *module, uint64_t start, uint64_t end, GArray *instructions) {
    if (start >= end)
        return;
    end = start + MIN(end - start, elf_file_get_bytes_at(module_get_elf(module), start).size);
    ZydisFormatter formatter;
    init_formatter(&formatter);
    for (uint64_t address = start; address < end;) {
        Instruction instruction = {.address = address, .size = 1, .text = "(bad)"};
        ModuleInstruction decoded_instruction;
        if (module_instruction_decode(module, address, &decoded_instruction)) {
            instruction.size = decoded_instruction.info.length;
            instruction.is_branch =
                decoded_instruction.info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE &&
                decoded_instruction.info.meta.category != ZYDIS_CATEGORY_RET;
            instruction.target = module_instruction_get_target(&decoded_instruction);
            ZydisFormatterFormatInstruction(
                &formatter, &decoded_instruction.info, decoded_instruction.operands,
                decoded_instruction.info.operand_count_visible, instruction.text,
                sizeof instruction.text, address, nullptr);
        }
        g_array_append_val(instructions, instruction);
        address += instruction.size;
    }
}

bool disasm_is_after_syscall(Module *module, uint64_t address) {
    constexpr uint64_t SYSCALL_BYTES = 2;
    ModuleInstruction previous_instruction;
    return module_instruction_decode(module, address - SYSCALL_BYTES, &previous_instruction) &&
           previous_instruction.info.mnemonic == ZYDIS_MNEMONIC_SYSCALL;
}
