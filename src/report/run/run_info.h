/* Information about a run that several reports share. A returned string is valid until `table` is
 * freed. */
#pragma once

#include "report/table/table.h"

/* Describes the recorded data, such as "clock (every 10 ms), heap". */
const char *run_describe_data(Table *table, const Manifest *manifest);

/* Describes how `image` ended: "exit 0", "SIGSEGV", "exec", "running", or "ran on" if the process
 * continued after the recording ended. CSV and JSON contain these values. */
const char *run_describe_termination(Table *table, const Image *image);

/* Returns the duration of the longest experiment, in nanoseconds. */
uint64_t run_get_duration_ns(const Profile *profile);

/* Returns the first process image of `experiment_id`, or image 0 if it has none. */
const Image *run_get_first_image(const Profile *profile, uint32_t experiment_id);

/* Returns the last image of the first process of `experiment_id`, following each exec. */
const Image *run_get_last_image(const Profile *profile, uint32_t experiment_id);

/* Returns a cell for `experiment_id`, which is blank in text if only one experiment is loaded. */
Cell run_make_experiment_cell(const Profile *profile, uint32_t experiment_id);
