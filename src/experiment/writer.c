#include "experiment/writer.h"

#include <sys/file.h>
#include <unistd.h>

#include "experiment/encoder.h"
#include "experiment/files.h"
#include "experiment/work_queue.h"

/* Bounds the memory used while the disk is stalled: 32 full payloads. */
constexpr size_t MAX_QUEUED_BYTES = 16 << 20;

struct Writer {
    char *events_path;
    int events_fd;
    Encoder *encoder;
    WorkQueue *queue; /* of ChunkPayloads; the cost is the uncompressed size */

    /* Only the writer thread modifies the members below. */
    ChunkCompressor *compressor;
    _Atomic uint64_t written_bytes;
    GError *_Atomic write_error; /* set at most once */
};

/* A partial write leaves a truncated last chunk, which a reader treats as the end of the file. */
static void write_payload(void *item, void *data) {
    Writer *writer = data;
    g_autoptr(ChunkPayload) payload = item;
    if (writer->write_error)
        return;
    const GByteArray *chunk = chunk_compress_payload(writer->compressor, payload);
    if (files_write_all(writer->events_fd, chunk->data, chunk->len)) {
        writer->written_bytes += chunk->len;
        return;
    }
    GError *error = nullptr;
    files_set_errno_error(&error, "write", writer->events_path);
    writer->write_error = error;
}

Writer *writer_open(const char *experiment_path, const Manifest *manifest, GError **error) {
    g_autofree char *events_path = g_build_filename(experiment_path, FILES_EVENTS, nullptr);
    int events_fd = files_create_private(events_path);
    if (events_fd < 0) {
        files_set_errno_error(error, "create", events_path);
        return nullptr;
    }
    /* Prevents store_create_experiment() from replacing the experiment, if the file system supports
     * locks. */
    flock(events_fd, LOCK_SH | LOCK_NB);
    /* The manifest is created second, so that a reader that finds it also finds the events file. */
    if (!manifest_write(experiment_path, manifest, error)) {
        close(events_fd);
        unlink(events_path);
        return nullptr;
    }
    Writer *writer = g_new0(Writer, 1);
    writer->events_path = g_steal_pointer(&events_path);
    writer->events_fd = events_fd;
    writer->encoder = encoder_new();
    writer->compressor = chunk_compressor_new();
    writer->queue = work_queue_new("writer", MAX_QUEUED_BYTES, write_payload, writer);
    return writer;
}

static void queue_buffered_records(Writer *writer) {
    ChunkPayload *payload = encoder_finish_payload(writer->encoder);
    if (payload)
        work_queue_push_item(writer->queue, payload, payload->bytes->len);
}

uint32_t writer_add_record(Writer *writer, const Record *record) {
    uint32_t record_id = encoder_add_record(writer->encoder, record);
    if (encoder_is_full(writer->encoder))
        queue_buffered_records(writer);
    return record_id;
}

void writer_start_flush(Writer *writer) {
    if (!work_queue_is_full(writer->queue))
        queue_buffered_records(writer);
}

bool writer_check_status(const Writer *writer, GError **error) {
    const GError *write_error = writer->write_error;
    if (write_error)
        g_propagate_error(error, g_error_copy(write_error));
    return !write_error;
}

bool writer_flush(Writer *writer, GError **error) {
    queue_buffered_records(writer);
    work_queue_drain(writer->queue);
    return writer_check_status(writer, error);
}

uint64_t writer_get_written_bytes(const Writer *writer) {
    return writer->written_bytes;
}

bool writer_has_reached_size(Writer *writer, uint64_t limit_bytes) {
    /* `queued_bytes` is read first, so a chunk that completes between the two reads is counted
     * twice instead of not at all. */
    size_t queued_bytes = work_queue_get_pending_cost(writer->queue);
    uint64_t written_bytes = writer->written_bytes;
    if (written_bytes < limit_bytes && written_bytes + queued_bytes >= limit_bytes)
        work_queue_drain(writer->queue);
    return writer->written_bytes >= limit_bytes;
}

bool writer_close(Writer *writer, GError **error) {
    bool is_written = writer_flush(writer, error);
    work_queue_free(writer->queue);
    /* A network file system can report ENOSPC as late as close(). */
    if (close(writer->events_fd) != 0 && is_written)
        is_written = files_set_errno_error(error, "write", writer->events_path);
    encoder_free(writer->encoder);
    chunk_compressor_free(writer->compressor);
    if (writer->write_error)
        g_error_free(writer->write_error);
    g_free(writer->events_path);
    g_free(writer);
    return is_written;
}
