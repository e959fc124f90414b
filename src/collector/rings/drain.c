#include "collector/rings/drain.h"

#include "arch/x86_64/cpu.h"

constexpr int BATCH_CAPACITY = 128;
constexpr int PREFETCH_BYTES = 2048;

typedef struct {
    Ring *ring;
    uint64_t next_timestamp; /* of the first unread event */
} RingCursor;

typedef struct {
    Rings *rings;
    StackInterner *interner;
    EventSink sink;
    size_t batch_count;
    Event batch[BATCH_CAPACITY];
} Drain;

static bool resolve_uncommon_stack(Drain *drain, StubEventHeader header, const uint32_t *locations,
                                   uint32_t *stack_id) {
    size_t size = header.payload_words * sizeof *locations;
    *stack_id = header.stack_kind == STACK_SUPPLIED ? header.stack_reference : 0;
    if (header.stack_kind != STACK_COPIED)
        return *stack_id <= drain->interner->stacks.pair_count;
    if (size > sizeof(StubCaller))
        *stack_id = drain->sink.unwind_stack_copy((const StubCaller *)locations,
                                                  size - sizeof(StubCaller), drain->sink.data);
    return size > sizeof(StubCaller);
}

/* Stores the id of the event's stack, or 0 if it has none, in `stack_id`. Returns false if the
 * encoding is invalid. */
static inline bool resolve_stack(Drain *drain, Ring *ring, StubEventHeader header,
                                 const uint32_t *locations, uint32_t *stack_id) {
    if (G_LIKELY(header.stack_kind == STACK_CACHED && ring->cached_stack_ids)) {
        *stack_id = ring->cached_stack_ids[header.stack_reference % STUB_MAX_CACHED_STACKS];
        return true;
    }
    if (G_UNLIKELY(header.stack_kind != STACK_WALKED))
        return resolve_uncommon_stack(drain, header, locations, stack_id);
    uint32_t depth = header.stack_reference + header.payload_words;
    if (G_UNLIKELY(header.stack_reference > ring->depth ||
                   depth * STUB_FRAME_BYTES > ring->frames.bytes + STUB_FRAME_BYTES))
        return false;
    StackInterner *interner = drain->interner;
    uint32_t *prefix_id = ring->stack_ids_by_depth + header.stack_reference;
    uint32_t parent_id = *prefix_id;
    for (const volatile uint32_t *next_location = locations;
         next_location < locations + header.payload_words; next_location++) {
        uint32_t location_id = *next_location;
        if (G_UNLIKELY(location_id > interner->location_count))
            return false;
        if (G_LIKELY(location_id))
            parent_id = stack_interner_push_frame(interner, parent_id, location_id);
        *++prefix_id = parent_id;
    }
    ring->depth = depth;
    *stack_id = parent_id;
    return true;
}

/* Reads the header in one load, because the target can modify it concurrently. */
static inline StubEventHeader read_header(const StubEvent *stub_event) {
    union {
        uint64_t bits;
        StubEventHeader header;
    } word = {*(const volatile uint64_t *)stub_event};
    return word.header;
}

/* Returns whether `kind`, which may be any 4-bit value, denotes a complete StubEvent. */
static inline bool is_event_kind(StubEventKind kind) {
    switch (kind) {
    case STUB_FREE:
    case STUB_REALLOCATING:
    case STUB_CACHE_STACK:
    case STUB_ALLOCATE:
    case STUB_REALLOCATED:
    case STUB_MAP:
    case STUB_REMAP:
    case STUB_UNMAP:
    case STUB_WAIT:
    case STUB_WAIT_END:
    case STUB_RELEASE:
        return true;
    case STUB_WRAP: /* only a header, and valid only as the last item before the end of the ring */
    case STUB_EVENT_KIND_COUNT:
        break;
    }
    return false;
}

static void flush_batch(Drain *drain) {
    if (drain->batch_count)
        drain->sink.handle_events(drain->batch, drain->batch_count, drain->sink.data);
    drain->batch_count = 0;
}

/* The fast path. Reads consecutive frees and allocations with cached stacks, which are nearly all
 * events and need less validation. Returns the number of bytes consumed, at most `available_bytes`.
 */
static inline uint64_t read_common_events(Drain *drain, const Ring *ring, const char *events_start,
                                          uint64_t available_bytes, uint64_t max_timestamp) {
    const uint32_t *cached_stack_ids = ring->cached_stack_ids;
    void *owner = ring->owner;
    const char *cursor = events_start,
               *events_end = events_start + available_bytes - sizeof(StubEvent);
    Event *event = &drain->batch[drain->batch_count];
    for (; cursor <= events_end && event < &drain->batch[BATCH_CAPACITY - 1]; event++) {
        const StubEvent *stub_event = (const StubEvent *)cursor;
        const StubEventHeader header = read_header(stub_event);
        __builtin_prefetch(cursor + PREFETCH_BYTES);
        if (stub_event->timestamp > max_timestamp)
            break;
        if (header.code == STUB_FREE) {
            *event = (Event){owner, stub_event->address, .kind = STUB_FREE};
            cursor += stub_event_get_size(STUB_FREE, 0);
        } else if (header.code == STUB_EVENT_CODE(STUB_ALLOCATE, STACK_CACHED, 0)) {
            *event = (Event){owner,
                             stub_event->address,
                             stub_event->size,
                             cached_stack_ids[header.stack_reference % STUB_MAX_CACHED_STACKS],
                             STUB_ALLOCATE,
                             .has_stack = true};
            cursor += stub_event_get_size(STUB_ALLOCATE, 0);
        } else {
            break;
        }
    }
    drain->batch_count = (size_t)(event - drain->batch);
    return (uint64_t)(cursor - events_start);
}

/* Reads the events of `ring` up to and including `max_timestamp`. Returns the timestamp of the next
 * event, or UINT64_MAX if there is none. */
static uint64_t read_events_until(Drain *drain, Ring *ring, uint64_t max_timestamp) {
    const char *buffer_start = rings_resolve_offset(drain->rings, ring->events.offset);
    const uint64_t ring_bytes = ring->events.bytes, head = ring->head;
    uint64_t tail = ring->tail, published_tail = tail, next_timestamp = UINT64_MAX;
    while (tail != head) {
        uint64_t offset = tail & (ring_bytes - 1);
        uint64_t available_bytes = MIN(ring_bytes - offset, head - tail);
        /* The fast path never consumes the last event, so `available_bytes` stays above 0 for the
         * code below. */
        uint64_t consumed_bytes =
            ring->cached_stack_ids && available_bytes > 2 * sizeof(StubEvent)
                ? read_common_events(drain, ring, buffer_start + offset,
                                     available_bytes - sizeof(StubEventHeader), max_timestamp)
                : 0;
        tail += consumed_bytes;
        offset += consumed_bytes;
        available_bytes -= consumed_bytes;
        const StubEvent *stub_event = (const StubEvent *)(buffer_start + offset);
        const StubEventHeader header = read_header(stub_event);
        StubEventKind kind = header.kind;
        __builtin_prefetch(buffer_start + offset + PREFETCH_BYTES);
        if (G_UNLIKELY(kind == STUB_WRAP && available_bytes == ring_bytes - offset)) {
            tail += available_bytes;
            continue;
        }
        uint32_t event_bytes = stub_event_get_size(kind, header.payload_words), stack_id = 0;
        bool is_valid = event_bytes <= available_bytes && is_event_kind(kind);
        if (is_valid && (next_timestamp = stub_event->timestamp) > max_timestamp)
            break;
        next_timestamp = UINT64_MAX;
        if (G_UNLIKELY(!is_valid ||
                       (kind >= STUB_FIRST_SIZED_KIND &&
                        !resolve_stack(drain, ring, header, stub_event_get_locations(stub_event),
                                       &stack_id)))) {
            drain->rings->corruption_count++;
            ring->thread->frame_count = ring->thread->cache_epoch = ring->depth = 0;
            tail = head;
            break;
        }
        if (G_UNLIKELY(kind == STUB_CACHE_STACK)) {
            if (ring->cached_stack_ids)
                ring->cached_stack_ids[header.stack_reference % STUB_MAX_CACHED_STACKS] =
                    ring->stack_ids_by_depth[ring->depth];
            tail += event_bytes;
            continue;
        }
        Event *event = &drain->batch[drain->batch_count];
        event->owner = ring->owner;
        event->address = stub_event->address;
        event->size = kind >= STUB_FIRST_SIZED_KIND ? stub_event->size : 0;
        event->stack_id = stack_id;
        event->kind = kind;
        event->detail = header.detail;
        event->has_stack = header.stack_kind != STACK_NONE;
        tail += event_bytes;
        if (G_UNLIKELY(++drain->batch_count == BATCH_CAPACITY))
            flush_batch(drain);
        /* Publish `tail` rarely, because each store invalidates the cache line in the producer's
         * CPU. */
        if (G_UNLIKELY(tail - published_tail >= ring_bytes / 8))
            atomic_store_explicit(&ring->thread->tail, published_tail = tail, memory_order_release);
    }
    ring->tail = tail;
    return next_timestamp;
}

/* Re-sorts `cursors` by `next_timestamp`. Precondition: all but the first are sorted. */
static void reposition_first_cursor(RingCursor *cursors, size_t cursor_count) {
    RingCursor first_cursor = cursors[0];
    size_t i = 0;
    for (; i + 1 < cursor_count && cursors[i + 1].next_timestamp < first_cursor.next_timestamp; i++)
        cursors[i] = cursors[i + 1];
    cursors[i] = first_cursor;
}

void drain_rings(Rings *rings, StackInterner *interner, EventSink sink) {
    Drain drain;
    drain.rings = rings;
    drain.interner = interner;
    drain.sink = sink;
    drain.batch_count = 0;

    /* An event up to `max_timestamp` depends only on events that are already in a ring. */
    uint64_t max_timestamp =
        rings->timestamp_source ? stub_get_timestamp(rings->shared, rings->timestamp_source) : 0;
    max_timestamp = MIN(max_timestamp, UINT64_MAX - 1);
    cpu_fence_loads();

    g_autofree RingCursor *cursors = g_new(RingCursor, rings->active_rings->len + 1);
    size_t cursor_count = 0;
    for (guint i = 0; i < rings->active_rings->len; i++) {
        Ring *ring = rings->active_rings->pdata[i];
        ring->head = atomic_load_explicit(&ring->thread->head, memory_order_acquire);
        if (ring->head - ring->tail > ring->events.bytes || ring->head % 8 != 0) {
            rings->corruption_count++;
            ring->thread->tail = ring->tail = ring->head &= ~UINT64_C(7);
        }
        if (ring->head != ring->tail)
            cursors[cursor_count++] = (RingCursor){ring};
    }
    /* Each `next_timestamp` starts at 0, so every cursor is at index 0 once and is then sorted by
     * the timestamp of its first event. */
    while (cursor_count && cursors[0].next_timestamp <= max_timestamp) {
        cursors[0].next_timestamp = read_events_until(
            &drain, cursors[0].ring,
            cursor_count > 1 ? MIN(cursors[1].next_timestamp, max_timestamp) : max_timestamp);
        reposition_first_cursor(cursors, cursor_count);
    }
    for (size_t i = 0; i < cursor_count; i++)
        atomic_store_explicit(&cursors[i].ring->thread->tail, cursors[i].ring->tail,
                              memory_order_release);
    flush_batch(&drain);
}
