#include "collector/rings/rings.h"

#include <string.h>
#include <unistd.h>

/* Most threads produce few events, so buffers start at INITIAL_BUFFER_BYTES. The ring of a thread
 * with a high event rate grows until it can buffer that thread's bursts. */
constexpr int INITIAL_BUFFER_BYTES = 8 << 10;
constexpr int MAX_EVENT_BUFFER_BYTES = 2 << 20;
constexpr int MAX_FRAME_BUFFER_BYTES = 2 << 20;

/* A ring grows to MAX_EVENT_BUFFER_BYTES only while `used_bytes` is below MAX_FULL_SIZE_RINGS *
 * MAX_EVENT_BUFFER_BYTES. More rings of that size would add more time in page faults and cache
 * misses than they save in blocking. */
constexpr int MAX_FULL_SIZE_RINGS = 6;

/* The event buffer must hold two events with the deepest stack that fits the frame buffer. */
constexpr int FRAME_BYTES_PER_EVENT_BYTE = 8;

Rings *rings_new(StubSharedMemory *shared, size_t size) {
    Rings *rings = g_new(Rings, 1);
    *rings = (Rings){shared, size, (sizeof *shared + 4095) & ~(size_t)4095,
                     .active_rings = g_ptr_array_new(),
                     .free_thread_indexes = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    for (size_t i = 0; i < G_N_ELEMENTS(rings->free_offsets); i++)
        rings->free_offsets[i] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return rings;
}

void rings_free(Rings *rings) {
    while (rings->active_rings->len)
        rings_remove_ring(rings, rings->active_rings->pdata[0]);
    for (size_t i = 0; i < G_N_ELEMENTS(rings->free_offsets); i++)
        g_array_unref(rings->free_offsets[i]);
    g_ptr_array_unref(rings->active_rings);
    g_array_unref(rings->free_thread_indexes);
    g_free(rings);
}

static uint32_t pop_value(GArray *values) {
    uint32_t last_value = g_array_index(values, uint32_t, values->len - 1);
    g_array_set_size(values, values->len - 1);
    return last_value;
}

Extent rings_allocate_extent(Rings *rings, size_t bytes) {
    GArray *free_offsets = rings->free_offsets[__builtin_ctzll(bytes)];
    if (free_offsets->len)
        return (Extent){pop_value(free_offsets), (uint32_t)bytes};
    if (bytes > rings->size - rings->used_bytes)
        return (Extent){};
    rings->used_bytes += bytes;
    return (Extent){(uint32_t)(rings->used_bytes - bytes), (uint32_t)bytes};
}

static void free_extent(Rings *rings, Extent extent) {
    if (extent.bytes)
        g_array_append_val(rings->free_offsets[__builtin_ctz(extent.bytes)], extent.offset);
}

static bool replace_extent(Rings *rings, Extent *extent, size_t bytes) {
    Extent new_extent = rings_allocate_extent(rings, bytes);
    if (!new_extent.bytes)
        return false;
    free_extent(rings, *extent);
    *extent = new_extent;
    return true;
}

static bool resize_event_buffer(Rings *rings, Ring *ring, size_t bytes) {
    if (!replace_extent(rings, &ring->events, bytes))
        return false;
    StubThread *thread = ring->thread;
    thread->ring = (StubSpan){ring->events.offset, ring->events.bytes - 1};
    thread->ring_may_grow = bytes < MAX_EVENT_BUFFER_BYTES;
    thread->head = thread->tail = thread->head_limit = ring->head = ring->tail = 0;
    return true;
}

static bool resize_frame_buffer(Rings *rings, Ring *ring, size_t bytes) {
    if (!replace_extent(rings, &ring->frames, bytes))
        return false;
    ring->thread->frames = (StubSpan){ring->frames.offset, ring_get_frame_capacity(ring)};
    ring->thread->frame_count = ring->depth = 0;
    ring->stack_ids_by_depth =
        g_renew(uint32_t, ring->stack_ids_by_depth, ring_get_frame_capacity(ring) + 2);
    ring->stack_ids_by_depth[0] = 0;
    return true;
}

static uint32_t get_thread_index(const Rings *rings, const Ring *ring) {
    return (uint32_t)(ring->thread - rings->shared->threads);
}

static void link_thread(Rings *rings, Ring *ring, uint64_t thread_key) {
    _Atomic uint32_t *bucket = &rings->shared->buckets[stub_get_bucket_index(thread_key)];
    ring->thread->key = ring->thread_key = thread_key;
    ring->thread->next_index = *bucket;
    *bucket = get_thread_index(rings, ring);
}

/* A thread that traverses the bucket's chain concurrently may not find its own entry. It then sends
 * a registration request. */
static void unlink_thread(Rings *rings, Ring *ring) {
    _Atomic uint32_t *link = &rings->shared->buckets[stub_get_bucket_index(ring->thread_key)];
    for (uint32_t remaining_links = rings->active_rings->len;
         remaining_links && *link != get_thread_index(rings, ring); remaining_links--)
        link = &rings->shared->threads[*link % STUB_MAX_THREADS].next_index;
    if (*link == get_thread_index(rings, ring))
        *link = ring->thread->next_index;
    ring->thread->key = 0;
}

static bool is_clock_source_tsc(void) {
    g_autofree char *clock_source = nullptr;
    return g_file_get_contents("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                               &clock_source, nullptr, nullptr) &&
           strcmp(clock_source, "tsc\n") == 0;
}

/* The shared counter costs half as much as reading the TSC, unless more than two CPUs contend for
 * it. */
static StubTimestampSource select_timestamp_source(const Rings *rings) {
    return sysconf(_SC_NPROCESSORS_ONLN) > 2 && !rings->shared->syscalls_forbidden &&
                   is_clock_source_tsc()
               ? TIMESTAMP_CYCLE_COUNTER
               : TIMESTAMP_SHARED_COUNTER;
}

Ring *rings_add_ring(Rings *rings, uint64_t thread_key, void *owner) {
    if (!rings->free_thread_indexes->len && rings->max_thread_index + 1 == STUB_MAX_THREADS)
        return nullptr;
    uint32_t thread_index = rings->free_thread_indexes->len ? pop_value(rings->free_thread_indexes)
                                                            : ++rings->max_thread_index;
    Ring *ring = g_memdup2(&(Ring){&rings->shared->threads[thread_index], owner}, sizeof *ring);
    memset(ring->thread, 0, sizeof *ring->thread);
    ring->thread->random_state = (uint64_t)g_random_int() << 32 | g_random_int();
    g_ptr_array_add(rings->active_rings, ring);
    if (!resize_event_buffer(rings, ring, INITIAL_BUFFER_BYTES) ||
        !resize_frame_buffer(rings, ring, INITIAL_BUFFER_BYTES)) {
        rings_remove_ring(rings, ring);
        return nullptr;
    }
    /* A single ring is already ordered, so timestamps start with the second. */
    if (rings->active_rings->len > 1 && rings->timestamp_source == TIMESTAMP_NONE) {
        rings->shared->timestamp_counter = 1;
        rings->shared->timestamp_source = rings->timestamp_source = select_timestamp_source(rings);
    }
    link_thread(rings, ring, thread_key);
    return ring;
}

Ring *rings_find_ring(const Rings *rings, uint64_t thread_key) {
    for (guint i = 0; i < rings->active_rings->len; i++)
        if (((Ring *)rings->active_rings->pdata[i])->thread_key == thread_key)
            return rings->active_rings->pdata[i];
    return nullptr;
}

void rings_remove_ring(Rings *rings, Ring *ring) {
    uint32_t thread_index = get_thread_index(rings, ring);
    unlink_thread(rings, ring);
    g_array_append_val(rings->free_thread_indexes, thread_index);
    free_extent(rings, ring->events);
    free_extent(rings, ring->frames);
    free_extent(rings, ring->stack_cache);
    g_ptr_array_remove_fast(rings->active_rings, ring);
    rings->shared->is_thread_table_full = false;
    g_free(ring->stack_ids_by_depth);
    g_free(ring->cached_stack_ids);
    g_free(ring);
}

void rings_set_thread_key(Rings *rings, Ring *ring, uint64_t thread_key) {
    unlink_thread(rings, ring);
    link_thread(rings, ring, thread_key);
}

/* Half of the shared memory is reserved for the initial buffers of future threads. */
static bool can_allocate_optional_buffer(const Rings *rings, size_t bytes) {
    return rings->used_bytes < rings->size / 2 || rings->free_offsets[__builtin_ctzll(bytes)]->len;
}

void rings_grow_event_buffer(Rings *rings, Ring *ring) {
    size_t bytes = MIN(4 * (size_t)ring->events.bytes, MAX_EVENT_BUFFER_BYTES);
    bool is_beneficial = bytes < MAX_EVENT_BUFFER_BYTES ||
                         rings->used_bytes < (size_t)MAX_FULL_SIZE_RINGS * MAX_EVENT_BUFFER_BYTES;
    if (!is_beneficial || !can_allocate_optional_buffer(rings, bytes) ||
        bytes == ring->events.bytes || !resize_event_buffer(rings, ring, bytes))
        ring->thread->ring_may_grow = false;
}

void rings_allocate_stack_cache(Rings *rings, Ring *ring) {
    if (!ring->stack_cache.bytes && can_allocate_optional_buffer(rings, STUB_STACK_CACHE_BYTES) &&
        replace_extent(rings, &ring->stack_cache, STUB_STACK_CACHE_BYTES)) {
        ring->cached_stack_ids = g_new0(uint32_t, STUB_MAX_CACHED_STACKS);
        ring->thread->stack_cache = (StubSpan){ring->stack_cache.offset, ring->stack_cache.bytes};
    }
}

void rings_grow_frame_buffer(Rings *rings, Ring *ring) {
    size_t bytes = MIN(4 * (size_t)ring->frames.bytes, MAX_FRAME_BUFFER_BYTES);
    size_t min_event_bytes = bytes / FRAME_BYTES_PER_EVENT_BYTE;
    if (bytes > ring->frames.bytes && (ring->events.bytes >= min_event_bytes ||
                                       resize_event_buffer(rings, ring, min_event_bytes)))
        resize_frame_buffer(rings, ring, bytes);
}

void rings_forbid_syscalls(Rings *rings) {
    rings->shared->syscalls_forbidden = true;
    if (rings->timestamp_source != TIMESTAMP_CYCLE_COUNTER)
        return;
    /* Start above every TSC timestamp that a thread may have read but not yet published. */
    rings->shared->timestamp_counter =
        stub_get_timestamp(rings->shared, TIMESTAMP_CYCLE_COUNTER) + (UINT64_C(1) << 40);
    rings->shared->timestamp_source = rings->timestamp_source = TIMESTAMP_SHARED_COUNTER;
}
