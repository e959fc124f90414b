/* Tracks the pages that a process writes. A userfaultfd write-protects them in asynchronous mode:
 * the kernel removes the protection at the next write, so no thread waits for the tracer. Closing
 * the userfaultfd removes all protection. */
#pragma once

#include "tracer/control/process.h"

typedef struct {
    int userfault_fd;               /* open only in the tracer; -1 if closed */
    GArray *registered_ranges;      /* the Ranges of the registered mappings, sorted by address */
    bool has_unregistered_mappings; /* the last collection did not register new mappings */
    uint64_t open_time_ns, suspended_ns;
} DirtyPageTracker;

/* Initializes `tracker` for `process`. Precondition: its address space is suspended, and at least
 * one thread is stopped. The first dirty_pages_collect_ranges() only registers and protects the
 * mappings. */
[[nodiscard]] bool dirty_pages_open(DirtyPageTracker *tracker, Process *process, GError **error);
void dirty_pages_close(DirtyPageTracker *tracker);

/* Appends the Ranges written since the last call to `written_ranges`, and those whose state is
 * unknown to `unknown_ranges`, both in address order. Suspends the address space if it has new
 * mappings. */
void dirty_pages_collect_ranges(DirtyPageTracker *tracker, Process *process, GArray *written_ranges,
                                GArray *unknown_ranges);
