#include "cli/options/options.h"

#include "cli/options/option_formatters.h"
#include "cli/options/option_parsers.h"

static const Option option_table[] = {
    {"-p", "profile", VALUE_TEXT, "on|off|hi|lo|MS",
     "Sample every thread's stack: on is every 10 ms (the default), hi 1 ms, lo 100 ms",
     option_parse_profile, option_format_profile},
    {nullptr, "profile timer", VALUE_TEXT, "hi|on|lo|MS",
     "Set the interval between clock samples, as in 5 or 500u", option_parse_timer,
     option_format_timer},
    {"-H", "heaptrace", VALUE_BOOLEAN, "on|off", "Trace every allocation and free, with its stack",
     option_parse_heap, option_format_heap},
    {"--heap-sample", "heaptrace sample", VALUE_TEXT, "BYTES|off",
     "Trace the heap, sampling on average one allocation per BYTES allocated",
     option_parse_heap_sample, option_format_heap_sample},
    {"--allocator", "heaptrace allocator", VALUE_TEXT, "ALLOC:FREE|none",
     "Trace the heap and a custom allocator; in name@N, N is the number of the size or pointer "
     "argument",
     option_parse_allocator, option_format_allocators},
    {"-s", "synctrace", VALUE_TEXT, "on|off|all|calibrate|MICROSECONDS",
     "Trace lock waits and the lock holders; on calibrates the minimum recorded wait time",
     option_parse_sync, option_format_sync},
    {nullptr, "synctrace threshold", VALUE_TEXT, "all|calibrate|MICROSECONDS",
     "Set the minimum wait time that is recorded", option_parse_threshold, option_format_threshold},
    {"--address-space", "address_space", VALUE_BOOLEAN, "on|off",
     "Record the pages referenced and modified in each sample", option_parse_address_space,
     option_format_address_space},
    {"-j", "java", VALUE_BOOLEAN, "on|off",
     "In a JVM, record Java stacks, objects by class, and monitor waits", option_parse_java,
     option_format_java},
    {"-S", "sample", VALUE_TEXT, "on|off|periodic|manual|SECONDS",
     "Record sample points periodically (the default is every second), or only on request",
     option_parse_sampling, option_format_sampling},
    {nullptr, "sample period", VALUE_TEXT, "SECONDS", "Set the period between sample points",
     option_parse_period, option_format_period},
    {nullptr, "dbxsample", VALUE_BOOLEAN, "on|off",
     "Record a sample point whenever the target halts", option_parse_stop_sampling,
     option_format_stop_sampling},
    {"-l", nullptr, VALUE_TEXT, "SIGNAL",
     "Record a sample point when the target receives this signal", option_parse_sample_signal},
    {"-y", nullptr, VALUE_TEXT, "SIGNAL[,r]",
     "Pause or resume recording when the target receives this signal; starts paused without ,r",
     option_parse_pause_signal},
    {"-t", "duration", VALUE_TEXT, "[A-]B|none",
     "Record from second A to second B; then the target continues unrecorded, and an attached "
     "target is detached",
     option_parse_duration, option_format_duration},
    {"--during", "during", VALUE_FUNCTION, "FUNC|none",
     "Record only while some thread is inside this function", option_parse_scope_function,
     option_format_scope_function},
    {"-F", "follow", VALUE_BOOLEAN, "on|off", "Record new descendants too (the default)",
     option_parse_follow_mode, option_format_follow_mode},
    {"-P", nullptr, VALUE_PID, "PID[,PID...]", "Attach to running processes; Ctrl-C or -t detaches",
     option_parse_pids},
    {"--tree", nullptr, VALUE_NONE, "", "With -P, also attach to existing descendants",
     option_parse_tree},
    {"-o", "store experiment", VALUE_FILE, "X.er|auto",
     "Name the experiment; %p is the pid, %h the host, %q{VAR} an environment variable; auto is "
     "test.N.er",
     option_parse_experiment, option_format_experiment},
    {nullptr, "store filename", VALUE_FILE, "X.er|auto", "The same as store experiment",
     option_parse_experiment},
    {"-O", nullptr, VALUE_FILE, "X.er", "Like -o, but replace an experiment of that name",
     option_parse_replacement},
    {"-d", "store directory", VALUE_DIRECTORY, "DIR", "Create the experiment in this directory",
     option_parse_directory, option_format_directory},
    {"-g", "store group", VALUE_FILE, "G.erg|none",
     "Add the experiment to a group, which is loaded as a unit", option_parse_group,
     option_format_group},
    {"-L", "limit", VALUE_TEXT, "MB|none", "Close the experiment when it reaches this size",
     option_parse_limit, option_format_limit},
    {"-A", "archive", VALUE_BOOLEAN, "on|off",
     "Archive the program and its libraries in the experiment (the default)", option_parse_archive,
     option_format_archive},
    {"-C", "comment", VALUE_TEXT, "TEXT", "Store a comment in the experiment's header",
     option_parse_comment, option_format_comment},
    {"--breakpoints", "breakpoints", VALUE_TEXT, "auto|jump|trap",
     "Trace calls by jumps, which do not stop the thread, or by int3 traps; auto prefers jumps",
     option_parse_breakpoints, option_format_breakpoints},
    {"--fail-on-leak", nullptr, VALUE_NONE, "",
     "Trace the heap; print any leaks and exit 23, or 125 if they could not be checked",
     option_parse_fail_on_leak},
    {"--suppressions", nullptr, VALUE_FILE, "FILE",
     "With --fail-on-leak, ignore the leaks that match LeakSanitizer's leak:PATTERN lines",
     option_parse_suppressions},
};

const Option *options_get_table(size_t *option_count) {
    *option_count = G_N_ELEMENTS(option_table);
    return option_table;
}

bool option_set_value(const Option *option, const char *name, const char *text,
                      CollectOptions *options, GError **error) {
    if (!text && option->value_kind != VALUE_NONE)
        return FAIL(error, "%s needs a value: %s", name, option->value_syntax);
    CollectOptions updated_options = *options;
    g_autoptr(GError) parse_error = nullptr;
    if (option->parse_value(&updated_options, text, &parse_error)) {
        *options = updated_options;
        return true;
    }
    if (option->value_kind == VALUE_BOOLEAN)
        return FAIL(error, "%s: %s", name, parse_error->message);
    return FAIL(error, "%s: %s (expected %s)", name, parse_error->message, option->value_syntax);
}

bool options_check_conflicts(const CollectOptions *options, GError **error) {
    const CollectorSettings *settings = &options->settings;
    if (options->includes_descendants && !options->pid_count)
        return FAIL(error, "--tree needs -P PID; a launched program's descendants are recorded "
                           "without it");
    if (options->should_fail_on_leak && !settings->is_heap_enabled)
        return FAIL(error, "--fail-on-leak needs heap tracing; remove -H off");
    if (*options->suppressions_path && !options->should_fail_on_leak)
        return FAIL(error, "--suppressions has no effect without --fail-on-leak");
    if (settings->pause_signal && settings->pause_signal == settings->sample_signal)
        return FAIL(error, "-l and -y specify the same signal, %d; use two different signals",
                    settings->pause_signal);
    return true;
}
