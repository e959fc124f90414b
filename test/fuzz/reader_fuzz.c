/* Fuzzes the experiment reader. The first input byte selects the type of the remaining bytes: 'M' a
 * manifest, 'E' an events file, and otherwise a chunk payload, which bypasses zstd and the
 * checksums. */
#include "support/fuzz.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "experiment/chunk.h"
#include "experiment/files.h"
#include "experiment/reader.h"
#include "experiment/schema.h"
#include "experiment/writer.h"

static void append_to_file(const char *experiment_path, const char *name, int flags,
                           const void *bytes, size_t size) {
    g_autofree char *path = g_build_filename(experiment_path, name, nullptr);
    int fd = files_open_regular(path, O_WRONLY | O_APPEND | flags);
    if (!files_write_all(fd, bytes, size))
        g_error("cannot write %zu bytes to %s: %s", size, path, g_strerror(errno));
    close(fd);
}

/* Appends the payload twice, so that its references can also point into an earlier chunk. */
static void append_payload(const char *experiment_path, const uint8_t *bytes, size_t size) {
    g_autoptr(ChunkPayload) payload = chunk_payload_new(0, size);
    chunk_payload_append_part(payload, bytes, size);
    ChunkCompressor *compressor = chunk_compressor_new();
    const GByteArray *chunk = chunk_compress_payload(compressor, payload);
    append_to_file(experiment_path, FILES_EVENTS, 0, chunk->data, chunk->len);
    append_to_file(experiment_path, FILES_EVENTS, 0, chunk->data, chunk->len);
    chunk_compressor_free(compressor);
}

/* Asserts the guarantees that reader.h documents. */
static void check_record(const Record *record, const uint64_t *record_counts) {
    g_assert(record->kind < RECORD_KIND_COUNT);
    const Schema *schema = &schemas[record->kind];
    g_assert(!schema->has_parent || record_counts[schema->parent_kind] > 0);
    for (const Field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        uint64_t value = G_STRUCT_MEMBER(uint64_t, record, field->offset);
        if (field->type == FIELD_TEXT)
            g_assert(strlen(G_STRUCT_MEMBER(char *, record, field->offset)) <
                     CHUNK_MAX_PAYLOAD_BYTES);
        else if (field->type == FIELD_ENUM)
            g_assert(value < field->domain);
        else if (field->type != FIELD_NUMBER)
            g_assert(value <= record_counts[field->domain] &&
                     (value || field->type == FIELD_OPTIONAL));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    const char *experiment_path = fuzz_create_empty_experiment();
    writer_close(writer_open(experiment_path, &(Manifest){}, nullptr), nullptr);
    if (data[0] == 'M' || data[0] == 'E')
        append_to_file(experiment_path, data[0] == 'M' ? FILES_MANIFEST : FILES_EVENTS, O_TRUNC,
                       data + 1, size - 1);
    else
        append_payload(experiment_path, data + 1, size - 1);

    g_autoptr(GError) error = nullptr;
    g_autoptr(Reader) reader = reader_open(experiment_path, &error);
    uint64_t record_counts[RECORD_KIND_COUNT] = {};
    for (const Record *record; reader && (record = reader_read_record(reader, &error));) {
        check_record(record, record_counts);
        record_counts[record->kind]++;
    }
    g_assert(!error || strstr(error->message, experiment_path));
    return 0;
}
