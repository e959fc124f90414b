#include "collector/leaks/scan.h"

#include <string.h>

#include "collector/hooks/probe.h"
#include "collector/leaks/glibc_heap.h"
#include "collector/leaks/leak_state.h"
#include "collector/leaks/word_capture.h"
#include "collector/shared/live_heap.h"

static void add_register_root(HeapSnapshot *snapshot, Address value) {
    heap_snapshot_append_words(snapshot, &(CapturedWord){0, value}, 1);
}

static void exclude_from_roots(HeapSnapshot *snapshot, Address start, Address end) {
    if (start < end)
        g_array_append_vals(snapshot->excluded_ranges, &(Range){start, end}, 1);
}

static void copy_live_heap(HeapSnapshot *snapshot, const LiveHeap *heap) {
    snapshot->blocks = block_table_copy_blocks(&heap->blocks);
    snapshot->block_count = heap->blocks.block_count;
    snapshot->sites = g_new(SnapshotSite, heap->sites->len);
    snapshot->slice_ids =
        g_memdup2(heap->slice_ids->data, heap->slice_ids->len * sizeof *snapshot->slice_ids);
    for (guint i = 0; i < heap->sites->len; i++)
        snapshot->sites[i] =
            (SnapshotSite){live_heap_get_site(heap, i)->size, live_heap_get_site(heap, i)->id};
}

static void add_read_only_ranges(HeapSnapshot *snapshot, const Maps *maps,
                                 const ModuleMap *modules) {
    for (const Mapping *mapping = maps->mappings; mapping < maps->mappings + maps->mapping_count;
         mapping++)
        if (mapping->is_readable && !mapping->is_writable &&
            module_map_find_object(modules, mapping->range.start))
            g_array_append_val(snapshot->read_only_ranges, mapping->range);
}

/* Excludes the part of a stack below `used_start`. A mapping counts as a thread's stack only if it
 * has a guard page below it and contains `thread_pointer`, so that other data is never excluded. */
static void exclude_unused_stack(HeapSnapshot *snapshot, const Maps *maps, Address used_start,
                                 Address thread_pointer) {
    const Mapping *stack = maps_find_mapping(maps, used_start);
    if (!stack)
        return;
    bool is_thread_stack = stack > maps->mappings && stack[-1].range.end == stack->range.start &&
                           !stack[-1].is_readable && thread_pointer > used_start &&
                           range_contains_address(stack->range, thread_pointer);
    if (is_thread_stack || strcmp(stack->name, "[stack]") == 0)
        exclude_from_roots(snapshot, stack->range.start, used_start);
}

static void add_thread_roots(HeapSnapshot *snapshot, const Maps *maps,
                             const RecordedThread *recorded_thread) {
    const Thread *thread = recorded_thread->thread;
    const Registers *registers = &thread->registers,
                    *exit_registers = leak_state_get_thread(recorded_thread)->exit_registers;
    if (exit_registers && thread->is_exiting) {
        /* Only the callee-saved registers and the stack at the call of exit() are roots. The values
         * that exit() itself has written to the registers and the stack are stale. */
        uint64_t callee_saved[CALLEE_SAVED_COUNT];
        registers_get_callee_saved(exit_registers, callee_saved);
        for (size_t i = 0; i < G_N_ELEMENTS(callee_saved); i++)
            add_register_root(snapshot, callee_saved[i]);
        exclude_unused_stack(snapshot, maps, registers_get_sp(exit_registers),
                             registers_get_thread_pointer(registers));
    } else if (thread->phase == THREAD_STOPPED) {
        /* During a system call made by the C library, the vector registers and the red zone are
         * stale. */
        bool is_in_libc_syscall =
            registers_get_syscall_number(registers) >= 0 &&
            range_contains_address(snapshot->allocator_range, registers_get_pc(registers));
        VectorRegisters vectors =
            is_in_libc_syscall ? (VectorRegisters){} : thread_read_vector_registers(thread);
        Address words[REGISTER_WORD_COUNT];
        registers_copy_words(registers, &vectors, words);
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            add_register_root(snapshot, words[i]);
        exclude_unused_stack(
            snapshot, maps, registers_get_sp(registers) - (is_in_libc_syscall ? 0 : RED_ZONE_BYTES),
            registers_get_thread_pointer(registers));
    } else {
        for (size_t i = 0; i < G_N_ELEMENTS(thread->activity.arguments); i++)
            add_register_root(snapshot, thread->activity.arguments[i]);
    }
}

static void add_all_thread_roots(HeapSnapshot *snapshot, const Maps *maps, RecordedProcess *image) {
    GHashTable *exited_thread_sps = leak_state_get_process(image)->exited_thread_sps;
    FOR_EACH_RECORDED_THREAD(recorded_thread, image) {
        add_thread_roots(snapshot, maps, recorded_thread);
        g_hash_table_remove(exited_thread_sps, GSIZE_TO_POINTER(registers_get_thread_pointer(
                                                   &recorded_thread->thread->registers)));
    }
    /* glibc caches the stack of an exited thread. While the stack is mapped, the first word of the
     * thread control block still points to itself. */
    GHashTableIter iterator;
    void *thread_pointer, *sp;
    g_hash_table_iter_init(&iterator, exited_thread_sps);
    for (Address self_pointer = 0; g_hash_table_iter_next(&iterator, &thread_pointer, &sp);)
        if (memory_read(&image->process->space->memory, GPOINTER_TO_SIZE(thread_pointer),
                        &self_pointer, sizeof self_pointer) &&
            self_pointer == GPOINTER_TO_SIZE(thread_pointer))
            exclude_unused_stack(snapshot, maps, GPOINTER_TO_SIZE(sp), self_pointer);
}

/* The mappings of an allocator contain no roots. */
static gboolean classify_mapping(void *key, void *, void *data) {
    const TrackedMapping *mapping = key;
    HeapSnapshot *snapshot = data;
    g_array_append_val(mapping->is_allocator_owned ? snapshot->excluded_ranges
                                                   : snapshot->arena_candidates,
                       mapping->range);
    return FALSE;
}

static bool is_tracking_all_blocks(RecordedProcess *image) {
    const CollectorSettings *settings = &image->recording->settings;
    const Probe *probe = image->probe;
    return !image->live_heap->pending_realloc_count && image->is_recorded_from_start &&
           !image->live_heap->was_paused && !settings_get_heap_sample_bytes(settings) &&
           !settings->allocator_count && !g_hash_table_size(probe->skipped_addresses) &&
           !(probe->rings && probe->rings->shared->lost_event_count);
}

Scan *scan_capture_process(RecordedProcess *image) {
    Process *process = image->process;
    const Recording *recording = image->recording;
    g_autoptr(Maps) maps = maps_read(process_get_live_tid(process));
    if (!maps->mapping_count)
        return nullptr;
    Scan *scan = g_new(Scan, 1);
    *scan = (Scan){{recording_get_elapsed_ns(recording), image->id},
                   .modules = module_map_copy(process->space->modules),
                   .leaks = g_array_new(FALSE, FALSE, sizeof(LeakRecord)),
                   .vtables = g_array_new(FALSE, FALSE, sizeof(VtableRecord))};
    HeapSnapshot *snapshot = &scan->snapshot;
    heap_snapshot_init(snapshot);
    snapshot->allocator_range = glibc_heap_find_library_range(process->space->modules);
    copy_live_heap(snapshot, image->live_heap);
    add_read_only_ranges(snapshot, maps, scan->modules);
    add_all_thread_roots(snapshot, maps, image);
    bool tracks_all_blocks = is_tracking_all_blocks(image);
    if (tracks_all_blocks)
        g_tree_foreach(image->live_heap->mappings, classify_mapping, snapshot);
    bool is_captured = word_capture_read_memory(snapshot, image, maps, tracks_all_blocks);
    if (!is_captured)
        recorded_process_add_note(image, NOTE_WARNING,
                                  "the leak scan was skipped: scanning a mapping of terabytes "
                                  "requires Linux 6.7 or later");
    /* If the process was killed during the capture, all of its blocks would appear to be leaks. */
    if (!is_captured || !memory_is_valid(&process->space->memory))
        g_clear_pointer(&scan, scan_free);
    return scan;
}

bool scan_is_vtable(const Scan *scan, Address address) {
    const LoadObject *object = module_map_find_object(scan->modules, address);
    size_t available_bytes = 0;
    const uint8_t *header =
        object ? cfi_get_bytes_at(object->cfi, address - object->bias - 16, &available_bytes)
               : nullptr;
    return header && available_bytes >= 16 && memcmp(header, &(uint64_t){0}, sizeof(uint64_t)) == 0;
}

void scan_free(Scan *scan) {
    module_map_free(scan->modules);
    heap_snapshot_clear(&scan->snapshot);
    g_array_unref(scan->leaks);
    g_array_unref(scan->vtables);
    g_free(scan);
}
