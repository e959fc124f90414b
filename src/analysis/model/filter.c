#include "analysis/model/filter.h"

#include "analysis/model/lookup.h"
#include "analysis/model/walk.h"
#include "base/error.h"

static const struct {
    const char *entity_name;
    const char *list_command;
} kind_descriptions[SELECT_KIND_COUNT] = {
    [SELECT_SAMPLES] = {"sample", "samples"},
    [SELECT_THREADS] = {"thread", "threads"},
    [SELECT_LWPS] = {"LWP", "threads"},
    [SELECT_CPUS] = {"CPU", "header"},
    [SELECT_PROCESSES] = {"process", "processes"},
};

Filter *filter_new(void) {
    Filter *filter = g_new0(Filter, 1);
    filter->end_ns = UINT64_MAX;
    filter->focused_function_names = g_ptr_array_new_with_free_func(g_free);
    filter->ignored_function_names = g_ptr_array_new_with_free_func(g_free);
    return filter;
}

void filter_free(Filter *filter) {
    for (SelectKind kind = 0; kind < SELECT_KIND_COUNT; kind++)
        selector_free(filter->selectors[kind]);
    g_ptr_array_unref(filter->focused_function_names);
    g_ptr_array_unref(filter->ignored_function_names);
    g_free(filter);
}

static bool matches_entry(const SelectorItem *item, SelectKind kind, const Profile *profile,
                          uint32_t entry_id) {
    switch (kind) {
    case SELECT_SAMPLES: {
        const SampleInterval *sample_interval = profile_get_sample_interval(profile, entry_id);
        return selector_item_matches(item, sample_interval->number, sample_interval->section) ||
               g_strcmp0(item->text, sample_interval->section) == 0;
    }
    case SELECT_THREADS:
    case SELECT_LWPS: {
        const Thread *thread = profile_get_thread(profile, entry_id);
        return selector_item_matches(item, kind == SELECT_LWPS ? thread->lwp : thread->number,
                                     thread->name);
    }
    case SELECT_PROCESSES: {
        /* A number above the highest image id is interpreted as a pid. */
        bool is_pid = item->min_value >= profile->images->len;
        return selector_item_matches(item,
                                     is_pid ? profile_get_image(profile, entry_id)->pid : entry_id,
                                     profile_get_program_name(profile, entry_id));
    }
    case SELECT_CPUS:
        return selector_item_matches(item, entry_id, nullptr);
    case SELECT_KIND_COUNT:
        break;
    }
    g_assert_not_reached();
}

bool filter_is_selected(const Filter *filter, SelectKind kind, const Profile *profile,
                        uint32_t entry_id) {
    if (!filter->selectors[kind])
        return true;
    FOR_EACH (const SelectorItem, item, filter->selectors[kind]->items)
        if (matches_entry(item, kind, profile, entry_id))
            return true;
    return false;
}

static bool matches_any_entry(const SelectorItem *item, SelectKind kind, const Profile *profile) {
    if (kind == SELECT_CPUS)
        return item->is_numeric;
    const GArray *table = kind == SELECT_SAMPLES     ? profile->sample_intervals
                          : kind == SELECT_PROCESSES ? profile->images
                                                     : profile->threads;
    for (uint32_t entry_id = 1; entry_id < table->len; entry_id++)
        if (matches_entry(item, kind, profile, entry_id))
            return true;
    return false;
}

bool filter_check_selector(const Selector *selector, SelectKind kind, const Profile *profile,
                           GError **error) {
    g_assert(kind < SELECT_KIND_COUNT);
    FOR_EACH (const SelectorItem, item, selector->items)
        if (!matches_any_entry(item, kind, profile))
            return FAIL(error, "there is no %s '%s'; see '%s'", kind_descriptions[kind].entity_name,
                        item->text, kind_descriptions[kind].list_command);
    return true;
}

static bool is_matching_function(const Profile *, const Frame *frame,
                                 const void *function_matches) {
    return function_matches && ((const bool *)function_matches)[frame->function_id];
}

static void filter_traces_by_functions(Profile *profile, const GPtrArray *function_names,
                                       bool must_be_on_stack, bool *is_selected) {
    for (unsigned i = 0; i < function_names->len; i++) {
        g_autofree bool *function_matches =
            lookup_find_functions(profile, g_ptr_array_index(function_names, i), nullptr);
        g_autofree const Frame **matching_frames =
            walk_find_innermost_frames(profile, is_matching_function, function_matches);
        for (uint32_t trace_id = 0; trace_id < profile_get_trace_count(profile); trace_id++)
            is_selected[trace_id] &= (matching_frames[trace_id] != nullptr) == must_be_on_stack;
    }
}

bool *filter_select_traces(const Filter *filter, Profile *profile) {
    if (filter->focused_function_names->len == 0 && filter->ignored_function_names->len == 0)
        return nullptr;
    bool *is_selected = g_new(bool, profile_get_trace_count(profile));
    memset(is_selected, true, profile_get_trace_count(profile));
    filter_traces_by_functions(profile, filter->focused_function_names, true, is_selected);
    filter_traces_by_functions(profile, filter->ignored_function_names, false, is_selected);
    return is_selected;
}

bool filter_has_time_window(const Filter *filter) {
    return filter->start_ns != 0 || filter->end_ns != UINT64_MAX;
}

static void append_function_filters(GString *text, const char *command,
                                    const GPtrArray *function_names) {
    for (unsigned i = 0; i < function_names->len; i++)
        g_string_append_printf(text, "; %s %s", command,
                               (char *)g_ptr_array_index(function_names, i));
}

char *filter_describe(const Filter *filter) {
    GString *text = g_string_new(nullptr);
    for (SelectKind kind = 0; kind < SELECT_KIND_COUNT; kind++)
        if (filter->selectors[kind])
            g_string_append_printf(text, "; %s %s", kind_descriptions[kind].entity_name,
                                   filter->selectors[kind]->text);
    if (filter_has_time_window(filter))
        g_string_append_printf(text, "; from %g s", (double)filter->start_ns / 1e9);
    if (filter->end_ns != UINT64_MAX)
        g_string_append_printf(text, " to %g s", (double)filter->end_ns / 1e9);
    append_function_filters(text, "focus", filter->focused_function_names);
    append_function_filters(text, "ignore", filter->ignored_function_names);
    return g_string_free(g_string_erase(text, 0, (gssize)MIN(text->len, 2)), false);
}
