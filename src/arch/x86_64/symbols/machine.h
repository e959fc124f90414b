/* Properties of x86-64 ELF files and their debug information. */
#pragma once

#include <elf.h>

/* The e_machine of supported files, and its name in messages. */
constexpr int MACHINE_ELF_ID = EM_X86_64;
#define MACHINE_NAME "64-bit x86"

/* The size and alignment of a full PLT entry, in bytes. */
constexpr int MACHINE_PLT_ENTRY_SIZE = 16;

/* DWARF register numbers, from the System V ABI. */
enum {
    DWARF_RAX = 0,
    DWARF_RDX,
    DWARF_RCX,
    DWARF_RBX,
    DWARF_RSI,
    DWARF_RDI,
    DWARF_RBP,
    DWARF_RSP,
    DWARF_R8,
    DWARF_R9,
    DWARF_R10,
    DWARF_R11,
    DWARF_R12,
    DWARF_R13,
    DWARF_R14,
    DWARF_R15,
    DWARF_RETURN_ADDRESS,
};

/* The general-purpose registers have the DWARF numbers below DWARF_REGISTER_COUNT. */
constexpr int DWARF_REGISTER_COUNT = DWARF_R15 + 1;
