/* One leak scan of one process image: captures its blocks, roots and pointers, and stores the
 * results. */
#pragma once

#include "collector/leaks/heap_snapshot.h"
#include "collector/recording/recorded_process.h"
#include "collector/shared/job.h"

typedef struct {
    ScanRecord record;
    Job *mark_job;
    ModuleMap *modules; /* a copy, as of the capture */
    HeapSnapshot snapshot;

    /* The results of leak_mark_classify_blocks(). */
    GArray *leaks;
    GArray *vtables;
} Scan;

/* Returns a scan with a snapshot of `image` and no results. Returns null if the address space no
 * longer exists, or, after recording a warning, if it is too large to search. Precondition: no
 * thread of `image` is running. */
Scan *scan_capture_process(RecordedProcess *image);
void scan_free(Scan *scan);

/* Returns whether, in the file of a load object, `address` follows the header of a primary C++
 * vtable: an offset-to-top of 0, then the RTTI pointer. */
bool scan_is_vtable(const Scan *scan, Address address);
