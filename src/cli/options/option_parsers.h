/* The `parse_value` callbacks of the option table. Each may leave `options` partly modified on
 * failure. */
#pragma once

#include "cli/options/options.h"

typedef bool OptionParser(CollectOptions *options, const char *text, GError **error);
OptionParser option_parse_profile, option_parse_timer, option_parse_heap, option_parse_heap_sample,
    option_parse_allocator, option_parse_sync, option_parse_threshold, option_parse_address_space,
    option_parse_java, option_parse_sampling, option_parse_period, option_parse_stop_sampling,
    option_parse_sample_signal, option_parse_pause_signal, option_parse_duration,
    option_parse_scope_function, option_parse_follow_mode, option_parse_pids, option_parse_tree,
    option_parse_experiment, option_parse_replacement, option_parse_directory, option_parse_group,
    option_parse_limit, option_parse_archive, option_parse_comment, option_parse_breakpoints,
    option_parse_fail_on_leak, option_parse_suppressions;
