#include "tracer/patch/breakpoint.h"

#include <inttypes.h>
#include <string.h>

#include "arch/x86_64/opcodes.h"
#include "tracer/control/suspend.h"
#include "tracer/patch/pc_relocation.h"

static bool is_inserted(const Breakpoint *breakpoint) {
    return breakpoint->trap_purposes || breakpoint->hook_kind;
}

static Breakpoint *find_or_add_breakpoint(AddressSpace *space, Address address) {
    Breakpoint *breakpoint = address_space_find_breakpoint(space, address);
    if (!breakpoint) {
        breakpoint = g_new0(Breakpoint, 1);
        breakpoint->address = address;
        g_hash_table_insert(space->breakpoints, GSIZE_TO_POINTER(address), breakpoint);
    }
    const LoadObject *object = module_map_find_object(space->modules, address);
    breakpoint->inode = object ? object->inode : 0;
    return breakpoint;
}

/* Reads code with the original bytes in place of any breakpoints. Returns the number of bytes
 * read. */
static size_t read_original_code(const AddressSpace *space, Address address, uint8_t *bytes,
                                 size_t size) {
    size = memory_read_partial(&space->memory, address, bytes, size);
    GHashTableIter iterator;
    const Breakpoint *breakpoint;
    g_hash_table_iter_init(&iterator, space->breakpoints);
    while (g_hash_table_iter_next(&iterator, nullptr, (void **)&breakpoint))
        for (size_t i = 0; is_inserted(breakpoint) && i < breakpoint->trampoline.patch_size; i++)
            if (breakpoint->address + i - address < size)
                bytes[breakpoint->address + i - address] = breakpoint->trampoline.original_code[i];
    return size;
}

/* Writes the current state of `breakpoint` to the target with a single write. */
static bool write_breakpoint(const AddressSpace *space, Breakpoint *breakpoint) {
    uint8_t bytes[JUMP_BYTES];
    memcpy(bytes, breakpoint->trampoline.original_code, sizeof bytes);
    if (breakpoint->hook_kind == BREAKPOINT_JUMP)
        relocate_encode_jump(bytes, breakpoint->address, breakpoint->trampoline.thunk);
    if (breakpoint_has_trap(breakpoint))
        bytes[0] = BREAKPOINT_OPCODE;
    breakpoint->was_trap |= breakpoint_has_trap(breakpoint);
    return memory_write_forced(&space->memory, breakpoint->address, bytes,
                               breakpoint->trampoline.patch_size);
}

static const Breakpoint *find_inserted_breakpoint(const AddressSpace *space, Address first_address,
                                                  Address last_address, bool jumps_only) {
    for (Address address = first_address; address <= last_address; address++) {
        const Breakpoint *breakpoint = address_space_find_breakpoint(space, address);
        if (breakpoint &&
            (jumps_only ? breakpoint->hook_kind == BREAKPOINT_JUMP : is_inserted(breakpoint)))
            return breakpoint;
    }
    return nullptr;
}

bool breakpoint_check_jump(const Process *process, const HookSpec *spec, GError **error) {
    constexpr int MAX_FUNCTION_BYTES = 1 << 20;
    if (find_inserted_breakpoint(process->space, spec->address + 1, spec->address + JUMP_BYTES - 1,
                                 false))
        return FAIL(error, "another breakpoint is in the first %d bytes at %#" PRIx64, JUMP_BYTES,
                    spec->address);
    size_t size = MIN(spec->function_size, MAX_FUNCTION_BYTES);
    g_autofree uint8_t *code = g_malloc(size + MAX_DISPLACED_BYTES);
    size_t code_size =
        read_original_code(process->space, spec->address, code, size + MAX_DISPLACED_BYTES);
    Relocation relocation;
    return relocate_instructions(code, code_size, JUMP_BYTES, spec->address, spec->address,
                                 &relocation, error) &&
           relocate_check_entry(code, code_size, size, error);
}

static bool create_trampoline(Process *process, const HookSpec *spec, Trampoline *trampoline,
                              GError **error) {
    *trampoline = (Trampoline){
        spec->address, .handler = spec->handler, .tag = spec->handler ? spec->tag : 0,
        .patch_size = spec->kind == BREAKPOINT_JUMP ? JUMP_BYTES : BREAKPOINT_INSTRUCTION_BYTES};
    if (!read_original_code(process->space, spec->address, trampoline->original_code,
                            sizeof trampoline->original_code))
        return FAIL(error, "cannot read the code at %#" PRIx64, spec->address);
    return trampoline_find_or_create(process, trampoline, error);
}

static bool insert_hook(Process *process, const HookSpec *spec, const Trampoline *trampoline,
                        PcRelocator *relocator, GError **error) {
    Breakpoint *breakpoint = find_or_add_breakpoint(process->space, spec->address);
    if (spec->kind == BREAKPOINT_JUMP &&
        !pc_relocator_relocate_threads(relocator, trampoline, error))
        return false;
    if (breakpoint->hook_kind == BREAKPOINT_JUMP && spec->kind != BREAKPOINT_JUMP) {
        breakpoint->hook_kind = BREAKPOINT_REMOVED;
        write_breakpoint(process->space, breakpoint);
    }
    Breakpoint saved_breakpoint = *breakpoint;
    breakpoint->hook_kind = spec->kind;
    breakpoint->tag = spec->tag;
    breakpoint->trampoline = *trampoline;
    if (write_breakpoint(process->space, breakpoint))
        return true;
    *breakpoint = saved_breakpoint;
    return FAIL(error, "cannot write the code at %#" PRIx64, spec->address);
}

bool breakpoint_insert_hooks(Process *process, const HookSpec *specs, size_t spec_count,
                             GError **error) {
    /* Create all trampolines first: mapping an area can deliver signals, which add signal frames to
     * the stacks. */
    g_autofree Trampoline *trampolines = g_new(Trampoline, spec_count);
    for (size_t i = 0; i < spec_count; i++)
        if (!create_trampoline(process, &specs[i], &trampolines[i], error))
            return false;
    g_autoptr(PcRelocator) relocator = pc_relocator_new(process);
    for (size_t i = 0; i < spec_count; i++)
        if (!insert_hook(process, &specs[i], &trampolines[i], relocator, error))
            return false;
    return true;
}

static void remove_breakpoints(Process *process, bool includes_added_traps) {
    suspend_woken_threads(process);
    /* A library may have been unloaded since the last refresh, and its addresses must not be
     * written. */
    process_refresh_modules(process);
    GHashTableIter iterator;
    Breakpoint *breakpoint;
    g_hash_table_iter_init(&iterator, process->space->breakpoints);
    while (g_hash_table_iter_next(&iterator, nullptr, (void **)&breakpoint)) {
        if (!(includes_added_traps ? is_inserted(breakpoint)
                                   : breakpoint->hook_kind != BREAKPOINT_REMOVED))
            continue;
        breakpoint->hook_kind = BREAKPOINT_REMOVED;
        if (includes_added_traps)
            breakpoint->trap_purposes = 0;
        write_breakpoint(process->space, breakpoint);
    }
}

void breakpoint_remove_hooks(Process *process) {
    remove_breakpoints(process, false);
}

void breakpoint_remove_all(Process *process) {
    remove_breakpoints(process, true);
}

bool breakpoint_add_trap(Process *process, Address address, unsigned purpose, GError **error) {
    AddressSpace *space = process->space;
    if (find_inserted_breakpoint(space, address - (JUMP_BYTES - 1), address - 1, true))
        return FAIL(error, "address %#" PRIx64 " is inside the jump that hooks its function",
                    address);
    Breakpoint *breakpoint = find_or_add_breakpoint(space, address);
    HookSpec spec = {address, .kind = BREAKPOINT_TRAP};
    if (!is_inserted(breakpoint) &&
        !create_trampoline(process, &spec, &breakpoint->trampoline, error))
        return false;
    if (breakpoint->trap_purposes & purpose)
        return true;
    breakpoint->trap_purposes |= purpose;
    if (write_breakpoint(space, breakpoint))
        return true;
    breakpoint->trap_purposes &= ~purpose;
    return FAIL(error, "cannot write the code at %#" PRIx64, address);
}

void breakpoint_remove_trap(Process *process, Address address, unsigned purpose) {
    Breakpoint *breakpoint = address_space_find_breakpoint(process->space, address);
    if (!breakpoint || !(breakpoint->trap_purposes & purpose))
        return;
    breakpoint->trap_purposes &= ~purpose;
    /* Write only the first byte, because threads may be running. The write fails only if the code,
     * including the trap, has been unmapped. */
    uint8_t first_byte = breakpoint->hook_kind == BREAKPOINT_JUMP
                             ? JUMP_OPCODE
                             : breakpoint->trampoline.original_code[0];
    if (!breakpoint_has_trap(breakpoint))
        (void)memory_write_forced(&process->space->memory, address, &first_byte, 1);
}

GArray *breakpoint_list_traps(const AddressSpace *space, unsigned purposes) {
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(Address));
    GHashTableIter iterator;
    const Breakpoint *breakpoint;
    g_hash_table_iter_init(&iterator, space->breakpoints);
    while (g_hash_table_iter_next(&iterator, nullptr, (void **)&breakpoint))
        if (breakpoint->trap_purposes & purposes)
            g_array_append_val(addresses, breakpoint->address);
    return addresses;
}

static gboolean is_matching_breakpoint(void *, void *breakpoint, void *traps_only) {
    return traps_only ? breakpoint_has_trap(breakpoint) : is_inserted(breakpoint);
}

bool breakpoint_is_any_inserted(const AddressSpace *space, bool traps_only) {
    return g_hash_table_find(space->breakpoints, is_matching_breakpoint,
                             GINT_TO_POINTER(traps_only));
}

void breakpoint_recover_jumps(Process *process) {
    AddressSpace *space = process->space;
    trampoline_recover_areas(process);
    for (guint i = 0; i < space->trampolines->len; i++) {
        const Trampoline *trampoline = &g_array_index(space->trampolines, Trampoline, i);
        uint8_t jump_code[JUMP_BYTES], target_code[JUMP_BYTES];
        relocate_encode_jump(jump_code, trampoline->entry, trampoline->thunk);
        if (!trampoline->thunk ||
            !memory_read(&space->memory, trampoline->entry, target_code, sizeof target_code) ||
            memcmp(jump_code, target_code, sizeof jump_code) != 0)
            continue;
        Breakpoint *breakpoint = find_or_add_breakpoint(space, trampoline->entry);
        breakpoint->hook_kind = BREAKPOINT_JUMP;
        breakpoint->tag = trampoline->tag;
        breakpoint->trampoline = *trampoline;
    }
}
