/* The recorder's side of the shared memory: one ring for each thread, and the allocator of that
 * memory. The target can overwrite it, so the recorder has a private copy of every value that it
 * relies on. */
#pragma once

#include <glib.h>

#include "stub/abi.h"

/* An allocation in the shared memory. `offset` is relative to the start of StubSharedMemory. */
typedef struct {
    uint32_t offset;
    uint32_t bytes; /* a power of 2 */
} Extent;

typedef struct Ring {
    StubThread *thread;
    void *owner;
    uint64_t thread_key; /* see StubThread.key */
    Extent events, frames, stack_cache;
    uint64_t tail, head;          /* `head` is the value read at the start of the last drain */
    uint32_t *stack_ids_by_depth; /* for each prefix of the thread's last walked stack */
    uint32_t depth;               /* the number of frames in that stack */
    uint32_t *cached_stack_ids;   /* by stack cache entry; null without a stack cache */
} Ring;

typedef struct {
    StubSharedMemory *shared;
    size_t size, used_bytes;
    GArray *free_offsets[32]; /* free lists, indexed by log2 of the extent's size */
    GPtrArray *active_rings;
    GArray *free_thread_indexes; /* into StubSharedMemory.threads */
    uint32_t max_thread_index;   /* the highest that has been allocated */
    StubTimestampSource timestamp_source;
    uint64_t corruption_count; /* the number of times that a ring contained invalid data */
} Rings;

/* `shared` is `size` zeroed bytes. */
Rings *rings_new(StubSharedMemory *shared, size_t size);
void rings_free(Rings *rings);

/* Allocates `bytes`, a power of 2, which are not zeroed. The result's `bytes` is 0 if the shared
 * memory is full. */
Extent rings_allocate_extent(Rings *rings, size_t bytes);

static inline void *rings_resolve_offset(const Rings *rings, uint64_t offset) {
    return (char *)rings->shared + offset;
}

static inline uint32_t ring_get_frame_capacity(const Ring *ring) {
    return ring->frames.bytes / STUB_FRAME_BYTES;
}

/* Returns null if the thread table or the shared memory is full. */
Ring *rings_add_ring(Rings *rings, uint64_t thread_key, void *owner);
Ring *rings_find_ring(const Rings *rings, uint64_t thread_key);

/* Precondition: `ring` is empty, and its thread is blocked in a request or has exited. */
void rings_remove_ring(Rings *rings, Ring *ring);

/* Moves `ring` to the hash bucket of `thread_key`. The precondition is that of rings_remove_ring().
 */
void rings_set_thread_key(Rings *rings, Ring *ring, uint64_t thread_key);

/* Enlarges `ring->events`, or else clears `ring_may_grow`. The precondition is that of
 * rings_remove_ring(). */
void rings_grow_event_buffer(Rings *rings, Ring *ring);

/* Enlarges `ring->frames` if possible. The precondition is that of rings_remove_ring(). */
void rings_grow_frame_buffer(Rings *rings, Ring *ring);

/* Does nothing if `ring` has a stack cache, or if at least half of the shared memory is used and no
 * free extent has the required size. The precondition is that of rings_remove_ring(). */
void rings_allocate_stack_cache(Rings *rings, Ring *ring);

/* Stops the stub from reading the time stamp counter and from making system calls. */
void rings_forbid_syscalls(Rings *rings);
