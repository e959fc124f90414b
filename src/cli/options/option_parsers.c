#include "cli/options/option_parsers.h"

#include <string.h>

#include "base/time.h"
#include "cli/options/value.h"
#include "experiment/store.h"

/* A clock sample stops the thread for about 12 µs, so below MIN_CLOCK_INTERVAL_NS that overhead
 * would dominate the profile. */
constexpr uint64_t MIN_CLOCK_INTERVAL_NS = 100 * MICROSECOND;
constexpr uint64_t MAX_CLOCK_INTERVAL_NS = 10 * SECOND;
/* Heap events have a time resolution of 10 ms. */
constexpr uint64_t MIN_SAMPLE_PERIOD_NS = 10 * MILLISECOND;
constexpr int MAX_REGISTER_ARGUMENTS = 6;

static bool copy_text(char *destination, size_t size, const char *text, GError **error) {
    if (g_strlcpy(destination, text, size) >= size)
        return FAIL(error, "the value has %zu bytes, which is longer than %zu bytes", strlen(text),
                    size - 1);
    return true;
}

static bool copy_name(char *destination, size_t size, const char *text, GError **error) {
    return *text ? copy_text(destination, size, text, error) : FAIL(error, "the name is empty");
}

static bool copy_optional_name(char *destination, size_t size, const char *text, GError **error) {
    return value_is_keyword(text, "none") ? copy_text(destination, size, "", error)
                                          : copy_name(destination, size, text, error);
}

/* Parses "on" or "off" into `is_enabled`. Any other `text` enables the feature and is passed to
 * `parse_value`. */
static bool parse_boolean_or_value(OptionParser *parse_value, bool *is_enabled,
                                   CollectOptions *options, const char *text, GError **error) {
    if (value_parse_boolean(text, is_enabled, nullptr))
        return true;
    *is_enabled = true;
    return parse_value(options, text, error);
}

bool option_parse_profile(CollectOptions *options, const char *text, GError **error) {
    return parse_boolean_or_value(option_parse_timer, &options->settings.is_clock_enabled, options,
                                  text, error);
}

bool option_parse_timer(CollectOptions *options, const char *text, GError **error) {
    static const uint64_t presets_ms[] = {1, 10, 100};
    uint64_t *interval_ns = &options->settings.clock_interval_ns;
    int preset_index = value_find_choice(text, "hi|on|lo");
    if (preset_index >= 0)
        *interval_ns = presets_ms[preset_index] * MILLISECOND;
    else if (!value_parse_time(text, MILLISECOND, interval_ns, error))
        return false;
    bool may_be_pid =
        *interval_ns > MAX_CLOCK_INTERVAL_NS && value_parse_pid(text, &(pid_t){0}, nullptr);
    if (*interval_ns < MIN_CLOCK_INTERVAL_NS || *interval_ns > MAX_CLOCK_INTERVAL_NS)
        return FAIL(error, "'%s' is not between 100us and 10s%s", text,
                    may_be_pid ? ", and a process needs -P or `attach`" : "");
    return true;
}

bool option_parse_heap(CollectOptions *options, const char *text, GError **error) {
    return value_parse_boolean(text, &options->settings.is_heap_enabled, error);
}

bool option_parse_heap_sample(CollectOptions *options, const char *text, GError **error) {
    if (value_find_choice(text, "off|0") >= 0) {
        options->settings.heap_sample_bytes = 0;
        return true;
    }
    options->settings.is_heap_enabled = true;
    return value_parse_size(text, 1, &options->settings.heap_sample_bytes, error);
}

/* Returns the single colon that separates ALLOC from FREE, skipping each "::" of a C++ name.
 * Returns null unless there is exactly one. */
static const char *find_separator_colon(const char *text) {
    const char *separator = nullptr;
    for (const char *colon = strchr(text, ':'); colon;
         colon = strchr(colon + strspn(colon, ":"), ':')) {
        if (colon[1] == ':')
            continue;
        if (separator)
            return nullptr;
        separator = colon;
    }
    return separator;
}

/* Parses NAME[@N]. N is 1 by default. */
static bool parse_allocator_function(const char *text, char *name, unsigned *argument_number,
                                     GError **error) {
    g_auto(GStrv) name_and_number = g_strsplit(text, "@", 2);
    uint64_t number = 1;
    if (!copy_name(name, SETTINGS_NAME_SIZE, name_and_number[0] ? name_and_number[0] : "", error))
        return false;
    if (name_and_number[1] && !value_parse_number(name_and_number[1], "an argument", 1,
                                                  MAX_REGISTER_ARGUMENTS, &number, error))
        return false;
    *argument_number = (unsigned)number;
    return true;
}

bool option_parse_allocator(CollectOptions *options, const char *text, GError **error) {
    CollectorSettings *settings = &options->settings;
    if (value_is_keyword(text, "none")) {
        settings->allocator_count = 0;
        return true;
    }
    const char *colon = find_separator_colon(text);
    if (!colon)
        return FAIL(error, "'%s' is not a pair such as pool_get@2:pool_put@2", text);
    if (settings->allocator_count == SETTINGS_MAX_ALLOCATORS)
        return FAIL(error, "cannot add '%s': at most %d allocators can be specified", text,
                    SETTINGS_MAX_ALLOCATORS);
    CustomAllocator *allocator = &settings->allocators[settings->allocator_count++];
    g_autofree char *allocate_spec = g_strndup(text, colon - text);
    settings->is_heap_enabled = true;
    return parse_allocator_function(allocate_spec, allocator->allocate_function_name,
                                    &allocator->size_argument_position, error) &&
           parse_allocator_function(colon + 1, allocator->free_function_name,
                                    &allocator->block_argument_position, error);
}

bool option_parse_sync(CollectOptions *options, const char *text, GError **error) {
    return parse_boolean_or_value(option_parse_threshold, &options->settings.is_sync_enabled,
                                  options, text, error);
}

bool option_parse_threshold(CollectOptions *options, const char *text, GError **error) {
    uint64_t threshold_ns = 0;
    bool should_calibrate = value_is_keyword(text, "calibrate");
    if (!should_calibrate && !value_is_keyword(text, "all") &&
        !value_parse_time(text, MICROSECOND, &threshold_ns, error))
        return false;
    options->settings.sync_threshold_ns = should_calibrate ? -1 : (int64_t)threshold_ns;
    return true;
}

bool option_parse_address_space(CollectOptions *options, const char *text, GError **error) {
    return value_parse_boolean(text, &options->settings.is_address_space_enabled, error);
}

bool option_parse_java(CollectOptions *options, const char *text, GError **error) {
    return value_parse_boolean(text, &options->settings.is_java_enabled, error);
}

bool option_parse_sampling(CollectOptions *options, const char *text, GError **error) {
    uint64_t *period_ns = &options->settings.sample_interval_ns;
    if (value_find_choice(text, "off|manual") >= 0)
        *period_ns = 0;
    else if (value_find_choice(text, "on|periodic") >= 0)
        *period_ns = options->configured_period_ns ?: COLLECTOR_DEFAULTS.sample_interval_ns;
    else
        return option_parse_period(options, text, error);
    return true;
}

bool option_parse_period(CollectOptions *options, const char *text, GError **error) {
    if (!value_parse_time(text, SECOND, &options->configured_period_ns, error))
        return false;
    if (options->configured_period_ns < MIN_SAMPLE_PERIOD_NS)
        return FAIL(error, "'%s' is shorter than 10ms", text);
    options->settings.sample_interval_ns = options->configured_period_ns;
    return true;
}

bool option_parse_stop_sampling(CollectOptions *options, const char *text, GError **error) {
    return value_parse_boolean(text, &options->settings.samples_at_stops, error);
}

bool option_parse_sample_signal(CollectOptions *options, const char *text, GError **error) {
    return value_parse_signal(text, &options->settings.sample_signal, error);
}

bool option_parse_pause_signal(CollectOptions *options, const char *text, GError **error) {
    bool starts_resumed = g_str_has_suffix(text, ",r");
    g_autofree char *name = g_strndup(text, strlen(text) - (starts_resumed ? 2 : 0));
    options->settings.starts_paused = !starts_resumed;
    return value_parse_signal(name, &options->settings.pause_signal, error);
}

bool option_parse_duration(CollectOptions *options, const char *text, GError **error) {
    CollectorSettings *settings = &options->settings;
    settings->start_ns = settings->end_ns = 0;
    if (value_is_keyword(text, "none"))
        return true;
    const char *dash = *text ? strchr(text + 1, '-') : nullptr;
    if (dash) {
        g_autofree char *start_text = g_strndup(text, dash - text);
        if (!value_parse_time(start_text, SECOND, &settings->start_ns, error))
            return false;
        if (!dash[1])
            return true;
    }
    if (!value_parse_time(dash ? dash + 1 : text, SECOND, &settings->end_ns, error))
        return false;
    if (settings->end_ns <= settings->start_ns)
        return FAIL(error, "'%s' does not end after it starts", text);
    return true;
}

bool option_parse_scope_function(CollectOptions *options, const char *text, GError **error) {
    return copy_optional_name(options->settings.scope_function_name, SETTINGS_NAME_SIZE, text,
                              error);
}

bool option_parse_follow_mode(CollectOptions *options, const char *text, GError **error) {
    return value_parse_boolean(text, &options->settings.follows_descendants, error);
}

static bool add_pid(CollectOptions *options, const char *text, GError **error) {
    pid_t pid;
    if (!value_parse_pid(text, &pid, error))
        return false;
    for (unsigned i = 0; i < options->pid_count; i++)
        if (options->pids[i] == pid)
            return true;
    if (options->pid_count == OPTIONS_MAX_PIDS)
        return FAIL(error, "cannot add process %d: at most %d processes can be specified", pid,
                    OPTIONS_MAX_PIDS);
    options->pids[options->pid_count++] = pid;
    return true;
}

/* Spaces and newlines are also separators, so that the output of pidof and pgrep is accepted. */
bool option_parse_pids(CollectOptions *options, const char *text, GError **error) {
    g_auto(GStrv) pid_texts = g_strsplit_set(text, ", \n", -1);
    for (char **pid_text = pid_texts; *pid_text; pid_text++)
        if (**pid_text && !add_pid(options, *pid_text, error))
            return false;
    return options->pid_count > 0 || FAIL(error, "'%s' contains no process id", text);
}

bool option_parse_tree(CollectOptions *options, const char *, GError **) {
    options->includes_descendants = true;
    return true;
}

bool option_parse_experiment(CollectOptions *options, const char *text, GError **error) {
    options->replaces_existing = false;
    if (value_is_keyword(text, "auto"))
        return copy_text(options->experiment_name, PATH_MAX, "", error);
    if (!store_is_experiment_path(text))
        return FAIL(error, "'%s' does not end in .er", text);
    return copy_name(options->experiment_name, PATH_MAX, text, error);
}

bool option_parse_replacement(CollectOptions *options, const char *text, GError **error) {
    if (!option_parse_experiment(options, text, error))
        return false;
    options->replaces_existing = true;
    return true;
}

bool option_parse_directory(CollectOptions *options, const char *text, GError **error) {
    return copy_name(options->output_directory, PATH_MAX, text, error);
}

bool option_parse_group(CollectOptions *options, const char *text, GError **error) {
    if (!value_is_keyword(text, "none") && !store_is_group_path(text))
        return FAIL(error, "'%s' does not end in .erg", text);
    return copy_optional_name(options->group_name, PATH_MAX, text, error);
}

bool option_parse_limit(CollectOptions *options, const char *text, GError **error) {
    options->settings.limit_bytes = 0;
    return value_find_choice(text, "none|unlimited") >= 0 ||
           value_parse_size(text, 1U << 20, &options->settings.limit_bytes, error);
}

bool option_parse_archive(CollectOptions *options, const char *text, GError **error) {
    return value_parse_boolean(text, &options->settings.is_archive_enabled, error);
}

bool option_parse_comment(CollectOptions *options, const char *text, GError **error) {
    return copy_text(options->settings.comment, SETTINGS_COMMENT_SIZE, text, error);
}

bool option_parse_breakpoints(CollectOptions *options, const char *text, GError **error) {
    if (value_is_keyword(text, "auto"))
        options->settings.breakpoint_mode = BREAKPOINTS_AUTO;
    else if (value_is_keyword(text, "jump"))
        options->settings.breakpoint_mode = BREAKPOINTS_JUMP;
    else if (value_is_keyword(text, "trap"))
        options->settings.breakpoint_mode = BREAKPOINTS_TRAP;
    else
        return FAIL(error, "'%s' is not a breakpoint type", text);
    return true;
}

bool option_parse_fail_on_leak(CollectOptions *options, const char *, GError **) {
    options->should_fail_on_leak = true;
    options->settings.is_heap_enabled = true;
    return true;
}

bool option_parse_suppressions(CollectOptions *options, const char *text, GError **error) {
    return copy_name(options->suppressions_path, PATH_MAX, text, error);
}
