/* The commands that filter events. Arguments are validated against the loaded experiments, if there
 * are any. */
#include <math.h>
#include <string.h>

#include "analysis/model/lookup.h"
#include "report/core/command_handlers.h"

/* Always returns true, so that a command can return its result. */
static bool commit_filter_change(Analyzer *analyzer) {
    analyzer_invalidate_views(analyzer);
    return true;
}

static bool set_selector(Analyzer *analyzer, SelectKind select_kind, const char *text,
                         GError **error) {
    g_autoptr(Selector) selector = nullptr;
    if (!selector_parse(text, &selector, error))
        return false;
    if (selector && (analyzer->experiments->profile || select_kind == SELECT_CPUS) &&
        !filter_check_selector(selector, select_kind, analyzer->experiments->profile, error))
        return false;
    selector_free(analyzer->selection.filter->selectors[select_kind]);
    analyzer->selection.filter->selectors[select_kind] = g_steal_pointer(&selector);
    return commit_filter_change(analyzer);
}

bool select_samples(Analyzer *analyzer, char *const *arguments, GError **error) {
    return set_selector(analyzer, SELECT_SAMPLES, arguments[0], error);
}

bool select_threads(Analyzer *analyzer, char *const *arguments, GError **error) {
    return set_selector(analyzer, SELECT_THREADS, arguments[0], error);
}

bool select_lwps(Analyzer *analyzer, char *const *arguments, GError **error) {
    return set_selector(analyzer, SELECT_LWPS, arguments[0], error);
}

bool select_cpus(Analyzer *analyzer, char *const *arguments, GError **error) {
    return set_selector(analyzer, SELECT_CPUS, arguments[0], error);
}

bool select_processes(Analyzer *analyzer, char *const *arguments, GError **error) {
    return set_selector(analyzer, SELECT_PROCESSES, arguments[0], error);
}

/* Leaves `time_ns` unchanged if `text` is blank. */
static bool parse_seconds(char *text, uint64_t *time_ns) {
    if (!*g_strstrip(text))
        return true;
    char *number_end;
    double nanoseconds = g_ascii_strtod(text, &number_end) * 1e9;
    if (*number_end || !(nanoseconds >= 0 && nanoseconds < 0x1p63))
        return false;
    *time_ns = (uint64_t)llround(nanoseconds);
    return true;
}

bool select_time(Analyzer *analyzer, char *const *arguments, GError **error) {
    uint64_t start_ns = 0, end_ns = UINT64_MAX;
    g_auto(GStrv) bounds = g_strsplit(arguments[0], "-", 2);
    if (strcmp(arguments[0], "all") != 0 &&
        (g_strv_length(bounds) != 2 || !parse_seconds(bounds[0], &start_ns) ||
         !parse_seconds(bounds[1], &end_ns) || start_ns >= end_ns))
        return FAIL(error, "'%s' is not a time range; specify seconds, as in 1.5-3, or all",
                    arguments[0]);
    analyzer->selection.filter->start_ns = start_ns;
    analyzer->selection.filter->end_ns = end_ns;
    return commit_filter_change(analyzer);
}

static bool update_function_names(Analyzer *analyzer, GPtrArray *function_names,
                                  const char *function_name, GError **error) {
    if (strcmp(function_name, "off") == 0 || strcmp(function_name, "all") == 0) {
        g_ptr_array_set_size(function_names, 0);
        return commit_filter_change(analyzer);
    }
    if (analyzer->experiments->profile) {
        g_autofree bool *is_match =
            lookup_find_functions(analyzer->experiments->profile, function_name, error);
        if (!is_match)
            return false;
    }
    if (!g_ptr_array_find_with_equal_func(function_names, function_name, g_str_equal, nullptr))
        g_ptr_array_add(function_names, g_strdup(function_name));
    return commit_filter_change(analyzer);
}

bool select_add_focus(Analyzer *analyzer, char *const *arguments, GError **error) {
    return update_function_names(analyzer, analyzer->selection.filter->focused_function_names,
                                 arguments[0], error);
}

bool select_add_ignore(Analyzer *analyzer, char *const *arguments, GError **error) {
    return update_function_names(analyzer, analyzer->selection.filter->ignored_function_names,
                                 arguments[0], error);
}

static bool matches_any_object(const Profile *profile, const char *pattern) {
    for (uint32_t object_id = 1; object_id < profile->objects->len; object_id++)
        if (lookup_matches_object(profile_get_object(profile, object_id), pattern))
            return true;
    return false;
}

static bool add_object_rules(Analyzer *analyzer, const char *pattern_list, bool is_hidden,
                             GError **error) {
    g_auto(GStrv) patterns =
        g_strsplit(strcmp(pattern_list, "all") == 0 ? "*" : pattern_list, ",", -1);
    for (char **pattern = patterns; *pattern; pattern++)
        if (!*g_strstrip(*pattern) ||
            (analyzer->experiments->profile &&
             !matches_any_object(analyzer->experiments->profile, *pattern)))
            return FAIL(error, "there is no load object '%s'; see 'objects'", *pattern);
    for (char **pattern = patterns; *pattern; pattern++)
        g_array_append_vals(analyzer->experiments->object_rules,
                            &(ObjectRule){g_strdup(*pattern), is_hidden}, 1);
    return commit_filter_change(analyzer);
}

bool select_hide_objects(Analyzer *analyzer, char *const *arguments, GError **error) {
    return add_object_rules(analyzer, arguments[0], true, error);
}

bool select_show_objects(Analyzer *analyzer, char *const *arguments, GError **error) {
    return add_object_rules(analyzer, arguments[0], false, error);
}
