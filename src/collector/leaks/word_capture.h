/* Copies the words of a process that may be pointers. The process is suspended during the copy, so
 * several threads read its memory in parallel. */
#pragma once

#include "collector/leaks/heap_snapshot.h"
#include "collector/recording/recorded_process.h"

/* Appends the words of `image` to `snapshot`, and excludes from its roots the parts of glibc's
 * heaps that glibc_heap_parser_new() describes for `tracks_all_blocks`. Returns false if finding
 * the populated pages would take too long. Precondition: the blocks, sites, read-only ranges and
 * allocator range of `snapshot` are set. */
bool word_capture_read_memory(HeapSnapshot *snapshot, const RecordedProcess *image,
                              const Maps *maps, bool tracks_all_blocks);
