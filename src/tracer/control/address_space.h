/* The memory of a tracee, its load objects, and the code that the tracer has written to it. A vfork
 * child shares the address space of its parent. */
#pragma once

#include "tracer/patch/breakpoint_types.h"
#include "tracer/proc/module_map.h"

typedef struct {
    Memory memory;
    ModuleMap *modules;
    GHashTable *breakpoints;      /* Address -> Breakpoint; includes removed ones; see `was_trap` */
    GArray *trampoline_areas;     /* TrampolineAreas */
    GArray *trampolines;          /* Trampolines */
    Address injected_code;        /* the address of the injected code, or 0 */
    bool is_injected_code_pinned; /* a thread may stay in the injected code indefinitely */
    GHashTable *frame_sizes;      /* pc -> frame pointer minus sp; see unwind_blocked_thread() */
    unsigned suspend_count;
    void *user_data; /* for the tracer's client; a fork does not copy it */
} AddressSpace;

/* Returns the address space of `tid`, with no load objects yet. It shares the file cache of
 * `module_cache`. */
AddressSpace *address_space_new(pid_t tid, const ModuleMap *module_cache);

/* Returns the address space of `child_tid`, which a fork has just copied from `parent`. */
AddressSpace *address_space_fork(const AddressSpace *parent, pid_t child_tid);
AddressSpace *address_space_ref(AddressSpace *space);
void address_space_unref(AddressSpace *space);

/* Drops the breakpoints, trampolines and frame sizes of unloaded objects. Writes no target
 * memory. */
void address_space_prune_unloaded_objects(AddressSpace *space);

/* Returns the breakpoint at `address`, which may have been removed, or null. */
Breakpoint *address_space_find_breakpoint(const AddressSpace *space, Address address);

/* Returns the program address that corresponds to `pc` in a trampoline, or 0 if `pc` is in none. */
Address address_space_get_original_pc(const AddressSpace *space, Address pc);
