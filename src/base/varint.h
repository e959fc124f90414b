/* Unsigned LEB128 and zigzag encoding, and a bounds-checked cursor for decoding. */
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr int VARINT_MAX_SIZE = 10;

/* Encodes `value` into `bytes`, which has space for VARINT_MAX_SIZE. Returns the encoded size. */
static inline size_t varint_encode(uint8_t *bytes, uint64_t value) {
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)value | 0x80;
    bytes[size++] = (uint8_t)value;
    return size;
}

typedef struct {
    const uint8_t *next;
    const uint8_t *end;
} ByteCursor;

/* Decodes one value and advances `cursor`. Returns false if the encoding is truncated or too
 * long. */
static inline bool varint_read(ByteCursor *cursor, uint64_t *value) {
    *value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->next != cursor->end; shift += 7) {
        uint8_t byte = *cursor->next++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* Decodes one value and advances `*next`. Precondition: `*next` points to a valid encoding. */
static inline uint64_t varint_read_unchecked(const uint8_t **next) {
    uint64_t byte = *(*next)++, value = byte & 0x7f;
    for (unsigned shift = 7; __builtin_expect(byte >= 0x80, 0); shift += 7) {
        byte = *(*next)++;
        value |= (byte & 0x7f) << shift;
    }
    return value;
}

/* Maps a two's complement `value` of small magnitude to a small unsigned value. */
static inline uint64_t varint_encode_zigzag(uint64_t value) {
    return (value << 1) ^ -(value >> 63);
}

static inline uint64_t varint_decode_zigzag(uint64_t encoded_value) {
    return (encoded_value >> 1) ^ -(encoded_value & 1);
}

/* Decodes a size, sets `span` to that many following bytes, and advances `cursor` past them.
 * Returns false if `cursor` ends before they do. */
static inline bool varint_read_span(ByteCursor *cursor, ByteCursor *span) {
    uint64_t size;
    if (!varint_read(cursor, &size) || size > (size_t)(cursor->end - cursor->next))
        return false;
    *span = (ByteCursor){cursor->next, cursor->next + size};
    cursor->next += size;
    return true;
}
