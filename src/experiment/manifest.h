/* An experiment's manifest: the format version, the recording host and the recording options. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The values of `page_bytes` and `slice_ns` for a manifest that lacks these keys. */
constexpr uint64_t MANIFEST_DEFAULT_PAGE_BYTES = 4096;
constexpr uint64_t MANIFEST_DEFAULT_SLICE_NS = 10'000'000;

typedef struct {
    char *recorded_by; /* perfdbg's version */
    char *host;
    char *kernel;
    char *directory; /* the working directory of the recording */
    char *comment;   /* "" for none */
    int64_t started; /* seconds since the epoch */
    uint64_t cpus;
    char *architecture; /* as uname(2) names it */
    uint64_t page_bytes;
    uint64_t slice_ns; /* the length of a heap slice */
    bool attached;
    uint64_t clock_interval_ns; /* 0 if clock profiling is off */
    bool heap;
    uint64_t heap_sample_bytes; /* 0 if every allocation is recorded */
    bool sync;
    bool address_space;
    bool archive;
    bool java;
} Manifest;

/* Writes manifest.json in the directory `experiment_path`. A null string is written as "". */
bool manifest_write(const char *experiment_path, const Manifest *manifest, GError **error);

/* Returns null, with an error that names `experiment_path`, if that directory is not an experiment,
 * is corrupt or has a newer format. In the result, no string is null, and `page_bytes` and
 * `slice_ns` are not 0. */
Manifest *manifest_read(const char *experiment_path, GError **error);
void manifest_free(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)
