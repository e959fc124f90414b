/* A per-thread cache of call stacks. Most calls have one of a few stacks, and validating an entry
 * against the words on the stack costs about a third of a stack walk.
 *
 * The first lookup key is a hash of the caller's sp and pc. If a stack word differs from the entry
 * found, the difference is hashed into the key of the next entry to try. */
#pragma once

#include "stub/ring.h"

constexpr int STACK_CACHE_GROUP_WORDS = 4;
constexpr int STACK_CACHE_SLOT_BITS = 12;
constexpr int STACK_CACHE_UNIT_BYTES = 8;

/* Stack words and their expected values. `indexes` count words upward from the return address, so
 * that a group that a detach has zeroed still refers to readable memory. */
typedef struct {
    uint16_t indexes[STACK_CACHE_GROUP_WORDS];
    uint64_t values[STACK_CACHE_GROUP_WORDS];
} StackCacheGroup;

typedef struct {
    uint64_t sp, pc;
    uint64_t bp; /* 0 if the stack does not depend on it */
    uint32_t id, group_count;
    StackCacheGroup groups[]; /* innermost first */
} StackCacheEntry;

/* The start of StubThread.stack_cache. The entries follow it. */
typedef struct {
    char empty_entry[sizeof(StackCacheEntry)];  /* zeros; an empty slot refers to it */
    uint16_t slots[1 << STACK_CACHE_SLOT_BITS]; /* entry offsets, in STACK_CACHE_UNIT_BYTES */
} StackCacheTable;

typedef struct {
    StackCacheTable *table; /* null if the cache cannot be used for this call */
    uint64_t key;
    const StackCacheEntry *entry;    /* the entry for `key`; null if its sp or pc differs */
    const StackCacheGroup *mismatch; /* the first group of `entry` that differs, or null */
} StackCacheLookup;

#pragma GCC visibility push(hidden)

/* Sends the event `event_code` with `address`, `size` and the stack of the caller of `call`.
 * Acquires and releases the guard. */
void stack_cache_send_event(const StubContext *context, const StubCall *call, EventCode event_code,
                            uint64_t address, uint64_t size);

/* Like stack_cache_send_event(), after stack_cache_start_lookup() has returned false for `lookup`.
 * Precondition: the thread holds its guard. Releases the guard. */
void stack_cache_continue_lookup(const StubContext *context, const StubCall *call,
                                 EventCode event_code, uint64_t address, uint64_t size,
                                 StackCacheLookup lookup);

#pragma GCC visibility pop

INLINE uint16_t *stack_cache_get_slot(const StackCacheLookup *lookup) {
    return &lookup->table->slots[lookup->key >> (64 - STACK_CACHE_SLOT_BITS)];
}

/* Returns whether the entry for `lookup->key` matches the stack. Sets `entry` and `mismatch`. */
INLINE bool stack_cache_validate_entry(StackCacheLookup *lookup, const StubCall *call) {
    const FrameRegisters caller = call_get_caller_frame(call);
    uint64_t entry_offset = (uint64_t)*stack_cache_get_slot(lookup) * STACK_CACHE_UNIT_BYTES;
    const StackCacheEntry *entry = (const StackCacheEntry *)((char *)lookup->table + entry_offset);
    lookup->entry = nullptr;
    if (UNLIKELY(entry->sp != caller.sp || entry->pc != caller.pc))
        return false;
    lookup->entry = entry;
    const uint64_t *words = call_get_stack_words(call);
    /* An optimization barrier; without it the compiler adds the offset of `words` to each index. */
    __asm__("" : "+r"(words));
    const StackCacheGroup *group = entry->groups;
    for (uint32_t remaining_groups = entry->group_count; remaining_groups;
         remaining_groups--, group++) {
        lookup->mismatch = group;
        uint64_t difference = 0;
#pragma GCC unroll 4
        for (unsigned i = 0; i < STACK_CACHE_GROUP_WORDS; i++)
            difference |= words[group->indexes[i]] ^ group->values[i];
        if (UNLIKELY(difference))
            return false;
    }
    lookup->mismatch = nullptr;
    return !entry->bp || entry->bp == caller.bp;
}

/* Initializes `lookup`, and returns whether the first entry matches the stack. A full ring bypasses
 * the cache, so that a hit never has to block. Precondition: the thread holds its guard. */
INLINE bool stack_cache_start_lookup(const StubContext *context, const StubCall *call,
                                     StackCacheLookup *lookup) {
    StubThread *thread = context->thread;
    StubSpan cache = LOAD_RELAXED(thread->stack_cache);
    *lookup = (StackCacheLookup){};
    if (UNLIKELY(!cache.extent ||
                 thread->cache_epoch != LOAD_RELAXED(context->shared_memory->code_epoch) ||
                 !ring_has_space(thread, sizeof(StubEvent))))
        return false;
    const FrameRegisters caller = call_get_caller_frame(call);
    lookup->table = context_resolve_offset(context, cache.offset);
    lookup->key = stub_hash_key(caller.sp << 16 ^ caller.pc, 64);
    return stack_cache_validate_entry(lookup, call);
}

/* Sends an event whose stack is the validated `entry`, and releases the guard. */
INLINE void stack_cache_send_hit(const StubContext *context, const StackCacheEntry *entry,
                                 EventCode event_code, uint64_t address, uint64_t size) {
    StubEvent *event = ring_get_next_event(context);
    event->header = (StubEventHeader){.code = event_code | STUB_EVENT_CODE(0, STACK_CACHED, 0),
                                      .stack_reference = entry->id};
    event->address = address;
    event->size = size;
    ring_publish_event(context, event, sizeof *event);
    context_release_guard(context);
}
