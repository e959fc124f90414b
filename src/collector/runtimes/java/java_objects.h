/* Counts a JVM's object allocations by thread, stack, class and size, and writes them in slices
 * separate from those of the native heap. */
#pragma once

#include "collector/recording/recorded_process.h"

typedef struct JavaObjects JavaObjects;

JavaObjects *java_objects_new(RecordedProcess *image);
void java_objects_free(JavaObjects *objects);

/* Counts one object of the site `record`. Precondition: equal class names are the same pointer,
 * which outlives `objects`. */
void java_objects_add_allocation(JavaObjects *objects, const SiteRecord *record);

/* Writes and resets the counts of the current slice. Writes nothing if it has no allocations. */
void java_objects_end_slice(JavaObjects *objects);
