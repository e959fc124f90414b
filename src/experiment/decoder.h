/* Decodes chunk payloads into records, and validates every field. */
#pragma once

#include "base/varint.h"
#include "experiment/chunk.h"
#include "experiment/schema.h"

typedef struct {
    ByteCursor bytes; /* null pointers if the column was omitted */
    uint64_t previous_value;
} DecoderColumn;

/* Zero-initialize before use. */
typedef struct {
    DecoderColumn columns[RECORD_KIND_COUNT][SCHEMA_MAX_FIELDS];
    uint64_t record_counts[RECORD_KIND_COUNT];
    ByteCursor runs;           /* the record order, as pairs of a kind and a run length */
    uint64_t run_length;       /* records remaining in the current run */
    uint64_t max_record_count; /* for the remaining runs of the chunk */
    Record record;
    char error_message[96]; /* "" if there is no error */
} Decoder;

/* Starts decoding `chunk`, which must outlive its records. On failure returns false and sets
 * `decoder->error_message`. */
bool decoder_start_chunk(Decoder *decoder, const Chunk *chunk);

/* Returns the next record, valid until the next call. Returns null at the end of the chunk, or on
 * failure with `decoder->error_message` set. */
const Record *decoder_read_record(Decoder *decoder);
