/* Lists the completion candidates for command arguments. */
#include <string.h>

#include "analysis/model/frames.h"
#include "base/safe_text.h"
#include "report/core/analyzer_internal.h"

typedef struct {
    const char *prefix;
    GHashTable *name_set;
} Candidates;

static void add_candidate(Candidates *candidates, const char *name) {
    if (name && *name && g_str_has_prefix(name, candidates->prefix))
        g_hash_table_add(candidates->name_set, safe_text_escape(name));
}

static void add_code_candidates(Candidates *candidates, Profile *profile, bool includes_files) {
    frames_resolve_all_stacks(profile);
    for (uint32_t i = 1; i < profile->catalog->functions->len; i++)
        add_candidate(candidates, catalog_get_function(profile, i)->short_name);
    for (uint32_t i = 1; includes_files && i < profile->catalog->files->len; i++) {
        g_autofree char *file_name = g_path_get_basename(catalog_get_file_path(profile, i));
        add_candidate(candidates, file_name);
    }
}

/* Completes only the metric name at the end of a keyword list. */
static void add_metric_candidates(Candidates *candidates) {
    size_t prefix_length = strlen(candidates->prefix);
    while (prefix_length && g_ascii_isalpha(candidates->prefix[prefix_length - 1]))
        prefix_length--;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        g_autofree char *keyword = g_strdup_printf("%.*s%s", (int)prefix_length, candidates->prefix,
                                                   metric_get_info(metric)->name);
        add_candidate(candidates, keyword);
    }
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char **analyzer_list_completions(Analyzer *analyzer, Completion completion_kind,
                                 const char *prefix) {
    g_autoptr(GHashTable) name_set =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    Candidates candidates = {prefix, name_set};
    Profile *profile = analyzer->experiments->profile;
    switch (completion_kind) {
    case COMPLETE_METRIC:
        add_metric_candidates(&candidates);
        break;
    case COMPLETE_FUNCTION:
    case COMPLETE_SOURCE:
        if (profile)
            add_code_candidates(&candidates, profile, completion_kind == COMPLETE_SOURCE);
        break;
    case COMPLETE_OBJECT:
        if (profile)
            FOR_EACH (const LoadObject, object, profile->objects)
                add_candidate(&candidates, object->name);
        break;
    case COMPLETE_LABEL:
        if (profile)
            FOR_EACH (const SampleInterval, interval, profile->sample_intervals)
                add_candidate(&candidates, interval->label);
        break;
    case COMPLETE_NOTHING:
    case COMPLETE_PATH:
    case COMPLETE_CHOICES:
        break;
    }
    unsigned name_count;
    char **sorted_names = (char **)g_hash_table_get_keys_as_array(name_set, &name_count);
    g_hash_table_steal_all(name_set);
    qsort(sorted_names, name_count, sizeof *sorted_names, compare_names);
    return sorted_names;
}
