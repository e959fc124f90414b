/* Maps libunwind's register numbers, which are those of DWARF, to Registers. */
#pragma once

#include <glib.h>
#include <libunwind.h>

#include "arch/x86_64/registers.h"

constexpr int LIBUNWIND_FRAME_POINTER = UNW_X86_64_RBP;

/* Returns false if `register_number` is not a general register or the pc. */
static inline bool libunwind_get_register(const Registers *registers, unw_regnum_t register_number,
                                          unw_word_t *value) {
    const uint64_t values[] = {registers->rax, registers->rdx, registers->rcx, registers->rbx,
                               registers->rsi, registers->rdi, registers->rbp, registers->rsp,
                               registers->r8,  registers->r9,  registers->r10, registers->r11,
                               registers->r12, registers->r13, registers->r14, registers->r15,
                               registers->rip};
    if ((size_t)register_number >= G_N_ELEMENTS(values))
        return false;
    *value = values[register_number];
    return true;
}
