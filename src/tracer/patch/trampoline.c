#include "tracer/patch/trampoline.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/x86_64/tracer/thunk.h"
#include "tracer/control/suspend.h"
#include "tracer/patch/inject.h"
#include "tracer/patch/injected_code.h"
#include "tracer/patch/seccomp.h"

/* The memfd name by which a later tracer finds the mapped areas. An area contains the injected
 * code, then TrampolineSlots. Increment the version suffix when the injected code or TrampolineSlot
 * changes. */
#define AREA_NAME INJECTED_MAPPING_PREFIX "pads-1"

constexpr int AREA_BYTES = 8 * PAGE_BYTES;

/* Half the range of a 32-bit displacement. The other half is for the operands of the relocated
 * instructions. */
constexpr uint64_t MAX_AREA_DISTANCE = UINT64_C(1) << 30;

constexpr Address MIN_MAP_ADDRESS = 0x10000;
constexpr uint64_t MIN_STACK_GAP_BYTES = 64 << 20;

static uint64_t get_distance(Address first_address, Address second_address) {
    return first_address > second_address ? first_address - second_address
                                          : second_address - first_address;
}

static TrampolineArea *find_mapped_area(const AddressSpace *space, Address entry_address) {
    for (guint i = 0; i < space->trampoline_areas->len; i++) {
        TrampolineArea *area = &g_array_index(space->trampoline_areas, TrampolineArea, i);
        if (area->is_mapped && get_distance(area->start, entry_address) < MAX_AREA_DISTANCE &&
            area->free_range.end - area->free_range.start >= sizeof(TrampolineSlot))
            return area;
    }
    return nullptr;
}

/* Returns an address near `entry_address` for a new area, or 0. It uses the highest addresses of a
 * gap, as the kernel's next mmap would. It avoids the range that the heap grows into. In the gap
 * below the main stack it uses only the lowest addresses; that gap is needed because thread stacks
 * can fill all nearby addresses below the libraries. */
static Address find_unmapped_address(const Process *process, Address entry_address) {
    g_autoptr(Maps) maps = maps_read(process_get_live_tid(process));
    Address best_address = 0;
    for (size_t i = 0; i < maps->mapping_count; i++) {
        const Mapping *upper_mapping = &maps->mappings[i];
        bool is_below_stack = strcmp(upper_mapping->name, "[stack]") == 0;
        Address gap_start = i ? upper_mapping[-1].range.end : MIN_MAP_ADDRESS;
        Address address = is_below_stack ? gap_start : upper_mapping->range.start - AREA_BYTES;
        bool is_above_heap = i && strcmp(upper_mapping[-1].name, "[heap]") == 0 &&
                             address - gap_start < MAX_AREA_DISTANCE;
        if (upper_mapping->range.start >=
                gap_start + (is_below_stack ? MIN_STACK_GAP_BYTES : AREA_BYTES) &&
            !is_above_heap && get_distance(address, entry_address) < MAX_AREA_DISTANCE &&
            (!best_address ||
             get_distance(address, entry_address) < get_distance(best_address, entry_address)))
            best_address = address;
    }
    return best_address;
}

static void add_mapped_area(AddressSpace *space, Address start_address, Address free_start) {
    TrampolineArea area = {{free_start, start_address + AREA_BYTES}, start_address, true};
    g_array_append_val(space->trampoline_areas, area);
}

/* Switches from injected code in a load object's padding to the copy at the `start_address` of a
 * mapped area. */
static void select_area_injected_code(AddressSpace *space, Address start_address) {
    if (!space->injected_code || module_map_find_object(space->modules, space->injected_code)) {
        injected_code_remove(space);
        space->injected_code = start_address;
    }
}

static bool map_area(Process *process, const Trampoline *trampoline, GError **error) {
    Address entry_address = trampoline->entry;
    Address address = find_unmapped_address(process, entry_address);
    Thread *thread = suspend_find_stopped_thread_in_space(process);
    if (!address || !thread)
        return address
                   ? FAIL(error, "no thread of process %d can be stopped", process->pid)
                   : FAIL(error,
                          "no address range within 1 GiB of %#" PRIx64 " is free for a trampoline",
                          entry_address);
    g_auto(Injection) injection = INJECTION(thread);
    int fd = inject_create_memfd(&injection, AREA_NAME, AREA_BYTES, error);
    if (fd < 0)
        return false;
    (void)!pwrite(fd, injected_code_start, injected_abi_get_label_offset(injected_code_end), 0);
    close(fd);
    address = inject_mmap(&injection, address, AREA_BYTES, PROT_READ | PROT_EXEC,
                          MAP_PRIVATE | MAP_FIXED_NOREPLACE, error);
    inject_restore_thread(&injection);
    if (!address)
        return false;
    add_mapped_area(process->space, address, address + INJECTED_CODE_RESERVED_BYTES);
    /* Tracing with traps has a breakpoint in the current injected code, which therefore must not
     * move. */
    if (trampoline->handler)
        select_area_injected_code(process->space, address);
    return true;
}

static bool relocate_trampoline(Trampoline *trampoline, Address relocated_address, GError **error) {
    trampoline->relocated_address = relocated_address;
    return relocate_instructions(trampoline->original_code, sizeof trampoline->original_code,
                                 trampoline->patch_size, trampoline->entry, relocated_address,
                                 &trampoline->relocation, error);
}

static bool assign_slot(Trampoline *trampoline, Address slot_address, GError **error) {
    trampoline->thunk = trampoline->handler ? slot_address + offsetof(TrampolineSlot, thunk) : 0;
    return relocate_trampoline(trampoline, slot_address + offsetof(TrampolineSlot, relocated_code),
                               error);
}

static bool write_slot(AddressSpace *space, TrampolineArea *area, Trampoline *trampoline,
                       GError **error) {
    if (!assign_slot(trampoline, area->free_range.start, error))
        return false;
    TrampolineSlot slot = {trampoline->entry, trampoline->patch_size, .tag = trampoline->tag,
                           .handler = trampoline->handler};
    thunk_encode_call(&slot, area->free_range.start);
    memcpy(slot.original_code, trampoline->original_code, sizeof trampoline->original_code);
    memcpy(slot.relocated_code, trampoline->relocation.code, trampoline->relocation.size);
    if (!memory_write_forced(&space->memory, area->free_range.start, &slot, sizeof slot))
        return FAIL(error, "cannot write the trampoline at %#" PRIx64, area->free_range.start);
    area->free_range.start += sizeof slot;
    return true;
}

static TrampolineArea *get_padding_area(AddressSpace *space, const LoadObject *object) {
    Range padding = injected_code_get_free_padding(space, object);
    if (padding.start == padding.end)
        return nullptr;
    for (guint i = 0; i < space->trampoline_areas->len; i++) {
        TrampolineArea *existing_area = &g_array_index(space->trampoline_areas, TrampolineArea, i);
        if (existing_area && existing_area->start == padding.start)
            return existing_area;
    }
    TrampolineArea area = {padding, padding.start, false};
    g_array_append_val(space->trampoline_areas, area);
    return &g_array_index(space->trampoline_areas, TrampolineArea,
                          space->trampoline_areas->len - 1);
}

/* Needs no injected system call, so it works in a target that cannot map memory. */
static bool write_trampoline_to_padding(AddressSpace *space, Trampoline *trampoline) {
    FOR_EACH_LOAD_OBJECT(object, space->modules) {
        /* Any other library could be unloaded before the one that contains the breakpoint. */
        bool is_permanent = !strchr(module_get_path(object->module), '/') ||
                            load_object_is_permanent(object) ||
                            object == (const LoadObject *)space->modules->objects->data;
        TrampolineArea *area =
            is_permanent ||
                    range_contains_address((Range){object->start, object->end}, trampoline->entry)
                ? get_padding_area(space, object)
                : nullptr;
        if (area && relocate_trampoline(trampoline, area->free_range.start, nullptr) &&
            trampoline->relocation.size <= area->free_range.end - area->free_range.start &&
            memory_write_forced(&space->memory, trampoline->relocated_address,
                                trampoline->relocation.code, trampoline->relocation.size)) {
            area->free_range.start += trampoline->relocation.size;
            return true;
        }
    }
    return false;
}

/* The fallback for a trap whose instruction fits in no reachable padding. */
static bool map_area_for_trap(Process *process, const Trampoline *trampoline, GError **error) {
    suspend_address_space(process, SUSPEND_AT_LEAST_ONE);
    bool is_mapped = seccomp_check_filters(process, error) && map_area(process, trampoline, error);
    suspend_resume_address_space(process);
    if (!is_mapped)
        g_prefix_error(error, "no code padding fits the instruction at %#" PRIx64 ", and ",
                       trampoline->entry);
    return is_mapped;
}

static bool write_trampoline(Process *process, Trampoline *trampoline, GError **error) {
    AddressSpace *space = process->space;
    if (!find_mapped_area(space, trampoline->entry)) {
        /* An instruction that cannot be relocated to any address must not cause a mapping. */
        if (!relocate_trampoline(trampoline, trampoline->entry, error))
            return false;
        if (!trampoline->handler && write_trampoline_to_padding(space, trampoline))
            return true;
        if (!(trampoline->handler ? map_area : map_area_for_trap)(process, trampoline, error))
            return false;
    }
    return write_slot(space, find_mapped_area(space, trampoline->entry), trampoline, error);
}

static bool is_equivalent(const Trampoline *trampoline, const Trampoline *requested_trampoline) {
    return trampoline->entry == requested_trampoline->entry &&
           trampoline->patch_size == requested_trampoline->patch_size &&
           trampoline->handler == requested_trampoline->handler &&
           trampoline->tag == requested_trampoline->tag &&
           memcmp(trampoline->original_code, requested_trampoline->original_code,
                  trampoline->relocation.original_size) == 0;
}

bool trampoline_find_or_create(Process *process, Trampoline *trampoline, GError **error) {
    AddressSpace *space = process->space;
    for (guint i = 0; i < space->trampolines->len; i++)
        if (is_equivalent(&g_array_index(space->trampolines, Trampoline, i), trampoline)) {
            *trampoline = g_array_index(space->trampolines, Trampoline, i);
            return true;
        }
    if (!write_trampoline(process, trampoline, error))
        return false;
    g_array_append_val(space->trampolines, *trampoline);
    return true;
}

void trampoline_recover_areas(Process *process) {
    AddressSpace *space = process->space;
    g_autoptr(Maps) maps = maps_read(process_get_live_tid(process));
    for (const Mapping *mapping = maps->mappings; mapping < maps->mappings + maps->mapping_count;
         mapping++) {
        if (!mapping_is_injected(mapping, AREA_NAME " ") ||
            mapping->range.end - mapping->range.start != AREA_BYTES)
            continue;
        Address slot_address = mapping->range.start + INJECTED_CODE_RESERVED_BYTES;
        for (TrampolineSlot slot;
             slot_address + sizeof slot <= mapping->range.end &&
             memory_read(&space->memory, slot_address, &slot, sizeof slot) && slot.entry;
             slot_address += sizeof slot) {
            Trampoline trampoline = {slot.entry, .handler = slot.handler, .tag = slot.tag,
                                     .patch_size = slot.patch_size};
            memcpy(trampoline.original_code, slot.original_code, sizeof trampoline.original_code);
            if (trampoline.patch_size <= JUMP_BYTES &&
                assign_slot(&trampoline, slot_address, nullptr))
                g_array_append_val(space->trampolines, trampoline);
        }
        add_mapped_area(space, mapping->range.start, slot_address);
        select_area_injected_code(space, mapping->range.start);
    }
}
