#include "tracer/control/address_space.h"

static AddressSpace *create_space(pid_t tid, ModuleMap *modules) {
    AddressSpace *space = g_rc_box_new0(AddressSpace);
    space->memory = memory_open(tid);
    space->modules = modules;
    space->breakpoints = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    space->trampoline_areas = g_array_new(FALSE, FALSE, sizeof(TrampolineArea));
    space->trampolines = g_array_new(FALSE, FALSE, sizeof(Trampoline));
    space->frame_sizes = g_hash_table_new(nullptr, nullptr);
    return space;
}

AddressSpace *address_space_new(pid_t tid, const ModuleMap *module_cache) {
    return create_space(tid, module_map_new(module_cache));
}

AddressSpace *address_space_fork(const AddressSpace *parent, pid_t child_tid) {
    AddressSpace *space = create_space(child_tid, module_map_copy(parent->modules));
    GHashTableIter iterator;
    void *address, *breakpoint;
    g_hash_table_iter_init(&iterator, parent->breakpoints);
    while (g_hash_table_iter_next(&iterator, &address, &breakpoint))
        g_hash_table_insert(space->breakpoints, address, g_memdup2(breakpoint, sizeof(Breakpoint)));
    g_array_append_vals(space->trampoline_areas, parent->trampoline_areas->data,
                        parent->trampoline_areas->len);
    g_array_append_vals(space->trampolines, parent->trampolines->data, parent->trampolines->len);
    space->injected_code = parent->injected_code;
    space->is_injected_code_pinned = parent->is_injected_code_pinned;
    return space;
}

AddressSpace *address_space_ref(AddressSpace *space) {
    return g_rc_box_acquire(space);
}

static void clear_space(void *data) {
    AddressSpace *space = data;
    memory_close(&space->memory);
    module_map_free(space->modules);
    g_hash_table_unref(space->breakpoints);
    g_array_unref(space->trampoline_areas);
    g_array_unref(space->trampolines);
    g_hash_table_unref(space->frame_sizes);
}

void address_space_unref(AddressSpace *space) {
    g_rc_box_release_full(space, clear_space);
}

Breakpoint *address_space_find_breakpoint(const AddressSpace *space, Address address) {
    return g_hash_table_lookup(space->breakpoints, GSIZE_TO_POINTER(address));
}

static gboolean is_breakpoint_unloaded(void *, void *value, void *data) {
    const Breakpoint *breakpoint = value;
    const LoadObject *object =
        module_map_find_object(((AddressSpace *)data)->modules, breakpoint->address);
    return breakpoint->inode && (!object || object->inode != breakpoint->inode);
}

void address_space_prune_unloaded_objects(AddressSpace *space) {
    g_hash_table_remove_all(space->frame_sizes);
    g_hash_table_foreach_remove(space->breakpoints, is_breakpoint_unloaded, space);
    for (guint i = space->trampolines->len; i-- > 0;)
        if (!address_space_find_breakpoint(space,
                                           g_array_index(space->trampolines, Trampoline, i).entry))
            g_array_remove_index(space->trampolines, i);
}

Address address_space_get_original_pc(const AddressSpace *space, Address pc) {
    FOR_EACH (const Trampoline, trampoline, space->trampolines) {
        const Relocation *relocation = &trampoline->relocation;
        Range code_range = {trampoline->thunk ?: trampoline->relocated_address,
                            trampoline->relocated_address + relocation->size};
        if (!range_contains_address(code_range, pc))
            continue;
        unsigned index = relocation->instruction_count;
        while (index > 0 &&
               trampoline->relocated_address + relocation->relocated_offsets[index] > pc)
            index--;
        return trampoline->entry + relocation->original_offsets[index];
    }
    return 0;
}
