#include "analysis/model/heap_log.h"

#include <glib.h>

#include "base/varint.h"

/* A change is a header byte followed by varints: the difference from the previous site id, and the
 * values that the header does not encode. Most counts are 0, 1 or equal to the preceding count, so
 * each of the three common counts has two bits in the header. */
enum { COUNT_ZERO, COUNT_ONE, COUNT_SAME_AS_PREVIOUS, COUNT_EXPLICIT };
constexpr int COUNT_MASK = 3;
constexpr int COMMON_COUNT_FIELDS = 3;
constexpr int HAS_SLICE_DISTANCE = 1 << 6;
constexpr int HAS_RARE_FIELDS = 1 << 7;
constexpr int MAX_CHANGE_BYTES = 1 + 8 * VARINT_MAX_SIZE;

struct HeapLog {
    GString *bytes;
    size_t change_count;
    uint32_t slice_id; /* of the previous change */
    uint32_t site_id;
};

HeapLog *heap_log_new(void) {
    HeapLog *log = g_new0(HeapLog, 1);
    log->bytes = g_string_new(nullptr);
    return log;
}

void heap_log_free(HeapLog *log) {
    g_string_free(log->bytes, true);
    g_free(log);
}

static inline uint8_t *write_unsigned_varint(uint8_t *output, uint64_t value) {
    return output + varint_encode(output, value);
}

static inline uint8_t *write_signed_varint(uint8_t *output, int64_t value) {
    return write_unsigned_varint(output, varint_encode_zigzag((uint64_t)value));
}

static inline int64_t read_signed_varint(const uint8_t **input) {
    return (int64_t)varint_decode_zigzag(varint_read_unchecked(input));
}

static inline unsigned choose_count_encoding(uint64_t count, uint64_t previous_count) {
    if (count <= 1)
        return count ? COUNT_ONE : COUNT_ZERO;
    return count == previous_count ? COUNT_SAME_AS_PREVIOUS : COUNT_EXPLICIT;
}

void heap_log_append_change(HeapLog *log, const HeapChange *change) {
    if (log->bytes->len + MAX_CHANGE_BYTES >= log->bytes->allocated_len) {
        size_t used_size = log->bytes->len;
        g_string_truncate(g_string_set_size(log->bytes, used_size + MAX_CHANGE_BYTES), used_size);
    }
    uint8_t *change_start = (uint8_t *)log->bytes->str + log->bytes->len;
    uint8_t *output =
        write_signed_varint(change_start + 1, (int64_t)change->site_id - log->site_id);
    unsigned header = 0;
    const uint64_t counts[] = {0, change->allocated_count, change->freed_count,
                               change->temporary_count};
    for (unsigned i = 0; i < COMMON_COUNT_FIELDS; i++) {
        unsigned encoding = choose_count_encoding(counts[i + 1], counts[i]);
        header |= encoding << 2 * i;
        if (encoding == COUNT_EXPLICIT)
            output = write_unsigned_varint(output, counts[i + 1]);
    }
    if (change->allocation_slice_id != change->slice_id) {
        header |= HAS_SLICE_DISTANCE;
        output = write_unsigned_varint(output, change->slice_id - change->allocation_slice_id);
    }
    if (change->slice_id != log->slice_id || change->realloc_growth_count ||
        change->peak_extra_count) {
        header |= HAS_RARE_FIELDS;
        output =
            write_unsigned_varint(write_unsigned_varint(output, change->slice_id - log->slice_id),
                                  change->realloc_growth_count);
        output = write_signed_varint(output, change->peak_extra_count);
    }
    *change_start = (uint8_t)header;
    log->bytes->len += (size_t)(output - change_start);
    log->change_count++;
    log->slice_id = change->slice_id;
    log->site_id = change->site_id;
}

static inline uint64_t read_count(const uint8_t **input, unsigned header, uint64_t previous_count) {
    header &= COUNT_MASK;
    if (header == COUNT_EXPLICIT)
        return varint_read_unchecked(input);
    return header == COUNT_SAME_AS_PREVIOUS ? previous_count : header;
}

size_t heap_log_count_changes(const HeapLog *log) {
    return log->change_count;
}

HeapReplay heap_log_start_replay(const HeapLog *log) {
    const uint8_t *first_byte = (const uint8_t *)log->bytes->str;
    return (HeapReplay){first_byte, first_byte + log->bytes->len};
}

bool heap_replay_decode_batch(HeapReplay *replay) {
    const uint8_t *input = replay->next, *end = replay->end;
    uint32_t slice_id = replay->slice_id, site_id = replay->site_id;
    HeapChange *change = replay->batch;
    for (; input < end && change < replay->batch + HEAP_BATCH_SIZE; change++) {
        unsigned header = *input++;
        change->site_id = site_id += (uint32_t)read_signed_varint(&input);
        uint64_t count = change->allocated_count = read_count(&input, header, 0);
        count = change->freed_count = read_count(&input, header >> 2, count);
        change->temporary_count = read_count(&input, header >> 4, count);
        uint32_t slice_distance =
            header & HAS_SLICE_DISTANCE ? (uint32_t)varint_read_unchecked(&input) : 0;
        change->realloc_growth_count = 0;
        change->peak_extra_count = 0;
        if (header & HAS_RARE_FIELDS) {
            slice_id += (uint32_t)varint_read_unchecked(&input);
            change->realloc_growth_count = varint_read_unchecked(&input);
            change->peak_extra_count = read_signed_varint(&input);
        }
        change->slice_id = slice_id;
        change->allocation_slice_id = slice_id - slice_distance;
    }
    replay->next = input;
    replay->batch_index = 0;
    replay->slice_id = slice_id;
    replay->site_id = site_id;
    replay->batch_length = (size_t)(change - replay->batch);
    return replay->batch_length;
}
