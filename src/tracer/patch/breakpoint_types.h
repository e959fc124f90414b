/* The records that an address space stores about its breakpoints and trampolines. */
#pragma once

#include "arch/x86_64/relocate.h"

/* Executable memory in the target from which trampolines are allocated. */
typedef struct {
    Range free_range;
    Address start;
    bool is_mapped; /* by perfdbg; otherwise it is padding after a load object's code */
} TrampolineArea;

/* The out-of-line copy of the instructions that a breakpoint overwrites. */
typedef struct {
    Address entry;             /* the address of the breakpoint */
    Address thunk;             /* the code that calls `handler` first; 0 if there is no handler */
    Address relocated_address; /* the relocated instructions */
    Address handler;
    uint64_t tag;
    uint8_t patch_size; /* the bytes that the breakpoint overwrites */
    uint8_t original_code[MAX_DISPLACED_BYTES];
    Relocation relocation;
} Trampoline;

typedef enum { BREAKPOINT_REMOVED, BREAKPOINT_TRAP, BREAKPOINT_JUMP } BreakpointKind;

/* An address can have a hook, which is a jump or a trap, and in addition a trap from
 * breakpoint_add_trap(). */
typedef struct {
    Address address;
    uint64_t inode; /* of the load object that contains `address` */
    BreakpointKind hook_kind;
    uint64_t tag;
    unsigned trap_purposes; /* a bit for each purpose passed to breakpoint_add_trap() */
    bool was_trap;          /* never cleared, to recognize a SIGTRAP after the removal */
    Trampoline trampoline;
} Breakpoint;

static inline bool breakpoint_has_trap(const Breakpoint *breakpoint) {
    return breakpoint->trap_purposes || breakpoint->hook_kind == BREAKPOINT_TRAP;
}
