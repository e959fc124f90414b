/* Instruction encodings that the tracer writes to a target or recognizes in it. */
#pragma once

#include <stdint.h>

/* int3. The kernel reports its SIGTRAP with the pc after the instruction. */
constexpr int BREAKPOINT_OPCODE = 0xcc;
constexpr int BREAKPOINT_INSTRUCTION_BYTES = 1;

/* The first byte of `jmp rel32`. */
constexpr int JUMP_OPCODE = 0xe9;

/* Returns whether `code`, which has SYSCALL_INSTRUCTION_BYTES, is the `syscall` instruction. */
static inline bool opcode_is_syscall(const uint8_t *code) {
    return code[0] == 0x0f && code[1] == 0x05;
}
