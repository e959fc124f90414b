#include "experiment/chunk.h"

#include <string.h>
#include <zstd.h>

#include "experiment/files.h"

/* Higher levels use more CPU time and barely improve the compression ratio of varint columns. */
constexpr int COMPRESSION_LEVEL = 3;
/* A part of at least MIN_SEPARATE_BLOCK_BYTES compresses better in a separate zstd block, which has
 * its own entropy table. */
constexpr int MIN_SEPARATE_BLOCK_BYTES = 192;
constexpr int MAX_STORED_BYTES = 2 * CHUNK_MAX_PAYLOAD_BYTES;
constexpr int HEADER_MAGIC = 0x43454450; /* "PDEC" */

/* Little-endian. `size_checksum` distinguishes a corrupt `stored_size` from a truncated file. */
typedef struct {
    uint32_t stored_size;
    uint32_t size_checksum;
} ChunkHeader;

static ChunkHeader encode_header(uint32_t stored_size) {
    return (ChunkHeader){GUINT32_TO_LE(stored_size), GUINT32_TO_LE(stored_size ^ HEADER_MAGIC)};
}

ChunkPayload *chunk_payload_new(size_t record_count, size_t reserved_bytes) {
    ChunkPayload *payload = g_new(ChunkPayload, 1);
    *payload = (ChunkPayload){g_byte_array_sized_new(reserved_bytes),
                              g_array_new(false, false, sizeof(size_t)), record_count};
    return payload;
}

void chunk_payload_free(ChunkPayload *payload) {
    g_byte_array_unref(payload->bytes);
    g_array_unref(payload->part_sizes);
    g_free(payload);
}

void chunk_payload_append_part(ChunkPayload *payload, const void *bytes, size_t size) {
    g_byte_array_append(payload->bytes, bytes, size);
    g_array_append_val(payload->part_sizes, size);
}

struct ChunkCompressor {
    ZSTD_CCtx *context;
    GByteArray *bytes;
};

ChunkCompressor *chunk_compressor_new(void) {
    ChunkCompressor *compressor = g_new(ChunkCompressor, 1);
    *compressor = (ChunkCompressor){ZSTD_createCCtx(), g_byte_array_new()};
    ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_checksumFlag, 1);
    return compressor;
}

void chunk_compressor_free(ChunkCompressor *compressor) {
    ZSTD_freeCCtx(compressor->context);
    g_byte_array_unref(compressor->bytes);
    g_free(compressor);
}

static void compress_part(ChunkCompressor *compressor, ZSTD_inBuffer input,
                          ZSTD_EndDirective directive) {
    GByteArray *bytes = compressor->bytes;
    size_t unflushed_size;
    do {
        size_t used_size = bytes->len;
        g_byte_array_set_size(bytes, used_size + ZSTD_compressBound(input.size));
        ZSTD_outBuffer output = {bytes->data, bytes->len, used_size};
        unflushed_size = ZSTD_compressStream2(compressor->context, &output, &input, directive);
        if (ZSTD_isError(unflushed_size)) /* only when out of memory, where GLib also aborts */
            g_error("ZSTD_compressStream2 failed on %zu bytes: %s", input.size,
                    ZSTD_getErrorName(unflushed_size));
        g_byte_array_set_size(bytes, output.pos);
    } while (input.pos < input.size || (unflushed_size && directive != ZSTD_e_continue));
}

static ZSTD_EndDirective choose_directive(const GArray *part_sizes, size_t part_index) {
    if (part_index + 1 == part_sizes->len)
        return ZSTD_e_end;
    const size_t *sizes = &g_array_index(part_sizes, size_t, part_index);
    return MAX(sizes[0], sizes[1]) >= MIN_SEPARATE_BLOCK_BYTES ? ZSTD_e_flush : ZSTD_e_continue;
}

const GByteArray *chunk_compress_payload(ChunkCompressor *compressor, const ChunkPayload *payload) {
    ZSTD_CCtx_setPledgedSrcSize(compressor->context, payload->bytes->len);
    GByteArray *bytes = g_byte_array_set_size(compressor->bytes, sizeof(ChunkHeader));
    for (size_t i = 0, offset = 0; i < payload->part_sizes->len; i++) {
        size_t size = g_array_index(payload->part_sizes, size_t, i);
        ZSTD_inBuffer part = {size ? payload->bytes->data + offset : nullptr, size, 0};
        compress_part(compressor, part, choose_directive(payload->part_sizes, i));
        offset += size;
    }

    size_t frame_size = bytes->len - sizeof(ChunkHeader);
    size_t min_size = MAX(payload->record_count / CHUNK_MAX_RECORDS_PER_BYTE,
                          payload->bytes->len / CHUNK_MAX_COMPRESSION_RATIO) +
                      1;
    size_t stored_size = MAX(frame_size, min_size);
    g_byte_array_set_size(bytes, sizeof(ChunkHeader) + stored_size);
    memset(bytes->data + sizeof(ChunkHeader) + frame_size, 0, stored_size - frame_size);
    ChunkHeader header = encode_header(stored_size);
    memcpy(bytes->data, &header, sizeof header);
    return bytes;
}

struct ChunkDecompressor {
    ZSTD_DCtx *context;
    uint8_t *stored_bytes;
    uint8_t *payload;
};

ChunkDecompressor *chunk_decompressor_new(void) {
    ChunkDecompressor *decompressor = g_new0(ChunkDecompressor, 1);
    decompressor->context = ZSTD_createDCtx();
    return decompressor;
}

void chunk_decompressor_free(ChunkDecompressor *decompressor) {
    ZSTD_freeDCtx(decompressor->context);
    g_free(decompressor->stored_bytes);
    g_free(decompressor->payload);
    g_free(decompressor);
}

static ChunkStatus read_exact_size(int fd, void *bytes, size_t size) {
    gssize read_size = files_read_all(fd, bytes, size);
    if (read_size < 0)
        return CHUNK_IO_ERROR;
    return (size_t)read_size < size ? CHUNK_END_OF_FILE : CHUNK_OK;
}

static bool decompress_chunk(ChunkDecompressor *decompressor, size_t stored_size, Chunk *chunk) {
    size_t frame_size = ZSTD_findFrameCompressedSize(decompressor->stored_bytes, stored_size);
    unsigned long long size = ZSTD_getFrameContentSize(decompressor->stored_bytes, stored_size);
    if (ZSTD_isError(frame_size) || size == 0 || size > CHUNK_MAX_PAYLOAD_BYTES ||
        size > stored_size * CHUNK_MAX_COMPRESSION_RATIO)
        return false;
    decompressor->payload = g_realloc(decompressor->payload, size);
    *chunk = (Chunk){decompressor->payload, size, stored_size * CHUNK_MAX_RECORDS_PER_BYTE};
    return ZSTD_decompressDCtx(decompressor->context, decompressor->payload, size,
                               decompressor->stored_bytes, frame_size) == size;
}

ChunkStatus chunk_read_next(ChunkDecompressor *decompressor, int fd, Chunk *chunk) {
    ChunkHeader header;
    ChunkStatus status = read_exact_size(fd, &header, sizeof header);
    if (status != CHUNK_OK)
        return status;
    uint32_t stored_size = GUINT32_FROM_LE(header.stored_size);
    if (header.size_checksum != encode_header(stored_size).size_checksum || stored_size == 0 ||
        stored_size > MAX_STORED_BYTES)
        return CHUNK_CORRUPT;

    decompressor->stored_bytes = g_realloc(decompressor->stored_bytes, stored_size);
    status = read_exact_size(fd, decompressor->stored_bytes, stored_size);
    if (status != CHUNK_OK)
        return status;
    return decompress_chunk(decompressor, stored_size, chunk) ? CHUNK_OK : CHUNK_CORRUPT;
}
