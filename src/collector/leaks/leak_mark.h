/* The mark phase of the leak scan, as in a conservative garbage collector. A block is reachable if
 * a root or a word of a reachable block points to any of its bytes; all other blocks are leaks. */
#pragma once

#include "collector/leaks/heap_snapshot.h"

/* Fills `leaks` with a LeakRecord for each site and slice that has leaks, ordered by site id. A
 * leak is indirect if another leak points to it, except that the lowest block of a leaked cycle can
 * be direct, so that every indirect leak is reachable from a direct one.
 *
 * Fills `vtables` with VtableRecords for all blocks whose first word points into a read-only range.
 * Their `location` is that word, not a location id.
 *
 * Sorts the blocks of `snapshot` and adds to its excluded ranges. Accesses only its arguments, so
 * any thread may call it. Precondition: `leaks` and `vtables` are empty. */
void leak_mark_classify_blocks(HeapSnapshot *snapshot, GArray *leaks, GArray *vtables);
