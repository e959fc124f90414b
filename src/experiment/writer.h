/* Appends records to an experiment's events file. The calling thread encodes the records; a writer
 * thread compresses and writes them. A Writer must not be used across fork().
 *
 * After a write error, such as ENOSPC, the chunks already written remain readable, later records
 * are discarded, and every function that has an `error` parameter reports that error. */
#pragma once

#include "experiment/manifest.h"
#include "experiment/record.h"

typedef struct Writer Writer;

/* Creates the manifest and the events file, with mode 0600, in the existing empty directory
 * `experiment_path`. Returns null on failure. */
Writer *writer_open(const char *experiment_path, const Manifest *manifest, GError **error);

/* Buffers a copy of `record` and returns its id, which counts from 1 for each record kind. Blocks
 * only if MAX_QUEUED_BYTES (16 MiB) of uncompressed data are queued for the writer thread. */
uint32_t writer_add_record(Writer *writer, const Record *record);

/* Passes the buffered records to the writer thread. Never blocks: if the queue is full, the records
 * stay buffered. writer_check_status() reports a resulting error later. */
void writer_start_flush(Writer *writer);

/* Returns false and sets `error` if any write has failed so far. Never blocks. */
bool writer_check_status(const Writer *writer, GError **error);

/* Waits until all records added so far are visible to a reader. Returns false and sets `error` if
 * any write has failed. */
bool writer_flush(Writer *writer, GError **error);

/* Returns the number of bytes written to the events file so far. Never blocks. */
uint64_t writer_get_written_bytes(const Writer *writer);

/* Returns whether the events file, including the queued chunks, has at least `limit_bytes`. The
 * compressed size of a queued chunk is unknown, so the call waits for the writer thread if, and
 * only if, the queued data could reach `limit_bytes`. */
bool writer_has_reached_size(Writer *writer, uint64_t limit_bytes);

/* Calls writer_flush(), closes the file and frees `writer`, even on failure. */
bool writer_close(Writer *writer, GError **error);
