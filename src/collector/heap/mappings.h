/* Tracks the anonymous mappings of a process image: those of the program and those of its
 * allocator. */
#pragma once

#include "collector/heap/heap.h"

/* Returns an empty tree for `LiveHeap.mappings`. */
GTree *mappings_new(void);

/* Precondition: the kind of `event` is in MAPPING_EVENT_KINDS. */
void mappings_handle_event(Heap *heap, const Event *event);
