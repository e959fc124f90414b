/* The register set that ptrace transfers, and accessors that name each register by its role in the
 * function and system call ABIs. */
#pragma once

#include <stddef.h>
#include <string.h>
#include <sys/user.h>

#include "arch/x86_64/callee_saved.h"
#include "base/address.h"

/* The buffer of PTRACE_GETREGS. Every member is one Address wide. */
typedef struct user_regs_struct Registers;

/* The buffer of PTRACE_GETFPREGS. */
typedef struct user_fpregs_struct VectorRegisters;

constexpr int SYSCALL_ARGUMENT_COUNT = 6;

/* The length of the `syscall` instruction. */
constexpr int SYSCALL_INSTRUCTION_BYTES = 2;

/* The number of words that registers_copy_words() stores. */
constexpr size_t REGISTER_WORD_COUNT =
    (sizeof(Registers) + sizeof(VectorRegisters){}.xmm_space) / sizeof(Address);

static inline Address registers_get_pc(const Registers *registers) {
    return registers->rip;
}

static inline void registers_set_pc(Registers *registers, Address pc) {
    registers->rip = pc;
}

static inline Address registers_get_sp(const Registers *registers) {
    return registers->rsp;
}

static inline void registers_set_sp(Registers *registers, Address sp) {
    registers->rsp = sp;
}

static inline Address registers_get_frame_pointer(const Registers *registers) {
    return registers->rbp;
}

static inline void registers_set_frame_pointer(Registers *registers, Address frame_pointer) {
    registers->rbp = frame_pointer;
}

/* Returns the base of thread-local storage, or 0 if the thread has not set it yet. */
static inline Address registers_get_thread_pointer(const Registers *registers) {
    return registers->fs_base;
}

/* Returns the integer result of the function that has just returned. */
static inline uint64_t registers_get_result(const Registers *registers) {
    return registers->rax;
}

/* Returns whether the thread executes in the 64-bit code segment. */
static inline bool registers_are_64_bit(const Registers *registers) {
    return registers->cs == 0x33;
}

/* Returns the offset in Registers of the system call argument `index`, from 0 to 5. */
static inline size_t registers_get_syscall_argument_offset(unsigned index) {
    static const uint8_t offsets[SYSCALL_ARGUMENT_COUNT] = {
        offsetof(Registers, rdi), offsetof(Registers, rsi), offsetof(Registers, rdx),
        offsetof(Registers, r10), offsetof(Registers, r8),  offsetof(Registers, r9)};
    return offsets[index];
}

static inline uint64_t registers_get_syscall_argument(const Registers *registers, unsigned index) {
    uint64_t value;
    memcpy(&value, (const char *)registers + registers_get_syscall_argument_offset(index),
           sizeof value);
    return value;
}

static inline void registers_set_syscall_argument(Registers *registers, unsigned index,
                                                  uint64_t value) {
    memcpy((char *)registers + registers_get_syscall_argument_offset(index), &value, sizeof value);
}

static inline void registers_get_syscall_arguments(const Registers *registers,
                                                   uint64_t arguments[SYSCALL_ARGUMENT_COUNT]) {
    for (unsigned i = 0; i < SYSCALL_ARGUMENT_COUNT; i++)
        arguments[i] = registers_get_syscall_argument(registers, i);
}

static inline void
registers_set_syscall_arguments(Registers *registers,
                                const uint64_t arguments[SYSCALL_ARGUMENT_COUNT]) {
    for (unsigned i = 0; i < SYSCALL_ARGUMENT_COUNT; i++)
        registers_set_syscall_argument(registers, i, arguments[i]);
}

/* Returns the integer function argument `index`, from 0 to 5. Valid at the function's entry. */
static inline uint64_t registers_get_argument(const Registers *registers, unsigned index) {
    return index == 3 ? registers->rcx : registers_get_syscall_argument(registers, index);
}

static inline void registers_set_argument(Registers *registers, unsigned index, uint64_t value) {
    if (index == 3)
        registers->rcx = value;
    else
        registers_set_syscall_argument(registers, index, value);
}

/* Returns the number of the system call that the thread stopped in, or a negative value. */
static inline long registers_get_syscall_number(const Registers *registers) {
    return (long)registers->orig_rax;
}

static inline void registers_set_syscall_number(Registers *registers, long syscall_number) {
    registers->orig_rax = (uint64_t)syscall_number;
}

/* Returns the system call's result, or minus an errno, which can be a kernel-internal ERESTART*. */
static inline int64_t registers_get_syscall_result(const Registers *registers) {
    return (int64_t)registers->rax;
}

static inline void registers_set_syscall_result(Registers *registers, int64_t result) {
    registers->rax = (uint64_t)result;
}

/* Moves the pc back to the `syscall` instruction and loads `syscall_number` for it, as the kernel
 * does to restart a call. */
static inline void registers_rewind_syscall(Registers *registers, long syscall_number) {
    registers->rip -= SYSCALL_INSTRUCTION_BYTES;
    registers->rax = (uint64_t)syscall_number;
}

/* Returns whether the result register holds the system call's number, as it does after a rewind. */
static inline bool registers_may_be_rewound(const Registers *registers) {
    return registers->rax == registers->orig_rax;
}

/* Returns whether the thread stopped in a system call or directly after its return. The kernel
 * returns with interrupts disabled, so a stop requested at that time occurs at the next user
 * instruction. There, rcx and r11 still hold the pc and the flags that `syscall` stored. */
static inline bool registers_are_at_syscall(const Registers *registers) {
    return registers_get_syscall_number(registers) >= 0 ||
           (registers->rcx == registers->rip && registers->r11 == registers->eflags);
}

static inline void registers_get_callee_saved(const Registers *registers,
                                              uint64_t callee_saved[CALLEE_SAVED_COUNT]) {
    const uint64_t values[] = {registers->rbx, registers->rbp, registers->r12,
                               registers->r13, registers->r14, registers->r15};
    memcpy(callee_saved, values, sizeof values);
}

static inline void registers_set_callee_saved(Registers *registers,
                                              const uint64_t callee_saved[CALLEE_SAVED_COUNT]) {
    registers->rbx = callee_saved[0];
    registers->rbp = callee_saved[1];
    registers->r12 = callee_saved[2];
    registers->r13 = callee_saved[3];
    registers->r14 = callee_saved[4];
    registers->r15 = callee_saved[5];
}

/* Sets the callee-saved register through which a return gadget calls: CALLEE_SAVED_SCRATCH. */
static inline void registers_set_gadget_target(Registers *registers, Address target) {
    registers->rbx = target;
}

/* Returns the registers of a caller's frame. Those that a call does not preserve are 0. */
static inline Registers
registers_create_from_caller(Address pc, Address sp,
                             const uint64_t callee_saved[CALLEE_SAVED_COUNT]) {
    Registers registers = {.rip = pc, .rsp = sp};
    registers_set_callee_saved(&registers, callee_saved);
    return registers;
}

/* Stores every register word that can hold a pointer: all of `registers`, then the xmm registers of
 * `vector_registers`. */
static inline void registers_copy_words(const Registers *registers,
                                        const VectorRegisters *vector_registers,
                                        Address words[REGISTER_WORD_COUNT]) {
    memcpy(words, registers, sizeof *registers);
    memcpy(words + sizeof *registers / sizeof *words, vector_registers->xmm_space,
           sizeof vector_registers->xmm_space);
}
