#include "collector/heap/mappings.h"

static int compare_end_addresses(const void *left, const void *right, void *) {
    Address left_end = ((const Range *)left)->end, right_end = ((const Range *)right)->end;
    return (left_end > right_end) - (left_end < right_end);
}

GTree *mappings_new(void) {
    return g_tree_new_full(compare_end_addresses, nullptr, g_free, nullptr);
}

static void add_mapping(Heap *heap, TrackedMapping mapping) {
    if (mapping.range.start < mapping.range.end)
        g_tree_insert(heap->live.mappings, g_memdup2(&mapping, sizeof mapping), nullptr);
}

/* Removes `range` from the tracked mappings, and returns whether it overlapped any. */
static bool remove_range(Heap *heap, Range range) {
    bool has_overlap = false;
    for (GTreeNode *node;
         (node = g_tree_upper_bound(heap->live.mappings, &(Range){.end = range.start}));
         has_overlap = true) {
        TrackedMapping mapping = *(const TrackedMapping *)g_tree_node_key(node),
                       lower_part = mapping, upper_part = mapping;
        if (mapping.range.start >= range.end)
            break;
        g_tree_remove(heap->live.mappings, &mapping);
        lower_part.range.end = MAX(mapping.range.start, range.start);
        upper_part.range.start = MIN(mapping.range.end, range.end);
        if (mapping.origin.site_index)
            heap_remove_pages(heap, mapping.origin,
                              (upper_part.range.start - lower_part.range.end) / PAGE_BYTES);
        add_mapping(heap, lower_part);
        add_mapping(heap, upper_part);
    }
    return has_overlap;
}

void mappings_handle_event(Heap *heap, const Event *event) {
    RecordedThread *recorded_thread = event->owner;
    HeapThread *thread = heap_get_thread(heap, recorded_thread);
    Range range = {event->address, page_align_up(event->address + event->size)};
    if (range.start % PAGE_BYTES != 0 || range.end <= range.start)
        return;
    /* mremap also moves file mappings, which are not tracked. */
    bool is_anonymous =
        event->kind == STUB_MAP || (event->kind == STUB_REMAP && thread->did_unmap_tracked);
    thread->did_unmap_tracked = remove_range(heap, range);
    if (!is_anonymous)
        return;
    TrackedMapping mapping = {range, .is_allocator_owned = !event->has_stack};
    if (event->has_stack && !heap->image->recording->pause_reasons)
        mapping.origin = heap_add_pages(heap, recorded_thread, event->stack_id,
                                        (range.end - range.start) / PAGE_BYTES);
    add_mapping(heap, mapping);
}
