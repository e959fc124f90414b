/* The heap events of all slices, encoded in a few bytes each. A long run has tens of millions, and
 * they are replayed after each filter change. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The changes, during `slice_id`, to the blocks that `site_id` allocated in `allocation_slice_id`.
 * The counts are those of HeapRecord. */
typedef struct {
    uint32_t slice_id;
    uint32_t allocation_slice_id;
    uint32_t site_id;
    uint64_t allocated_count;
    uint64_t freed_count;
    uint64_t temporary_count;
    uint64_t realloc_growth_count;
    int64_t peak_extra_count;
} HeapChange;

typedef struct HeapLog HeapLog;

HeapLog *heap_log_new(void);
void heap_log_free(HeapLog *log);

/* Precondition: the slice id of `change` is not less than that of the previous change. */
void heap_log_append_change(HeapLog *log, const HeapChange *change);

size_t heap_log_count_changes(const HeapLog *log);

constexpr int HEAP_BATCH_SIZE = 128;
constexpr int HEAP_PREFETCH_DISTANCE = 12;

/* Changes are decoded in batches, so that the cache misses of a short loop over a batch overlap. */
typedef struct {
    const uint8_t *next, *end;
    uint32_t slice_id, site_id;
    size_t batch_length, batch_index;
    HeapChange batch[HEAP_BATCH_SIZE + HEAP_PREFETCH_DISTANCE];
} HeapReplay;

/* Returns an iterator at the start of `log`. It is valid until a change is appended. */
HeapReplay heap_log_start_replay(const HeapLog *log);

/* Decodes the next changes into `replay->batch`. Returns false at the end of the log. */
bool heap_replay_decode_batch(HeapReplay *replay);

/* Returns the site id HEAP_PREFETCH_DISTANCE entries after `change`, for prefetching. Near the end
 * of a batch, that entry is stale. */
static inline uint32_t heap_replay_peek_site(const HeapChange *change) {
    return change[HEAP_PREFETCH_DISTANCE].site_id;
}

/* Returns the next change, or null at the end of the log or if its slice id exceeds
 * `last_slice_id`. */
static inline const HeapChange *heap_replay_read_change(HeapReplay *replay,
                                                        uint32_t last_slice_id) {
    if (replay->batch_index == replay->batch_length && !heap_replay_decode_batch(replay))
        return nullptr;
    return replay->batch[replay->batch_index].slice_id <= last_slice_id
               ? &replay->batch[replay->batch_index++]
               : nullptr;
}

/* Iterates over `log` with the new pointer variable `change`. `break` only ends the current batch.
 */
#define HEAP_LOG_FOR_EACH(change, log)                                       \
    for (HeapReplay log_replay = heap_log_start_replay(log);                 \
         heap_replay_decode_batch(&log_replay);)                             \
        for (const HeapChange *change = log_replay.batch,                    \
                              *batch_end = change + log_replay.batch_length; \
             change < batch_end; change++)
