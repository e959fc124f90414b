/* The entry points of injected_code.S, and the registers and stack frames that each expects.
 * injected_code.S also includes injected_abi.h. */
#pragma once

#include "arch/x86_64/trampoline_layout.h"

/* The bytes of a ContinuationFrame and of a RestoreFrame that the injected code discards without
 * loading them. */
#define CONTINUATION_DISCARDED_BYTES 352
#define RESTORE_FRAME_SCRATCH_BYTES 64

#ifndef __ASSEMBLER__

#include "arch/x86_64/registers.h"
#include "symbols/dwarf/unwind_rule.h"

/* Labels in the tracer's own copy of the code. */
extern const uint8_t injected_code_start[], injected_code_open_file[], injected_code_syscall[],
    injected_code_continue_syscall[], injected_code_after_continuation[],
    injected_code_gadget_return[], injected_code_return[], injected_code_end[];

/* The bytes reserved for a copy of the code in a target. */
constexpr int INJECTED_CODE_RESERVED_BYTES = 160;

/* The registers that the code restores after an injected system call if the tracer has
 * terminated. */
typedef struct {
    uint64_t rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rip;
    char scratch[RESTORE_FRAME_SCRATCH_BYTES]; /* for a string argument of the call */
} RestoreFrame;

/* Returns the distance of `label` from the start of the code. */
static inline size_t injected_abi_get_label_offset(const uint8_t *label) {
    return (uintptr_t)label - (uintptr_t)injected_code_start;
}

/* Returns a frame from which the thread resumes with `registers`. */
RestoreFrame injected_abi_make_restore_frame(const Registers *registers);

/* Sets `registers` to make the system call `syscall_number` at `entry_address`, which is the
 * target's address of injected_code_syscall or injected_code_open_file, with a RestoreFrame at
 * `frame_address`. If the tracer terminates, the thread closes `cleanup_fd`, which can be -1. The
 * caller sets the arguments. */
void injected_abi_prepare_syscall(Registers *registers, Address entry_address,
                                  Address frame_address, long syscall_number, int cleanup_fd);

/* Replaces `frame` with its caller. Its pc is at `pc_offset` from the start of the code. Returns
 * false if that is outside the part that returns from a synthetic frame, or if a read fails. */
bool injected_abi_unwind_return(size_t pc_offset, FrameRegisters *frame, CallerSlots *slots,
                                StackReader *read_word, void *context);

#endif
