#include "symbols/dwarf/cfi_row.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "arch/x86_64/symbols/machine.h"
#include "symbols/elf/elf_file.h"

enum { SLOT_UNCHANGED = 0, SLOT_AT_BP = -1, SLOT_UNSUPPORTED = -2 };

/* Returns how many words below the caller's sp a register is saved, or a SLOT_ constant. */
static long get_register_slot(Dwarf_Frame *row, int register_number) {
    Dwarf_Op op_buffer[3], *ops = nullptr;
    size_t op_count = 0;
    if (dwarf_frame_register(row, register_number, op_buffer, &ops, &op_count) != 0)
        return SLOT_UNSUPPORTED;
    if (op_count == 0)
        return SLOT_UNCHANGED;
    const Dwarf_Op *last_op = &ops[op_count - 1];
    if (op_count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
        last_op->atom == DW_OP_plus_uconst) {
        int64_t offset = (int64_t)last_op->number;
        return offset < 0 && offset % 8 == 0 ? -offset / 8 : SLOT_UNSUPPORTED;
    }
    return op_count <= 2 && last_op->atom == DW_OP_breg6 && last_op->number == 0 ? SLOT_AT_BP
                                                                                 : SLOT_UNSUPPORTED;
}

static UnwindRule make_rule(RuleKind kind, int64_t offset, long bp_slot) {
    if (llabs(offset) > RULE_MAX_OFFSET || bp_slot < 0 || bp_slot > RULE_MAX_BP_SLOT)
        return (UnwindRule){.kind = RULE_COMPLEX};
    return (UnwindRule){.kind = kind, .offset = (int)offset, .bp_slot = (unsigned)bp_slot};
}

UnwindRule cfi_row_convert_to_rule(Dwarf_Frame *row, uint64_t address) {
    const UnwindRule complex_rule = {.kind = RULE_COMPLEX};
    long pc_slot = get_register_slot(row, DWARF_RETURN_ADDRESS);
    long bp_slot = get_register_slot(row, DWARF_RBP);
    if (pc_slot == SLOT_UNCHANGED)
        return (UnwindRule){.kind = RULE_END};
    Dwarf_Op *ops = nullptr;
    size_t op_count = 0;
    if (pc_slot != 1 || dwarf_frame_cfa(row, &ops, &op_count) != 0)
        return complex_rule;
    if (op_count == 1 && ops[0].atom == DW_OP_bregx &&
        (ops[0].number == DWARF_RSP || ops[0].number == DWARF_RBP))
        return make_rule(ops[0].number == DWARF_RSP ? RULE_SP : RULE_BP, (int64_t)ops[0].number2,
                         bp_slot);
    /* A frame in which GCC realigns the stack. */
    if (op_count == 2 && ops[0].atom == DW_OP_breg6 && ops[1].atom == DW_OP_deref &&
        bp_slot == SLOT_AT_BP)
        return make_rule(RULE_BP_INDIRECT, (int64_t)ops[0].number, 0);
    /* The PLT's expression. Each 16-byte entry pushes a word, so the CFA depends on the offset of
     * `address` in the entry. */
    if (op_count == 9 && ops[0].atom == DW_OP_breg7 && ops[1].atom == DW_OP_breg16 &&
        ops[2].atom == DW_OP_lit15 && ops[5].atom == DW_OP_ge)
        return make_rule(RULE_SP, (int)(address & 15) >= ops[4].atom - DW_OP_lit0 ? 16 : 8, 0);
    return complex_rule;
}

bool cfi_row_get_saved_slots(Dwarf_Frame *row, unsigned slots[static CALLEE_SAVED_COUNT]) {
    static const int register_numbers[CALLEE_SAVED_COUNT] = {DWARF_RBX, DWARF_RBP, DWARF_R12,
                                                             DWARF_R13, DWARF_R14, DWARF_R15};
    for (int i = 0; i < CALLEE_SAVED_COUNT; i++) {
        long slot = get_register_slot(row, register_numbers[i]);
        if (slot < 0)
            return false;
        slots[i] = (unsigned)slot;
    }
    return true;
}

bool cfi_row_is_signal_trampoline(Module *module, uint64_t address) {
    /* mov $SYS_rt_sigreturn, %rax; syscall */
    static const uint8_t trampoline_code[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    constexpr size_t MOV_INSTRUCTION_BYTES = 7;
    ElfBytes code = elf_file_get_bytes_at(module_get_elf(module), address);
    /* A sampled pc can also be at the syscall instruction. */
    if (code.size >= 2 && memcmp(code.bytes, trampoline_code + MOV_INSTRUCTION_BYTES, 2) == 0)
        code = elf_file_get_bytes_at(module_get_elf(module), address - MOV_INSTRUCTION_BYTES);
    return code.size >= sizeof trampoline_code &&
           memcmp(code.bytes, trampoline_code, sizeof trampoline_code) == 0;
}
