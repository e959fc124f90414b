#include "report/core/metric_spec.h"

#include <string.h>

#include "base/error.h"

static const char FLAVOR_LETTERS[] = "eia";
static const char VISIBILITY_CHARACTERS[] = ".+%!";

char flavor_get_letter(Flavor flavor) {
    return FLAVOR_LETTERS[flavor];
}

void metric_spec_add_to_list(GArray *metric_specs, MetricSpec spec) {
    FOR_EACH (MetricSpec, existing_spec, metric_specs)
        if (existing_spec->flavor == spec.flavor && existing_spec->metric == spec.metric) {
            existing_spec->shows_value |= spec.shows_value;
            existing_spec->shows_percent |= spec.shows_percent;
            return;
        }
    g_array_append_val(metric_specs, spec);
}

static bool parse_keyword(const char *keyword, GArray *metric_specs, GError **error) {
    size_t flavor_count = strspn(keyword, FLAVOR_LETTERS);
    size_t visibility_count = strspn(keyword + flavor_count, VISIBILITY_CHARACTERS);
    if (visibility_count == 0)
        flavor_count = 0;
    const char *name = keyword + flavor_count + visibility_count;
    MetricSpec spec = {
        .shows_value = visibility_count == 0 || strpbrk(keyword, ".+"),
        .shows_percent = strchr(keyword, '%') != nullptr,
    };
    if (!metric_find_by_name(name, &spec.metric))
        return FAIL(error,
                    "'%s' is not a metric keyword, such as e.totalcpu or i.balloc; 'metric_list' "
                    "lists the names",
                    keyword);
    bool is_static = metric_get_info(spec.metric)->source == SOURCE_STATIC;
    g_autofree char *flavor_letters = is_static      ? g_strdup("e")
                                      : flavor_count ? g_strndup(keyword, flavor_count)
                                                     : g_strdup("ei");
    for (const char *letter = flavor_letters; *letter; letter++) {
        spec.flavor = (Flavor)(strchr(FLAVOR_LETTERS, *letter) - FLAVOR_LETTERS);
        metric_spec_add_to_list(metric_specs, spec);
    }
    return true;
}

GArray *metric_spec_parse_list(const char *keyword_list, GError **error) {
    g_autoptr(GArray) metric_specs = g_array_new(false, false, sizeof(MetricSpec));
    g_auto(GStrv) keywords = g_strsplit_set(keyword_list, ": ", -1);
    for (char **keyword = keywords; *keyword; keyword++)
        if (**keyword && !parse_keyword(*keyword, metric_specs, error))
            return nullptr;
    if (metric_specs->len == 0) {
        FAIL(error, "the metric list '%s' has no keyword; use a list such as e.totalcpu:i.balloc",
             keyword_list);
        return nullptr;
    }
    return g_steal_pointer(&metric_specs);
}

GArray *metric_spec_get_default_list(View *view) {
    g_autoptr(GString) keyword_list = g_string_new(nullptr);
    bool has_heap = view_has_source(view, SOURCE_HEAP);
    if (has_heap)
        g_string_append(keyword_list, view_has_source(view, SOURCE_SCAN) ? "i.bleak:i.leak:"
                                                                         : "i.binuse:i.inuse:");
    if (profile_has_heap_tracing_enabled(view->profile))
        g_string_append(keyword_list, "i.balloc:i.alloc:");
    if (view_has_source(view, SOURCE_CLOCK) || keyword_list->len == 0)
        g_string_append(keyword_list, has_heap ? "ei.totalcpu:" : "ei.%totalcpu:");
    if (!profile_has_heap_tracing_enabled(view->profile) &&
        view_has_source(view, SOURCE_ALLOCATIONS))
        g_string_append(keyword_list, "i.balloc:");
    if (view_has_source(view, SOURCE_SYNC))
        g_string_append(keyword_list, "i.sync:i.syncn:");
    /* CPU time alone would not explain a program that mostly waits. */
    if (!has_heap && view_is_mostly_blocked(view))
        g_string_append(keyword_list, "i.total");
    return metric_spec_parse_list(keyword_list->str, nullptr);
}

char *metric_spec_format_list(const MetricSpec *metric_specs, size_t spec_count) {
    GString *keyword_list = g_string_new(nullptr);
    for (const MetricSpec *spec = metric_specs; spec < metric_specs + spec_count; spec++) {
        const MetricInfo *metric_info = metric_get_info(spec->metric);
        g_string_append(keyword_list, keyword_list->len ? ":" : "");
        if (metric_info->source != SOURCE_STATIC)
            g_string_append_printf(keyword_list, "%c%s%s", flavor_get_letter(spec->flavor),
                                   spec->shows_value ? "." : "", spec->shows_percent ? "%" : "");
        g_string_append_printf(keyword_list, "%s%s",
                               spec->shows_value || spec->shows_percent ? "" : "!",
                               metric_info->name);
    }
    return g_string_free(keyword_list, false);
}

char *metric_format_title(Metric metric) {
    const MetricInfo *metric_info = metric_get_info(metric);
    return g_strdelimit(g_strconcat(metric_info->title,
                                    metric_info->unit == UNIT_NANOSECONDS ? " sec." : "", nullptr),
                        " ", '\n');
}
