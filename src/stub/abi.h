/* The layout of the memory that the stub and the recorder share. Neither the stub nor the recorder
 * may crash on data that the other writes: the recorder validates everything that it reads, and the
 * stub reads the stack only within known bounds. The stub stays mapped after a detach and a later
 * recorder reuses it, so the layout must not change. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "arch/x86_64/stub/call.h"

constexpr int STUB_STATE_OFFSET = 0x8000;
constexpr int STUB_BYTES = STUB_STATE_OFFSET + STUB_PAGE_BYTES;
constexpr int STUB_BUCKET_COUNT = 4096;
constexpr int STUB_REGISTRATION_SLOT_COUNT = 64;
constexpr int STUB_WAITER_COUNTER_COUNT = 4096;
constexpr int STUB_FILTER_BITS = 17;
constexpr int STUB_MAX_THREADS = 8192;

typedef struct StubSharedMemory StubSharedMemory;

/* A private MADV_WIPEONFORK page. In a forked child it is zero, so the stub calls the original
 * functions untraced until the recorder enables it there. */
typedef struct {
    _Atomic uint32_t generation;  /* identifies the recording; 0 while the stub is disabled */
    bool can_read_thread_pointer; /* without a system call */
    StubSharedMemory *shared_memory;
    int (*clock_gettime)(int clock, void *time); /* the vDSO's function, or null */
    SyntheticFrameLayout synthetic_frame_layout;
} StubState;

static_assert(offsetof(StubState, generation) == 0, "the entry points test `generation` first");

typedef enum : uint8_t {
    STUB_WRAP,         /* the next event is at the start of the ring */
    STUB_FREE,         /* sent before the original function is called */
    STUB_REALLOCATING, /* sent before the original function is called, for the old block */
    STUB_CACHE_STACK,  /* the last walked stack is now the cache entry `stack_reference` */
    STUB_ALLOCATE,     /* sent after the original function returns */
    STUB_REALLOCATED,
    STUB_MAP,
    STUB_REMAP,
    STUB_UNMAP,
    STUB_WAIT, /* in the three lock events, `size` is the CLOCK_MONOTONIC time in ns */
    STUB_WAIT_END,
    STUB_RELEASE,
    STUB_EVENT_KIND_COUNT
} StubEventKind;

/* In the ring, events of STUB_FIRST_SIZED_KIND and of all later kinds have the `size` member. */
constexpr StubEventKind STUB_FIRST_SIZED_KIND = STUB_ALLOCATE;

/* How an event encodes its stack. */
typedef enum : uint8_t {
    STACK_NONE,
    /* The `stack_reference` outer frames of the last walked stack, then the payload's locations. */
    STACK_WALKED,
    STACK_CACHED,   /* `stack_reference` is the id of a stack cache entry */
    STACK_SUPPLIED, /* `stack_reference` is the recorder's response to STUB_REQUEST_UNWIND */
    STACK_COPIED    /* the payload is a StubCaller and the stack's bytes from its `sp` upward */
} StubStackKind;

typedef struct {
    union {
        struct {
            StubEventKind kind : 4;
            StubStackKind stack_kind : 4;
            uint8_t detail; /* Hook.detail */
        };
        uint16_t code; /* see STUB_EVENT_CODE */
    };
    uint16_t payload_words;   /* the number of 32-bit words after the event */
    uint32_t stack_reference; /* see StubStackKind */
} StubEventHeader;

#define STUB_EVENT_CODE(kind, stack_kind, detail) ((kind) | (stack_kind) << 4 | (detail) << 8)

/* A STUB_EVENT_CODE whose stack kind is still STACK_NONE. */
typedef unsigned EventCode;

typedef struct {
    StubEventHeader header;
    uint64_t timestamp;
    uint64_t address;
    uint64_t size;
} StubEvent;

/* Returns the payload of a STACK_WALKED `event`: location ids, outermost first. The id 0 is a
 * frame that reports omit. */
static inline uint32_t *stub_event_get_locations(const StubEvent *event) {
    return (uint32_t *)(event + 1);
}

/* Returns the number of bytes that an event occupies in the ring. */
static inline uint32_t stub_event_get_size(unsigned kind, unsigned payload_words) {
    return kind < STUB_FIRST_SIZED_KIND ? 24 : (32 + 4 * payload_words + 7) & ~7U;
}

/* A request blocks the calling thread until the recorder resets it to STUB_REQUEST_NONE. */
typedef enum : uint32_t {
    STUB_REQUEST_NONE,
    STUB_REQUEST_UNWIND, /* the response is the id of the caller's stack */
    /* The response is whether the stack has a synthetic frame at `requested_frame_sp`. */
    STUB_REQUEST_FIND_FRAME,
    STUB_REQUEST_RING_SPACE,
    STUB_REQUEST_NOTIFY,
} StubRequest;

/* The shared memory that the stack walker needs for each frame of capacity; see frames.h. */
constexpr int STUB_FRAME_BYTES = 96;
constexpr int STUB_MAX_FRAMES = 1 << 15;
constexpr int STUB_STACK_CACHE_BYTES = 256 << 10;
constexpr int STUB_MAX_CACHED_STACKS = 2048;
constexpr int STUB_MAX_STACK_COPY_BYTES = 4 * STUB_MAX_FRAMES;
constexpr int STUB_MAX_EVENT_BYTES = STUB_MAX_STACK_COPY_BYTES + 4096;

/* A region of the shared memory. `offset` is relative to the start of StubSharedMemory. The stub
 * reads both members in one load, so they are consistent even if a detach zeroes them concurrently.
 */
typedef struct {
    alignas(8) uint32_t offset;
    uint32_t extent;
} StubSpan;

typedef struct {
    /* Written by the recorder, and only while the thread is blocked in a request. */
    alignas(64) uint64_t key;     /* the thread pointer plus 1, so that it is never 0 */
    _Atomic uint32_t next_index;  /* of the next thread in the hash bucket, or 0 */
    _Atomic StubSpan ring;        /* `extent` is the size in bytes minus 1 */
    _Atomic StubSpan frames;      /* `extent` is the capacity in frames */
    _Atomic StubSpan stack_cache; /* `extent` is the size in bytes; 0 if the event rate is low */
    bool ring_may_grow;
    uint64_t stack_low, stack_high; /* the whole range is readable */

    /* Written by the thread. */
    alignas(64) _Atomic uint64_t head;
    uint64_t head_limit;   /* the largest `head` that needs no read of `tail` */
    uint64_t guard_sp;     /* the stack pointer while the thread writes an event, or 0 */
    uint64_t allocator_sp; /* the stack pointer while the thread is in an allocator, or 0 */
    int64_t bytes_until_sample;
    uint64_t random_state;
    uint32_t frame_count, frames_epoch; /* of the last walked stack */
    uint32_t cache_epoch;               /* 0 if the stack cache must be cleared */
    uint32_t cache_used_bytes, cache_entry_count, cache_miss_count;
    bool frames_on_thread_stack; /* the last walked stack was between stack_low and stack_high */
    bool allocator_may_unwind;

    /* The ring's read position, and the current request. */
    alignas(64) _Atomic uint64_t tail;
    _Atomic StubRequest request;
    uint32_t response;
    bool has_frame_overflow; /* a stack had more frames than `frames` can hold */
    Hook hook;
    uint64_t requested_frame_sp;
    uint64_t arguments[3];
    StubCaller caller;
} StubThread;

/* A key in the rule table is a return address, or an address with STUB_KEY_INTERRUPTED or
 * STUB_KEY_STACK set. */
constexpr uint64_t STUB_KEY_INTERRUPTED = UINT64_C(1) << 63; /* a pc interrupted by a signal */
constexpr uint64_t STUB_KEY_STACK = UINT64_C(1) << 62;       /* a page of a fiber or signal stack */

typedef struct {
    _Atomic uint64_t key;
    union {
        UnwindRule rule;     /* its tag is the frame's location id */
        uint64_t stack_high; /* for a STUB_KEY_STACK key */
    };
} StubRule;

typedef enum : uint8_t {
    TIMESTAMP_NONE,
    TIMESTAMP_CYCLE_COUNTER,
    TIMESTAMP_SHARED_COUNTER
} StubTimestampSource;

struct StubSharedMemory {
    /* A zeroed StubSpan points to `discard_buffer`, so an event that races with a detach corrupts
     * nothing. */
    char discard_buffer[STUB_MAX_EVENT_BYTES];

    /* Written by the recorder. */
    _Atomic uint32_t recorder_futex; /* robust: the kernel clears its TID on the recorder's exit */
    _Atomic bool is_paused;
    _Atomic bool filters_frees;      /* send only frees whose `tracked_block_counts` entry is set */
    _Atomic bool syscalls_forbidden; /* the target has a seccomp filter */
    _Atomic StubTimestampSource timestamp_source;
    bool traces_every_wait;
    uint32_t spin_count;          /* iterations to spin for a response before FUTEX_WAIT */
    uint32_t truncation_location; /* the location id that marks a truncated stack */
    _Atomic uint32_t code_epoch;  /* starts at 1, and is incremented when code is unloaded */
    _Atomic StubSpan rules;       /* `extent` is the offset of the last entry */
    uint64_t sample_bytes;        /* the mean heap sampling interval; 0 to record every call */

    alignas(64) _Atomic uint32_t wakeup_sequence; /* a futex; incremented to wake the recorder */
    _Atomic bool is_recorder_awake; /* it will read `wakeup_sequence` without a FUTEX_WAKE */
    _Atomic bool is_thread_table_full;
    _Atomic uint32_t registration_sequence; /* a futex; incremented after registrations */
    _Atomic uint64_t lost_event_count;
    alignas(64) _Atomic uint64_t timestamp_counter;

    alignas(64) _Atomic uint64_t pending_registrations[STUB_REGISTRATION_SLOT_COUNT]; /* keys */
    _Atomic uint32_t buckets[STUB_BUCKET_COUNT];                  /* indexes into `threads` */
    _Atomic uint32_t waiter_counts[STUB_WAITER_COUNTER_COUNT];    /* by hash of the lock address */
    _Atomic uint16_t tracked_block_counts[1 << STUB_FILTER_BITS]; /* by hash of the block key */
    StubThread threads[STUB_MAX_THREADS];                         /* index 0 is unused */
};

/* Returns a Fibonacci hash of `key` that is `bit_count` bits wide. */
static inline uint64_t stub_hash_key(uint64_t key, unsigned bit_count) {
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bit_count);
}

static inline unsigned stub_get_bucket_index(uint64_t thread_key) {
    return (unsigned)stub_hash_key(thread_key, __builtin_ctz(STUB_BUCKET_COUNT));
}

/* Returns the entry of `rule_table` that has `key`. If there is none, returns the empty entry in
 * which to insert it or, if `rule_table` is full, any entry. `last_offset` is the offset of the
 * last entry. */
static inline StubRule *stub_find_rule_slot(char *rule_table, uint64_t last_offset, uint64_t key) {
    uint64_t first_offset = stub_hash_key(key, 36) & last_offset;
    for (uint64_t offset = first_offset;;) {
        StubRule *entry = (StubRule *)(rule_table + offset);
        uint64_t entry_key = atomic_load_explicit(&entry->key, memory_order_acquire);
        if (__builtin_expect(entry_key == key, 1) || !entry_key)
            return entry;
        offset = (offset + sizeof *entry) & last_offset;
        if (offset == first_offset)
            return entry;
    }
}

/* Returns the timestamp for an event from `source`. Timestamps order the events of different
 * threads. An event is published before the call that makes its block available to another thread,
 * so every event that a later one depends on is already in a ring. */
static inline uint64_t stub_get_timestamp(StubSharedMemory *shared_memory,
                                          StubTimestampSource source) {
    if (source == TIMESTAMP_NONE)
        return 0;
    if (source == TIMESTAMP_SHARED_COUNTER)
        return atomic_fetch_add(&shared_memory->timestamp_counter, 1);
    return intrinsic_read_cycle_counter();
}
