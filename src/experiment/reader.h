/* Reads an experiment's records sequentially. The files are untrusted input. */
#pragma once

#include "experiment/manifest.h"
#include "experiment/record.h"

typedef struct Reader Reader;

/* Returns null on failure. */
Reader *reader_open(const char *experiment_path, GError **error);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

/* `reader` owns the result. */
const Manifest *reader_get_manifest(const Reader *reader);

/* Returns the next record, valid until the next call. All its references and enums are in range,
 * and only a reference that schema.c declares OPTIONAL can be 0. A record that belongs to a slice,
 * scan, wait or segment is preceded by one.
 * Returns null at the end of the file, or with `error` set if the experiment is corrupt. */
const Record *reader_read_record(Reader *reader, GError **error);

/* Returns whether the POINT_CLOSE record has been read. If it is false at the end of the file, the
 * experiment is truncated or still being recorded. */
bool reader_is_complete(const Reader *reader);
