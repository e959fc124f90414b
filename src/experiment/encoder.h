/* Encodes records as the payload of a chunk, with one column for each field of each record kind. */
#pragma once

#include "experiment/chunk.h"
#include "experiment/record.h"

/* A string longer than ENCODER_MAX_TEXT_BYTES is truncated. */
constexpr int ENCODER_MAX_TEXT_BYTES = 128 << 10;

typedef struct Encoder Encoder;

Encoder *encoder_new(void);
void encoder_free(Encoder *encoder);

/* Returns the id of `record`: the number of records of its kind so far, over all chunks. */
uint64_t encoder_add_record(Encoder *encoder, const Record *record);

/* Returns whether encoder_finish_payload() must be called before another record is added. */
bool encoder_is_full(const Encoder *encoder);

/* Returns the records added since the previous call, or null if there are none. The caller owns the
 * result. */
ChunkPayload *encoder_finish_payload(Encoder *encoder);
