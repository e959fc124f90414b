/* Selects, inserts and removes the hooks of a probe. */
#pragma once

#include "collector/hooks/probe.h"

/* Creates the probe of `image` and inserts its hooks, if it has any function to hook. On failure no
 * hook remains. `error` must not be null. */
bool probe_start(RecordedProcess *image, GError **error);

/* Updates the hooks and unwind rules after a change in the load objects of `image`. */
void probe_update_hooks(RecordedProcess *image);

/* Disables the stub and removes the hooks, unless the process has ended. */
void probe_stop(Probe *probe);

/* Also records the number of lost events, and NOTE_HEAP_UNTRACED if no allocator was found. */
void probe_free(Probe *probe);
