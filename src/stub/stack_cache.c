#include "stub/stack_cache.h"

#include "stub/frames.h"
#include "stub/walk.h"

/* Only one in MISSES_PER_INSERTION misses inserts an entry. A frequent stack is still cached after
 * few misses, and a stack that never recurs rarely causes an insertion. */
constexpr int MISSES_PER_INSERTION = 7;

constexpr int MAX_LOOKUP_STEPS = 10;
/* A word that differs from the expected return address by less than MAX_NEAR_DIFFERENCE is assumed
 * to be another call site in nearby code, as in a recursion. */
constexpr int MAX_NEAR_DIFFERENCE = 1 << 14;

static_assert(STUB_STACK_CACHE_BYTES / STACK_CACHE_UNIT_BYTES <= UINT16_MAX + 1,
              "a 16-bit slot must be able to hold every entry offset");

/* A signal handler may exit by longjmp() at any instruction, so `cache_epoch` marks the table as
 * invalid until it is completely cleared. */
static void clear_cache(StubThread *thread, StackCacheTable *table, uint32_t epoch) {
    thread->cache_epoch = 0;
    intrinsic_zero_memory(table, sizeof *table);
    thread->cache_used_bytes = sizeof *table;
    thread->cache_entry_count = 0;
    atomic_signal_fence(memory_order_seq_cst);
    thread->cache_epoch = epoch;
}

INLINE bool store_word(StackCacheEntry *entry, uint32_t index, StackWord word,
                       int64_t base_offset) {
    uint64_t distance_bytes = (uint64_t)(word.offset - base_offset);
    StackCacheGroup *group = &entry->groups[index / STACK_CACHE_GROUP_WORDS];
    group->indexes[index % STACK_CACHE_GROUP_WORDS] = (uint16_t)(distance_bytes / 8);
    group->values[index % STACK_CACHE_GROUP_WORDS] = word.value;
    return distance_bytes % 8 == 0 && distance_bytes / 8 <= UINT16_MAX;
}

/* Stores the words that a walk would validate before it reused all of `cached_frames`. Returns
 * false if the offset of one cannot be encoded. */
INLINE bool store_words(StackCacheEntry *entry, const Frame *cached_frames, uint32_t frame_count,
                        const StackWord *extra_words, uint32_t extra_word_count) {
    const StackWord innermost_word = cached_frames[frame_count - 1].pc;
    uint32_t index = 0;
    bool are_offsets_encodable = true;
    for (const Frame *frame = cached_frames + frame_count - 1; frame > cached_frames; frame--)
        are_offsets_encodable &= store_word(entry, index++, frame[-1].pc, innermost_word.offset);
    while (extra_word_count)
        are_offsets_encodable &=
            store_word(entry, index++, extra_words[--extra_word_count], innermost_word.offset);
    while (index % STACK_CACHE_GROUP_WORDS)
        store_word(entry, index++, innermost_word, innermost_word.offset);
    return are_offsets_encodable;
}

/* Appends an entry for the last walked stack. Returns its offset in `cache`, or 0 if that stack
 * cannot be cached. */
INLINE uint32_t write_entry(const StubContext *context, StubSpan cache, uint64_t sp) {
    StubThread *thread = context->thread;
    StubSpan frames = LOAD_RELAXED(thread->frames);
    Frame *cached_frames = context_resolve_offset(context, frames.offset);
    uint32_t frame_count = thread->frame_count, offset = thread->cache_used_bytes;
    if (frame_count - 1 >= frames.extent || !thread->frames_on_thread_stack ||
        thread->frames_epoch != thread->cache_epoch)
        return 0;
    const Frame innermost_frame = cached_frames[frame_count - 1];
    uint32_t group_count =
        (frame_count - 1 + innermost_frame.extra_word_count + STACK_CACHE_GROUP_WORDS - 1) /
        STACK_CACHE_GROUP_WORDS;
    uint64_t entry_bytes = sizeof(StackCacheEntry) + group_count * sizeof(StackCacheGroup);
    if (frames_get_base_address(thread->stack_high) + innermost_frame.pc.offset + 8 != sp ||
        innermost_frame.dependencies > DEPENDS_ON_BP ||
        (innermost_frame.dependencies && !innermost_frame.bp) ||
        innermost_frame.extra_word_count > frame_count * EXTRA_WORDS_PER_FRAME ||
        entry_bytes > cache.extent / 8)
        return 0;
    if (offset + entry_bytes > cache.extent ||
        thread->cache_entry_count + 1 >= STUB_MAX_CACHED_STACKS) {
        thread->cache_epoch = 0;
        return 0;
    }
    StackCacheEntry *entry = context_resolve_offset(context, cache.offset + offset);
    *entry = (StackCacheEntry){sp, innermost_frame.pc.value,
                               innermost_frame.dependencies ? innermost_frame.bp : 0,
                               thread->cache_entry_count + 1, group_count};
    if (!store_words(entry, cached_frames, frame_count,
                     frames_get_extra_words(cached_frames, frames),
                     innermost_frame.extra_word_count))
        return 0;
    thread->cache_used_bytes = offset + (uint32_t)entry_bytes;
    thread->cache_entry_count++;
    return offset;
}

/* Caches the last walked stack in `slot`, which may be null. `slot` is written last, after the
 * event that gives the recorder the entry's id has been published. */
[[gnu::noinline]] static void insert_cached_stack(const StubContext *context, const StubCall *call,
                                                  uint16_t *slot) {
    StubThread *thread = context->thread;
    StubSpan cache = LOAD_RELAXED(thread->stack_cache);
    const uint32_t event_bytes = stub_event_get_size(STUB_CACHE_STACK, 0),
                   epoch = context->shared_memory->code_epoch;
    if (!cache.extent || !context_acquire_guard(context, call))
        return;
    StubEvent *event = slot ? ring_reserve_event(context, event_bytes) : nullptr;
    uint32_t offset = event ? write_entry(context, cache, call_get_caller_frame(call).sp) : 0;
    if (offset) {
        event->header = (StubEventHeader){.code = STUB_CACHE_STACK,
                                          .stack_reference = thread->cache_entry_count};
        ring_publish_event(context, event, event_bytes);
        atomic_signal_fence(memory_order_seq_cst);
        *slot = (uint16_t)(offset / STACK_CACHE_UNIT_BYTES);
    } else if (thread->cache_epoch != epoch) {
        clear_cache(thread, context_resolve_offset(context, cache.offset), epoch);
    }
    context_release_guard(context);
}

/* Hashes the differences in `group` and in the following groups, up to the first that has none.
 * After the first changed word, a word may no longer be a return address, so only differences below
 * MAX_NEAR_DIFFERENCE are hashed. */
INLINE uint64_t hash_near_differences(const StackCacheGroup *group, const StackCacheGroup *end,
                                      const uint64_t *words) {
    uint64_t hash = 0, group_hash;
    do {
        group_hash = 0;
#pragma GCC unroll 4
        for (unsigned i = 0; i < STACK_CACHE_GROUP_WORDS; i++) {
            uint64_t difference = words[group->indexes[i]] ^ group->values[i];
            group_hash = group_hash * MAX_NEAR_DIFFERENCE +
                         (difference < MAX_NEAR_DIFFERENCE ? difference : 0);
        }
        hash = hash * 5 + group_hash;
    } while (group_hash && ++group < end);
    return hash;
}

INLINE uint64_t get_first_difference(const StackCacheGroup *group, const uint64_t *words) {
    uint64_t first_difference = 0;
#pragma GCC unroll 4
    for (unsigned i = STACK_CACHE_GROUP_WORDS; i-- > 0;) {
        uint64_t difference = words[group->indexes[i]] ^ group->values[i];
        first_difference = difference ? difference << i : first_difference;
    }
    return first_difference;
}

INLINE uint64_t get_next_key(const StackCacheLookup *lookup, const StubCall *call) {
    const StackCacheGroup *mismatch = lookup->mismatch,
                          *end = lookup->entry->groups + lookup->entry->group_count;
    const uint64_t *words = call_get_stack_words(call);
    return stub_hash_key(lookup->key + (mismatch ? get_first_difference(mismatch, words) +
                                                       hash_near_differences(mismatch, end, words)
                                                 : call_get_caller_frame(call).bp),
                         64);
}

[[gnu::noinline]] static void handle_miss(const StubContext *context, const StubCall *call,
                                          EventCode event_code, uint64_t address, uint64_t size,
                                          uint16_t *slot) {
    bool should_insert = ++context->thread->cache_miss_count % MISSES_PER_INSERTION == 0;
    walk_send_event(context, call, event_code, address, size);
    if (should_insert)
        insert_cached_stack(context, call, slot);
}

void stack_cache_continue_lookup(const StubContext *context, const StubCall *call,
                                 EventCode event_code, uint64_t address, uint64_t size,
                                 StackCacheLookup lookup) {
    for (int remaining_steps = MAX_LOOKUP_STEPS; remaining_steps && lookup.entry;
         remaining_steps--) {
        lookup.key = get_next_key(&lookup, call);
        if (stack_cache_validate_entry(&lookup, call)) {
            stack_cache_send_hit(context, lookup.entry, event_code, address, size);
            return;
        }
    }
    handle_miss(context, call, event_code, address, size,
                lookup.table ? stack_cache_get_slot(&lookup) : nullptr);
}

void stack_cache_send_event(const StubContext *context, const StubCall *call, EventCode event_code,
                            uint64_t address, uint64_t size) {
    StackCacheLookup lookup;
    if (!context_acquire_guard(context, call))
        return;
    if (stack_cache_start_lookup(context, call, &lookup))
        stack_cache_send_hit(context, lookup.entry, event_code, address, size);
    else
        stack_cache_continue_lookup(context, call, event_code, address, size, lookup);
}
