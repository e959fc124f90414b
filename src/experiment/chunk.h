/* The framing of a chunk in the events file: length header, zstd compression and checksums. */
#pragma once

#include <glib.h>
#include <stdint.h>

constexpr int CHUNK_MAX_PAYLOAD_BYTES = 4 << 20;
/* Limits on the expansion of one stored byte, which bound the reader's memory use for a malicious
 * file in proportion to the file size. A chunk that would exceed a limit is padded. */
constexpr int CHUNK_MAX_RECORDS_PER_BYTE = 16;
constexpr int CHUNK_MAX_COMPRESSION_RATIO = 256;

/* The uncompressed contents of a chunk that is being written. */
typedef struct {
    GByteArray *bytes;
    GArray *part_sizes; /* size_t; a zstd block can start at each boundary between parts */
    size_t record_count;
} ChunkPayload;

/* `reserved_bytes` is a hint for the total size of the parts. */
ChunkPayload *chunk_payload_new(size_t record_count, size_t reserved_bytes);
void chunk_payload_free(ChunkPayload *payload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChunkPayload, chunk_payload_free)

/* Appends a copy of `bytes` as one part. */
void chunk_payload_append_part(ChunkPayload *payload, const void *bytes, size_t size);

typedef struct ChunkCompressor ChunkCompressor;

ChunkCompressor *chunk_compressor_new(void);
void chunk_compressor_free(ChunkCompressor *compressor);

/* Returns the chunk as it is stored, valid until the next call. Precondition: `payload` has at
 * least one part. */
const GByteArray *chunk_compress_payload(ChunkCompressor *compressor, const ChunkPayload *payload);

typedef enum {
    CHUNK_OK,
    CHUNK_END_OF_FILE,
    CHUNK_CORRUPT,
    CHUNK_IO_ERROR, /* errno is set */
} ChunkStatus;

/* A chunk that has been read and decompressed. */
typedef struct {
    const uint8_t *payload;
    size_t size;
    size_t max_record_count;
} Chunk;

typedef struct ChunkDecompressor ChunkDecompressor;

ChunkDecompressor *chunk_decompressor_new(void);
void chunk_decompressor_free(ChunkDecompressor *decompressor);

/* Reads the next chunk of `fd` into `chunk`, which is valid until the next call. A truncated chunk
 * yields CHUNK_END_OF_FILE. */
ChunkStatus chunk_read_next(ChunkDecompressor *decompressor, int fd, Chunk *chunk);
