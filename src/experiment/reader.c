#include "experiment/reader.h"

#include <fcntl.h>
#include <unistd.h>

#include "experiment/decoder.h"
#include "experiment/files.h"

struct Reader {
    char *experiment_path;
    Manifest *manifest;
    int events_fd;
    ChunkDecompressor *decompressor;
    Decoder decoder;
    bool is_at_end;
    bool is_complete;
};

Reader *reader_open(const char *experiment_path, GError **error) {
    g_autoptr(Manifest) manifest = manifest_read(experiment_path, error);
    if (!manifest)
        return nullptr;
    g_autofree char *path = g_build_filename(experiment_path, FILES_EVENTS, nullptr);
    int events_fd = files_open_regular(path, O_RDONLY);
    if (events_fd < 0) {
        files_set_errno_error(error, "read", path);
        return nullptr;
    }
    Reader *reader = g_new0(Reader, 1);
    reader->experiment_path = g_strdup(experiment_path);
    reader->manifest = g_steal_pointer(&manifest);
    reader->events_fd = events_fd;
    reader->decompressor = chunk_decompressor_new();
    return reader;
}

void reader_free(Reader *reader) {
    if (!reader)
        return;
    chunk_decompressor_free(reader->decompressor);
    close(reader->events_fd);
    manifest_free(reader->manifest);
    g_free(reader->experiment_path);
    g_free(reader);
}

const Manifest *reader_get_manifest(const Reader *reader) {
    return reader->manifest;
}

static bool start_next_chunk(Reader *reader, GError **error) {
    Decoder *decoder = &reader->decoder;
    if (decoder->error_message[0])
        return files_set_corrupt_error(error, reader->experiment_path, decoder->error_message);
    Chunk chunk;
    switch (chunk_read_next(reader->decompressor, reader->events_fd, &chunk)) {
    case CHUNK_OK:
        return decoder_start_chunk(decoder, &chunk) ||
               files_set_corrupt_error(error, reader->experiment_path, decoder->error_message);
    case CHUNK_CORRUPT:
        return files_set_corrupt_error(error, reader->experiment_path,
                                       "a chunk in its events file has an invalid checksum");
    case CHUNK_IO_ERROR:
        return files_set_errno_error(error, "read", reader->experiment_path);
    case CHUNK_END_OF_FILE:
        break;
    }
    return false;
}

const Record *reader_read_record(Reader *reader, GError **error) {
    while (!reader->is_at_end) {
        const Record *record = decoder_read_record(&reader->decoder);
        if (record) {
            if (record->kind == RECORD_POINT && record->point.kind == POINT_CLOSE)
                reader->is_complete = true;
            return record;
        }
        reader->is_at_end = !start_next_chunk(reader, error);
    }
    return nullptr;
}

bool reader_is_complete(const Reader *reader) {
    return reader->is_complete;
}
