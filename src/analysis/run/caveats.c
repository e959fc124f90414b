#include "analysis/run/caveats.h"

#include <inttypes.h>

static void add_note_warnings(const Profile *profile, uint32_t experiment_id, GPtrArray *warnings) {
    const char *path = profile_get_experiment(profile, experiment_id)->path;
    uint64_t lost_event_count = 0;
    const char *cause = "";
    FOR_EACH (const NoteEvent, event, profile->notes) {
        if (event->experiment_id != experiment_id)
            continue;
        if (event->note.kind == NOTE_WARNING)
            g_ptr_array_add(warnings, g_strdup_printf("%s: %s", path, event->note.text));
        if (event->note.kind == NOTE_LOST_EVENTS) {
            lost_event_count += event->note.value;
            cause = event->note.text;
        }
    }
    if (lost_event_count)
        g_ptr_array_add(
            warnings, g_strdup_printf("%s: %" PRIu64 " events were lost, so totals are too low%s%s",
                                      path, lost_event_count, *cause ? ": " : "", cause));
}

static bool has_language(const Profile *profile, uint32_t experiment_id, Language language) {
    FOR_EACH (const Image, image, profile->images)
        if (image->experiment_id == experiment_id && image->language == language)
            return true;
    return false;
}

static void add_missing_runtime_warnings(const Profile *profile, uint32_t experiment_id,
                                         GPtrArray *warnings) {
    const Experiment *experiment = profile_get_experiment(profile, experiment_id);
    for (Language language = 0; language < LANGUAGE_COUNT; language++) {
        const LanguageTraits *traits = language_get_traits(language);
        if (language_is_requested(language, experiment->manifest) &&
            !has_language(profile, experiment_id, language))
            g_ptr_array_add(warnings,
                            g_strdup_printf("%s: %s profiling was enabled, but no %s was recorded",
                                            experiment->path, traits->name, traits->runtime_name));
    }
}

GPtrArray *caveats_list_for_profile(const Profile *profile) {
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t experiment_id = 1; experiment_id < profile->experiments->len; experiment_id++) {
        const Experiment *experiment = profile_get_experiment(profile, experiment_id);
        if (!experiment->is_complete && !experiment->is_live)
            g_ptr_array_add(
                warnings,
                g_strdup_printf("%s is truncated or still being recorded; it contains the "
                                "first %.3f s",
                                experiment->path, (double)experiment->duration_ns / 1e9));
        add_missing_runtime_warnings(profile, experiment_id, warnings);
        add_note_warnings(profile, experiment_id, warnings);
    }
    FOR_EACH (const LoadObject, object, profile->objects)
        if (object->module_error)
            g_ptr_array_add(warnings, g_strdup_printf("no symbols: %s", object->module_error));
    return warnings;
}

/* Returns the recorder's reason for the first selected image whose heap is not traced, or null. */
static const char *find_untraced_reason(const View *view) {
    FOR_EACH (const NoteEvent, event, view->profile->notes)
        if (event->note.kind == NOTE_HEAP_UNTRACED && view->selected_images[event->note.image_id] &&
            !profile_get_image(view->profile, event->note.image_id)->is_heap_traced)
            return event->note.text;
    return nullptr;
}

static bool has_managed_objects(const View *view, Language language) {
    return language_get_traits(language)->records_objects && view_has_language(view, language);
}

static void add_object_caveats(const View *view, MetricSource source, Language language,
                               GPtrArray *warnings) {
    const char *language_name = language_get_traits(language)->name;
    uint64_t sample_bytes = 0;
    for (uint32_t image_id = 1; image_id < view->profile->images->len; image_id++) {
        const Image *image = profile_get_image(view->profile, image_id);
        if (view->selected_images[image_id] && image->language == language)
            sample_bytes = MAX(sample_bytes, image->object_sample_bytes);
    }
    if (source != SOURCE_ALLOCATIONS)
        g_ptr_array_add(warnings,
                        g_strdup_printf("In-use, temporary and leak metrics exclude %s objects.",
                                        language_name));
    else if (sample_bytes)
        g_ptr_array_add(warnings, g_strdup_printf("Metrics for %s objects are estimates, from one "
                                                  "sample in every %" PRIu64 " bytes allocated.",
                                                  language_name, sample_bytes));
}

GPtrArray *caveats_list_for_source(const View *view, MetricSource source) {
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    if (!metric_source_is_memory(source) || !view_has_source(view, source))
        return warnings;
    for (Language language = 0; language < LANGUAGE_COUNT; language++)
        if (has_managed_objects(view, language))
            add_object_caveats(view, source, language, warnings);
    if (!view_has_source(view, SOURCE_HEAP))
        return warnings;
    unsigned selected_image_count = 0, traced_image_count = 0, scanned_image_count = 0;
    uint64_t sample_bytes = 0;
    for (uint32_t image_id = 1; image_id < view->profile->images->len; image_id++) {
        const Image *image = profile_get_image(view->profile, image_id);
        if (!view->selected_images[image_id])
            continue;
        selected_image_count++;
        traced_image_count += image->is_heap_traced;
        scanned_image_count += image->is_heap_traced && image->latest_scan_id;
        sample_bytes = MAX(sample_bytes, image->heap_sample_bytes);
    }
    if (view_is_estimate(view, SOURCE_HEAP))
        g_ptr_array_add(warnings, g_strdup_printf("Heap metrics are estimates, from one sample in "
                                                  "every %" PRIu64 " bytes allocated.",
                                                  sample_bytes));
    const char *reason = find_untraced_reason(view);
    if (traced_image_count < selected_image_count)
        g_ptr_array_add(warnings,
                        g_strdup_printf("The heap was traced in only %u of %u processes%s%s.",
                                        traced_image_count, selected_image_count,
                                        reason ? ": " : "", reason ? reason : ""));
    if (source == SOURCE_SCAN && scanned_image_count < traced_image_count)
        g_ptr_array_add(
            warnings, g_strdup_printf("Leak metrics include only the %u of %u processes that were "
                                      "scanned; 'processes' shows which.",
                                      scanned_image_count, traced_image_count));
    return warnings;
}

char *caveats_explain_missing_source(const View *view, MetricSource source) {
    if (source == SOURCE_CLOCK)
        return g_strdup("no clock profile was recorded; record with 'collect -p on' or "
                        "'collector profile on'");
    if (view->filter->selectors[SELECT_CPUS])
        return g_strdup("only clock samples have a CPU; try 'cpu_select all'");
    if (source == SOURCE_SYNC)
        return g_strdup("waits were not traced; record with 'collect -s on' or "
                        "'collector synctrace on'");
    if (view_has_source(view, SOURCE_HEAP))
        return g_strdup(
            "no leak scan was performed, so leaks are n/a; 'inuse' lists the blocks that "
            "were not freed, and 'showleaks' scans a live process");
    const char *reason = find_untraced_reason(view);
    if (reason)
        return g_strdup_printf("the heap could not be traced: %s", reason);
    for (Language language = 0; language < LANGUAGE_COUNT; language++)
        if (has_managed_objects(view, language))
            return g_strdup_printf(
                "only allocations are recorded for %s objects; see 'allocs', 'types' "
                "and 'blame', or record native blocks with 'collect -H on'",
                language_get_traits(language)->name);
    return g_strdup("the heap was not traced; record with 'collect -H on' or "
                    "'collector heaptrace on'");
}

Amount caveats_sum_truncated_stacks(const Profile *profile, const Amount *amounts) {
    bool has_truncated_stack = false;
    FOR_EACH (const Location, location, profile->locations)
        has_truncated_stack |= location->kind == LOCATION_TRUNCATED;
    if (!has_truncated_stack || !amounts)
        return 0;
    g_autofree bool *is_truncated = g_new0(bool, profile->stacks.pair_count + 1);
    for (uint32_t stack_id = 1; stack_id <= profile->stacks.pair_count; stack_id++)
        is_truncated[stack_id] =
            is_truncated[profile_get_stack_parent(profile, stack_id)] ||
            profile_get_location(profile, profile_get_stack_location(profile, stack_id))->kind ==
                LOCATION_TRUNCATED;
    Amount sum = 0;
    for (uint32_t trace_id = 1; trace_id < profile_get_trace_count(profile); trace_id++)
        if (is_truncated[profile_get_trace_stack(profile, trace_id)])
            sum += amounts[trace_id];
    return sum;
}

Amount caveats_sum_overhead(const Profile *profile, const Amount *amounts) {
    Amount sum = 0;
    for (uint32_t trace_id = 1; amounts && trace_id < profile_get_trace_count(profile);
         trace_id++) {
        uint32_t leaf_location_id =
            profile_get_stack_location(profile, profile_get_trace_stack(profile, trace_id));
        sum += profile_get_location(profile, leaf_location_id)->kind == LOCATION_OVERHEAD
                   ? amounts[trace_id]
                   : 0;
    }
    return sum;
}
