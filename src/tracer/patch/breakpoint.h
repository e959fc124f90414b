/* Inserts and removes breakpoints, which the address space owns. A thread steps over a breakpoint
 * through its trampoline, so none is ever removed temporarily. */
#pragma once

#include "tracer/patch/trampoline.h"

typedef struct {
    Address address;
    size_t function_size; /* 0 if unknown */
    BreakpointKind kind;
    /* The code that the thunk calls; see trampoline_layout.h. A trap resumes at it or, if it is 0,
     * queues a TRACE_TRAP for the client. */
    Address handler;
    uint64_t tag;
} HookSpec;

/* Checks that a jump can be inserted for `spec`. `process` need not be suspended. */
[[nodiscard]] bool breakpoint_check_jump(const Process *process, const HookSpec *spec,
                                         GError **error);

/* Inserts a hook for each of `specs`, and relocates threads that are inside the bytes that a jump
 * overwrites. Precondition: the address space is suspended. On failure, the hooks inserted so far
 * remain. */
[[nodiscard]] bool breakpoint_insert_hooks(Process *process, const HookSpec *specs,
                                           size_t spec_count, GError **error);

/* breakpoint_remove_hooks() and breakpoint_remove_all() restore the original code of every hook in
 * `process`. breakpoint_remove_all() also removes the traps from breakpoint_add_trap().
 * Precondition: the address space is suspended. */
void breakpoint_remove_hooks(Process *process);
void breakpoint_remove_all(Process *process);

/* breakpoint_add_trap() and breakpoint_remove_trap() add and remove a trap at `address` for
 * `purpose`, a single bit. They write only one byte, so the address space need not be suspended. */
[[nodiscard]] bool breakpoint_add_trap(Process *process, Address address, unsigned purpose,
                                       GError **error);
void breakpoint_remove_trap(Process *process, Address address, unsigned purpose);

/* Returns the Addresses that have a trap for any bit of `purposes`. The caller frees the array. */
GArray *breakpoint_list_traps(const AddressSpace *space, unsigned purposes);

/* Returns whether `space` has any inserted breakpoint or, if `traps_only`, any inserted trap. */
bool breakpoint_is_any_inserted(const AddressSpace *space, bool traps_only);

/* Registers the jumps that an earlier tracer left in `process` when it was killed. */
void breakpoint_recover_jumps(Process *process);
