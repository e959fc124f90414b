#include "cli/options/option_formatters.h"

#include "cli/options/value.h"

static char *format_boolean(bool is_enabled) {
    return g_strdup(is_enabled ? "on" : "off");
}

static char *format_optional_text(const char *text, const char *unset_text) {
    return g_strdup(*text ? text : unset_text);
}

static char *format_optional_size(uint64_t size_bytes, const char *unset_text) {
    return size_bytes ? g_format_size_full(size_bytes, G_FORMAT_SIZE_IEC_UNITS)
                      : g_strdup(unset_text);
}

char *option_format_profile(const CollectOptions *options) {
    return format_boolean(options->settings.is_clock_enabled);
}

char *option_format_timer(const CollectOptions *options) {
    return value_format_time(options->settings.clock_interval_ns);
}

char *option_format_heap(const CollectOptions *options) {
    return format_boolean(options->settings.is_heap_enabled);
}

char *option_format_heap_sample(const CollectOptions *options) {
    return format_optional_size(options->settings.heap_sample_bytes, "off");
}

char *option_format_allocators(const CollectOptions *options) {
    GString *text = g_string_new(options->settings.allocator_count ? "" : "none");
    for (unsigned i = 0; i < options->settings.allocator_count; i++) {
        const CustomAllocator *allocator = &options->settings.allocators[i];
        g_string_append_printf(text, "%s%s@%u:%s@%u", i ? ", " : "",
                               allocator->allocate_function_name, allocator->size_argument_position,
                               allocator->free_function_name, allocator->block_argument_position);
    }
    return g_string_free(text, false);
}

char *option_format_sync(const CollectOptions *options) {
    return format_boolean(options->settings.is_sync_enabled);
}

char *option_format_threshold(const CollectOptions *options) {
    int64_t threshold_ns = options->settings.sync_threshold_ns;
    return threshold_ns > 0 ? value_format_time(threshold_ns)
                            : g_strdup(threshold_ns ? "calibrate" : "all");
}

char *option_format_address_space(const CollectOptions *options) {
    return format_boolean(options->settings.is_address_space_enabled);
}

char *option_format_java(const CollectOptions *options) {
    return format_boolean(options->settings.is_java_enabled);
}

char *option_format_sampling(const CollectOptions *options) {
    return g_strdup(options->settings.sample_interval_ns ? "periodic" : "manual");
}

char *option_format_period(const CollectOptions *options) {
    return value_format_time(options->configured_period_ns
                                 ?: COLLECTOR_DEFAULTS.sample_interval_ns);
}

char *option_format_stop_sampling(const CollectOptions *options) {
    return format_boolean(options->settings.samples_at_stops);
}

char *option_format_duration(const CollectOptions *options) {
    const CollectorSettings *settings = &options->settings;
    if (!settings->start_ns && !settings->end_ns)
        return g_strdup("none");
    g_autofree char *start_text = value_format_time(settings->start_ns);
    g_autofree char *end_text = value_format_time(settings->end_ns);
    return g_strdup_printf("from %s to %s", start_text, settings->end_ns ? end_text : "the exit");
}

char *option_format_scope_function(const CollectOptions *options) {
    return format_optional_text(options->settings.scope_function_name, "none");
}

char *option_format_follow_mode(const CollectOptions *options) {
    return format_boolean(options->settings.follows_descendants);
}

char *option_format_experiment(const CollectOptions *options) {
    return format_optional_text(options->experiment_name, "auto (test.N.er)");
}

char *option_format_directory(const CollectOptions *options) {
    return format_optional_text(options->output_directory, ".");
}

char *option_format_group(const CollectOptions *options) {
    return format_optional_text(options->group_name, "none");
}

char *option_format_limit(const CollectOptions *options) {
    return format_optional_size(options->settings.limit_bytes, "none");
}

char *option_format_archive(const CollectOptions *options) {
    return format_boolean(options->settings.is_archive_enabled);
}

char *option_format_comment(const CollectOptions *options) {
    return format_optional_text(options->settings.comment, "none");
}

char *option_format_breakpoints(const CollectOptions *options) {
    switch (options->settings.breakpoint_mode) {
    case BREAKPOINTS_AUTO:
        return g_strdup("auto");
    case BREAKPOINTS_JUMP:
        return g_strdup("jump");
    case BREAKPOINTS_TRAP:
        return g_strdup("trap");
    }
    g_assert_not_reached();
}
