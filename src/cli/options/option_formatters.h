/* The `format_value` callbacks of the option table. Each returns the current value of an option as
 * text, to be freed with g_free(). */
#pragma once

#include "cli/options/options.h"

typedef char *OptionFormatter(const CollectOptions *options);
OptionFormatter option_format_profile, option_format_timer, option_format_heap,
    option_format_heap_sample, option_format_allocators, option_format_sync,
    option_format_threshold, option_format_address_space, option_format_java,
    option_format_sampling, option_format_period, option_format_stop_sampling,
    option_format_duration, option_format_scope_function, option_format_follow_mode,
    option_format_experiment, option_format_directory, option_format_group, option_format_limit,
    option_format_archive, option_format_comment, option_format_breakpoints;
