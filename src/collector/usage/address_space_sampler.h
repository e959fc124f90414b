/* Records the segments of a process image at each sample point, and the pages that were referenced
 * or modified in the sample interval. */
#pragma once

#include "collector/recording/recorded_process.h"
#include "tracer/proc/maps.h"

typedef struct AddressSpaceSampler AddressSpaceSampler;

/* Starts the first sample interval. Returns null if `settings.is_address_space_enabled` is false,
 * or if `image` shares the memory of another process. */
AddressSpaceSampler *address_space_sampler_new(RecordedProcess *image);
void address_space_sampler_free(AddressSpaceSampler *sampler);

/* Writes the segments, and starts the next sample interval. `maps` must come from a call of
 * maps_read_detailed() just before. Does nothing if `sampler` is null. */
void address_space_sampler_record_segments(AddressSpaceSampler *sampler, const Maps *maps);
