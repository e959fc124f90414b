/* The fields of every record kind: the table that drives encoding, decoding and validation. It is
 * part of the file format, so append new kinds and fields and never change existing ones. */
#pragma once

#include <stddef.h>

#include "base/varint.h"
#include "experiment/record.h"

typedef enum : uint8_t {
    FIELD_NUMBER,
    FIELD_TEXT,
    FIELD_ENUM,      /* less than `domain` */
    FIELD_REFERENCE, /* the id of a record of the kind `domain` */
    FIELD_OPTIONAL,  /* like FIELD_REFERENCE, or 0 */
} FieldType;

/* How a value is transformed into the small integer that is stored. */
typedef enum : uint8_t {
    CODING_PLAIN,
    CODING_SIGNED,      /* zigzag */
    CODING_DELTA,       /* relative to the same field of the chunk's previous record of this kind */
    CODING_FIELD_DELTA, /* the previous field of the same record, minus the value */
    CODING_AGE,         /* a reference, as its distance from the latest record of its kind */
    CODING_LATEST,      /* a reference: 0 for the latest record of its kind, else the id plus 1 */
} FieldCoding;

typedef struct {
    const char *name;
    uint16_t offset; /* in a Record */
    FieldType type;
    FieldCoding coding;
    uint8_t domain;
} Field;

constexpr int SCHEMA_MAX_FIELDS = 8;

typedef struct {
    const Field *fields;
    unsigned field_count;
    bool has_parent; /* it belongs to the latest record of `parent_kind` */
    RecordKind parent_kind;
} Schema;

extern const Schema schemas[RECORD_KIND_COUNT];

/* The values that a field's coding can be relative to. */
typedef struct {
    uint64_t previous_record_value; /* this field in the previous record of the same kind */
    uint64_t previous_field_value;  /* the previous field in this record */
    const uint64_t *record_counts;  /* of the records so far, indexed by RecordKind */
} FieldContext;

/* Returns the integer that is stored for `value`, according to `field->coding`. */
static inline uint64_t schema_encode_field(const Field *field, uint64_t value,
                                           FieldContext context) {
    switch (field->coding) {
    case CODING_SIGNED:
        return varint_encode_zigzag(value);
    case CODING_DELTA:
        return varint_encode_zigzag(value - context.previous_record_value);
    case CODING_FIELD_DELTA:
        return context.previous_field_value - value;
    case CODING_AGE:
        return context.record_counts[field->domain] - value;
    case CODING_LATEST:
        return value == context.record_counts[field->domain] ? 0 : value + 1;
    case CODING_PLAIN:
        break;
    }
    return value;
}

/* The inverse of schema_encode_field(). */
static inline uint64_t schema_decode_field(const Field *field, uint64_t encoded_value,
                                           FieldContext context) {
    switch (field->coding) {
    case CODING_SIGNED:
        return varint_decode_zigzag(encoded_value);
    case CODING_DELTA:
        return context.previous_record_value + varint_decode_zigzag(encoded_value);
    case CODING_LATEST:
        return encoded_value ? encoded_value - 1 : context.record_counts[field->domain];
    case CODING_PLAIN:
    case CODING_FIELD_DELTA:
    case CODING_AGE:
        break;
    }
    return schema_encode_field(field, encoded_value,
                               context); /* these codings are their own inverses */
}

/* Returns whether `value` is a valid enumerator or reference for `field`. `record_counts` is as in
 * FieldContext. */
static inline bool schema_is_in_range(const Field *field, uint64_t value,
                                      const uint64_t *record_counts) {
    switch (field->type) {
    case FIELD_ENUM:
        return value < field->domain;
    case FIELD_REFERENCE:
        return value - 1 < record_counts[field->domain];
    case FIELD_OPTIONAL:
        return value <= record_counts[field->domain];
    case FIELD_NUMBER:
    case FIELD_TEXT:
        break;
    }
    return true;
}
