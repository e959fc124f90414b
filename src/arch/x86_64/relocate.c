#include "arch/x86_64/relocate.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "arch/x86_64/opcodes.h"
#include "arch/x86_64/page.h"

static bool decode_instruction(const uint8_t *bytes, size_t code_size,
                               ZydisDecodedInstruction *instruction) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeInstruction(&decoder, nullptr, bytes, code_size, instruction));
}

bool relocate_is_reachable(Address source, Address destination) {
    return llabs((long long)(destination - source)) < INT32_MAX - PAGE_BYTES;
}

void relocate_encode_jump(uint8_t bytes[JUMP_BYTES], Address source, Address destination) {
    int32_t displacement = (int32_t)(destination - (source + JUMP_BYTES));
    bytes[0] = JUMP_OPCODE;
    memcpy(bytes + 1, &displacement, sizeof displacement);
}

static void emit_bytes(Relocation *relocation, const void *bytes, size_t size) {
    g_assert(relocation->size + size <= sizeof relocation->code);
    memcpy(relocation->code + relocation->size, bytes, size);
    relocation->size += size;
}

#define EMIT_BYTES(relocation, ...) \
    emit_bytes(relocation, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void emit_jump(Relocation *relocation, Address destination, Address target) {
    if (relocate_is_reachable(destination, target)) {
        uint8_t jump[JUMP_BYTES];
        relocate_encode_jump(jump, destination + relocation->size, target);
        emit_bytes(relocation, jump, sizeof jump);
    } else {
        EMIT_BYTES(relocation, 0xff, 0x25, 0, 0, 0, 0); /* jmp *0(%rip) */
        emit_bytes(relocation, &target, sizeof target);
    }
}

/* Emits a push of `value`. A relocated call pushes its original return address, for which unwinders
 * have CFI. */
static void emit_push(Relocation *relocation, Address value) {
    uint32_t low_word = (uint32_t)value, high_word = (uint32_t)(value >> 32);
    EMIT_BYTES(relocation, 0x68); /* push $low */
    emit_bytes(relocation, &low_word, sizeof low_word);
    EMIT_BYTES(relocation, 0xc7, 0x44, 0x24, 0x04); /* movl $high, 4(%rsp) */
    emit_bytes(relocation, &high_word, sizeof high_word);
}

static bool relocate_branch(Relocation *relocation, const ZydisDecodedInstruction *instruction,
                            Address next_pc, Address destination) {
    Address target = next_pc + instruction->raw.imm[0].value.s;
    bool is_conditional = instruction->opcode_map == ZYDIS_OPCODE_MAP_0F
                              ? instruction->opcode >> 4 == 0x8
                              : instruction->opcode >> 4 == 0x7;
    if (is_conditional) {
        /* A short branch on the inverted condition skips a jump, which can have any range. */
        EMIT_BYTES(relocation, (uint8_t)(0x70 | ((instruction->opcode & 0xf) ^ 1)), 0);
        uint8_t jump_offset = relocation->size;
        emit_jump(relocation, destination, target);
        relocation->code[jump_offset - 1] = relocation->size - jump_offset;
        return true;
    }
    if (instruction->mnemonic == ZYDIS_MNEMONIC_CALL)
        emit_push(relocation, next_pc);
    emit_jump(relocation, destination, target);
    return instruction->mnemonic == ZYDIS_MNEMONIC_CALL ||
           instruction->mnemonic == ZYDIS_MNEMONIC_JMP;
}

static bool relocate_instruction(Relocation *relocation, const ZydisDecodedInstruction *instruction,
                                 const uint8_t *bytes, Address next_pc, Address destination) {
    if (instruction->raw.imm[0].is_relative)
        return relocate_branch(relocation, instruction, next_pc, destination);
    bool is_call = instruction->mnemonic == ZYDIS_MNEMONIC_CALL;
    /* Reject far calls, and operands relative to the stack pointer, which the push changes. */
    if (is_call && (instruction->raw.modrm.reg != 2 ||
                    (instruction->raw.modrm.rm == 4 && instruction->raw.modrm.mod != 3 &&
                     instruction->raw.sib.base == 4 && !instruction->raw.rex.B)))
        return false;
    if (is_call)
        emit_push(relocation, next_pc);
    uint8_t *instruction_copy = relocation->code + relocation->size;
    emit_bytes(relocation, bytes, instruction->length);
    /* Changes the indirect call (opcode extension 2) to an indirect jump (extension 4). */
    if (is_call)
        instruction_copy[instruction->raw.modrm.offset] ^= (0x2 ^ 0x4) << 3;
    if (!(instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE))
        return true;
    Address target = next_pc + instruction->raw.disp.value;
    int32_t displacement = (int32_t)(target - (destination + relocation->size));
    memcpy(instruction_copy + instruction->raw.disp.offset, &displacement, sizeof displacement);
    return relocate_is_reachable(destination, target);
}

static bool is_terminator(const ZydisDecodedInstruction *instruction) {
    return instruction->mnemonic == ZYDIS_MNEMONIC_RET ||
           instruction->mnemonic == ZYDIS_MNEMONIC_JMP ||
           instruction->mnemonic == ZYDIS_MNEMONIC_UD2;
}

static bool is_padding(const ZydisDecodedInstruction *instruction) {
    return instruction->mnemonic == ZYDIS_MNEMONIC_NOP ||
           instruction->mnemonic == ZYDIS_MNEMONIC_INT3;
}

bool relocate_instructions(const uint8_t *code, size_t code_size, size_t patch_size, Address source,
                           Address destination, Relocation *relocation, GError **error) {
    *relocation = (Relocation){};
    bool is_terminated = false;
    while (relocation->original_size < patch_size) {
        ZydisDecodedInstruction instruction;
        const uint8_t *instruction_bytes = code + relocation->original_size;
        if (!decode_instruction(instruction_bytes, code_size - relocation->original_size,
                                &instruction))
            return FAIL(error, "the instruction at offset %u cannot be decoded",
                        relocation->original_size);
        relocation->original_offsets[relocation->instruction_count] = relocation->original_size;
        relocation->relocated_offsets[relocation->instruction_count++] = relocation->size;
        relocation->original_size += instruction.length;
        if (is_terminated && is_padding(&instruction))
            continue;
        bool returns_into_patch =
            instruction.mnemonic == ZYDIS_MNEMONIC_CALL && relocation->original_size < patch_size;
        if (is_terminated || returns_into_patch ||
            !relocate_instruction(relocation, &instruction, instruction_bytes,
                                  source + relocation->original_size, destination))
            return FAIL(error, "the instruction at offset %u cannot be relocated",
                        (unsigned)(relocation->original_size - instruction.length));
        is_terminated = is_terminator(&instruction);
    }
    relocation->original_offsets[relocation->instruction_count] = relocation->original_size;
    relocation->relocated_offsets[relocation->instruction_count] = relocation->size;
    if (!is_terminated)
        emit_jump(relocation, destination, source + relocation->original_size);
    return true;
}

bool relocate_check_entry(const uint8_t *code, size_t code_size, size_t function_size,
                          GError **error) {
    ZydisDecodedInstruction instruction;
    for (size_t offset = 0; offset < MAX(function_size, JUMP_BYTES) &&
                            decode_instruction(code + offset, code_size - offset, &instruction);) {
        if (function_size && offset >= function_size && !is_padding(&instruction))
            return FAIL(error, "the function has %zu bytes, too short for a jump of %d bytes",
                        function_size, JUMP_BYTES);
        offset += instruction.length;
        int64_t target = (int64_t)offset + instruction.raw.imm[0].value.s;
        if (instruction.raw.imm[0].is_relative && target > 0 && target < JUMP_BYTES)
            return FAIL(error,
                        "the branch at offset %zu targets offset %d, which a jump would overwrite",
                        offset - instruction.length, (int)target);
    }
    return true;
}
