#include "analysis/model/view.h"

#include "analysis/heap/heap.h"
#include "base/error.h"

static bool is_in_group(const View *view, uint32_t experiment_id) {
    return experiment_id &&
           (!view->group_id ||
            profile_get_experiment(view->profile, experiment_id)->group_id == view->group_id);
}

static void find_last_sample_intervals(View *view) {
    const Profile *profile = view->profile;
    memset(view->experiments, 0, profile->experiments->len * sizeof *view->experiments);
    for (uint32_t sample_interval_id = 1; sample_interval_id < profile->sample_intervals->len;
         sample_interval_id++)
        if (view->selected_sample_intervals[sample_interval_id])
            view->experiments[profile_get_sample_interval(profile, sample_interval_id)
                                  ->experiment_id]
                .last_sample_interval_id = sample_interval_id;
}

View *view_new(Profile *profile, const Filter *filter, uint32_t group_id) {
    View *view = g_new(View, 1);
    *view = (View){
        .profile = profile,
        .filter = filter,
        .group_id = group_id,
        .start_ns = filter->start_ns,
        .end_ns = filter->end_ns,
        .selected_sample_intervals = g_new0(bool, profile->sample_intervals->len),
        .selected_images = g_new0(bool, profile->images->len),
        .selected_threads = g_new0(bool, profile->threads->len),
        .selected_traces = filter_select_traces(filter, profile),
        .experiments = g_new(ExperimentView, profile->experiments->len),
    };
    for (uint32_t i = 1; i < profile->sample_intervals->len; i++)
        view->selected_sample_intervals[i] =
            is_in_group(view, profile_get_sample_interval(profile, i)->experiment_id) &&
            filter_is_selected(filter, SELECT_SAMPLES, profile, i);
    for (uint32_t i = 1; i < profile->images->len; i++)
        view->selected_images[i] =
            is_in_group(view, profile_get_image(profile, i)->experiment_id) &&
            filter_is_selected(filter, SELECT_PROCESSES, profile, i);
    for (uint32_t i = 1; i < profile->threads->len; i++)
        view->selected_threads[i] =
            view->selected_images[profile_get_thread(profile, i)->image_id] &&
            filter_is_selected(filter, SELECT_THREADS, profile, i) &&
            filter_is_selected(filter, SELECT_LWPS, profile, i);
    find_last_sample_intervals(view);
    return view;
}

void view_free(View *view) {
    if (!view)
        return;
    for (BlockCountKind kind = 0; kind < BLOCK_COUNT_KINDS; kind++) {
        g_free(view->block_counts[kind]);
        for (unsigned i = 0; i < 4; i++)
            g_free(view->heap_amounts[kind][i / 2][i % 2]);
    }
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!metric_source_is_memory(metric_get_info(metric)->source))
            g_free((void *)view->amounts[metric]);
    g_free(view->selected_sample_intervals);
    g_free(view->selected_images);
    g_free(view->selected_threads);
    g_free(view->selected_traces);
    g_free(view->experiments);
    g_free(view);
}

/* If `point_offset` is 0, tests whether `name` is the number or label of the point that starts
 * `sample_interval`. If it is 1, tests whether `name` is the number of the point that ends it. */
static bool matches_point(const SampleInterval *sample_interval, const char *name,
                          unsigned point_offset) {
    guint64 point_number;
    if (g_ascii_string_to_unsigned(name, 10, 1, G_MAXUINT32, &point_number, nullptr) &&
        point_number == sample_interval->number + point_offset)
        return true;
    return point_offset == 0 && *name && g_str_equal(sample_interval->label, name);
}

bool view_select_point_range(View *view, const char *start_point, const char *end_point,
                             GError **error) {
    const Profile *profile = view->profile;
    bool has_found_start = false, has_found_end = !end_point, is_in_range = false,
         is_past_range = false;
    for (uint32_t sample_interval_id = 1; sample_interval_id < profile->sample_intervals->len;
         sample_interval_id++) {
        const SampleInterval *sample_interval =
            profile_get_sample_interval(profile, sample_interval_id);
        if (sample_interval->number == 1)
            is_in_range = is_past_range = false;
        if (is_in_range && end_point && matches_point(sample_interval, end_point, 0)) {
            is_in_range = false;
            has_found_end = is_past_range = true;
        } else if (!is_past_range && matches_point(sample_interval, start_point, 0)) {
            has_found_start = is_in_range = true;
        }
        view->selected_sample_intervals[sample_interval_id] =
            is_in_range && is_in_group(view, sample_interval->experiment_id);
        has_found_end |= is_in_range && end_point && matches_point(sample_interval, end_point, 1);
    }
    if (!has_found_start)
        return FAIL(error, "there is no sample point '%s'; 'samples' lists them", start_point);
    if (!has_found_end)
        return FAIL(error,
                    "there is no sample point '%s' after '%s'; specify them in the order "
                    "in which 'samples' lists them",
                    end_point, start_point);
    view->start_ns = 0;
    view->end_ns = UINT64_MAX;
    view->is_between_points = true;
    find_last_sample_intervals(view);
    return true;
}

bool view_image_has_source(const Profile *profile, uint32_t image_id, MetricSource source) {
    const Image *image = profile_get_image(profile, image_id);
    const Manifest *manifest = profile_get_image_manifest(profile, image_id);
    const LanguageTraits *traits = language_get_traits(image->language);
    switch (source) {
    case SOURCE_CLOCK:
        return manifest->clock_interval_ns != 0;
    case SOURCE_SYNC:
        return manifest->sync || traits->records_monitors;
    case SOURCE_ALLOCATIONS:
        return image->is_heap_traced || traits->records_objects;
    case SOURCE_HEAP:
        return image->is_heap_traced;
    case SOURCE_SCAN:
        return image->is_heap_traced && image->latest_scan_id != 0;
    case SOURCE_STATIC:
        return true;
    }
    g_assert_not_reached();
}

bool view_has_source(const View *view, MetricSource source) {
    if (source == SOURCE_STATIC)
        return true;
    /* Only clock samples record a CPU. */
    if (source != SOURCE_CLOCK && view->filter->selectors[SELECT_CPUS])
        return false;
    for (uint32_t image_id = 1; image_id < view->profile->images->len; image_id++)
        if (view->selected_images[image_id] &&
            view_image_has_source(view->profile, image_id, source))
            return true;
    return false;
}

bool view_has_metric(const View *view, Metric metric) {
    MetricSource source = metric_get_info(metric)->source;
    return source != SOURCE_STATIC && view_has_source(view, source);
}

bool view_has_language(const View *view, Language language) {
    for (uint32_t image_id = 1; image_id < view->profile->images->len; image_id++)
        if (view->selected_images[image_id] &&
            profile_get_image(view->profile, image_id)->language == language)
            return true;
    return false;
}

bool view_has_managed_objects(const View *view) {
    for (Language language = 0; language < LANGUAGE_COUNT; language++)
        if (language_get_traits(language)->records_objects && view_has_language(view, language))
            return true;
    return false;
}

bool view_is_estimate(const View *view, MetricSource source) {
    for (uint32_t image_id = 1; image_id < view->profile->images->len; image_id++) {
        const Image *image = profile_get_image(view->profile, image_id);
        if (view->selected_images[image_id] &&
            ((image->is_heap_traced && image->heap_sample_bytes) ||
             (source == SOURCE_ALLOCATIONS && image->object_sample_bytes)))
            return true;
    }
    return false;
}

Amount view_get_clock_amount(const View *view, const ClockEvent *event, Metric metric) {
    if (!(metric_get_info(metric)->state_mask >> event->state & 1) ||
        (metric == METRIC_WALL &&
         profile_get_thread_image(view->profile, event->thread_id)->main_thread_id !=
             event->thread_id))
        return 0;
    if (!view->selected_sample_intervals[event->sample_interval_id] ||
        !view_has_trace(view, event->thread_id, event->trace_id))
        return 0;
    if (view->filter->selectors[SELECT_CPUS] &&
        (!event->cpu ||
         !filter_is_selected(view->filter, SELECT_CPUS, view->profile, event->cpu - 1U)))
        return 0;
    Amount duration_ns = event->duration_ns;
    if (view->start_ns)
        duration_ns =
            event->time_ns > view->start_ns ? MIN(duration_ns, event->time_ns - view->start_ns) : 0;
    Amount excess_ns = event->time_ns > view->end_ns ? event->time_ns - view->end_ns : 0;
    return duration_ns > excess_ns ? duration_ns - excess_ns : 0;
}

Amount view_get_wait_amount(const View *view, const WaitEvent *wait, Metric metric) {
    if (!view_has_time(view, wait->sample_interval_id, wait->time_ns) ||
        !view_has_trace(view, wait->thread_id, wait->trace_id))
        return 0;
    return metric == METRIC_SYNCN ? 1 : wait->duration_ns;
}

bool view_has_sample_interval(const View *view, uint32_t sample_interval_id) {
    const SampleInterval *sample_interval =
        profile_get_sample_interval(view->profile, sample_interval_id);
    return view->selected_sample_intervals[sample_interval_id] &&
           sample_interval->start_ns < view->end_ns &&
           (sample_interval->end_ns > view->start_ns || view->start_ns == 0);
}

static const Amount *sum_amounts_by_trace(View *view, Metric metric) {
    const Profile *profile = view->profile;
    const MetricInfo *info = metric_get_info(metric);
    Amount *amounts = nullptr;
    switch (info->source) {
    case SOURCE_ALLOCATIONS:
    case SOURCE_HEAP:
    case SOURCE_SCAN:
        return heap_get_trace_amounts(view, info->count_kind, info->unit, SITE_HEAP);
    case SOURCE_SYNC:
        amounts = g_new0(Amount, profile_get_trace_count(profile));
        FOR_EACH (const WaitEvent, wait, profile->waits)
            amounts[wait->trace_id] += view_get_wait_amount(view, wait, metric);
        break;
    case SOURCE_CLOCK:
        amounts = g_new0(Amount, profile_get_trace_count(profile));
        FOR_EACH (const ClockEvent, event, profile->clock_samples)
            amounts[event->trace_id] += view_get_clock_amount(view, event, metric);
        break;
    case SOURCE_STATIC:
        break;
    }
    return amounts;
}

const Amount *view_get_amounts(View *view, Metric metric) {
    if (!view->amounts[metric] && view_has_metric(view, metric))
        view->amounts[metric] = sum_amounts_by_trace(view, metric);
    return view->amounts[metric];
}

static Amount compute_total(View *view, Metric metric) {
    const MetricInfo *info = metric_get_info(metric);
    Amount total = 0;
    switch (info->source) {
    case SOURCE_ALLOCATIONS:
    case SOURCE_HEAP:
    case SOURCE_SCAN:
        return heap_get_total(view, info->count_kind, info->unit);
    case SOURCE_SYNC:
        FOR_EACH (const WaitEvent, wait, view->profile->waits)
            total += view_get_wait_amount(view, wait, metric);
        break;
    case SOURCE_CLOCK:
        FOR_EACH (const ClockEvent, event, view->profile->clock_samples)
            total += view_get_clock_amount(view, event, metric);
        break;
    case SOURCE_STATIC:
        break;
    }
    return total;
}

Amount view_get_total(View *view, Metric metric) {
    if (!view->has_total[metric] && view_has_metric(view, metric))
        view->totals[metric] = compute_total(view, metric);
    view->has_total[metric] = true;
    return view->totals[metric];
}

double view_get_mean_clock_sample_ns(View *view) {
    Amount total_cpu_ns = view_get_total(view, METRIC_TOTALCPU);
    if (view->mean_clock_sample_ns > 0 || total_cpu_ns == 0)
        return view->mean_clock_sample_ns;
    FOR_EACH (const ClockEvent, event, view->profile->clock_samples) {
        double sample_ns = (double)view_get_clock_amount(view, event, METRIC_TOTALCPU);
        view->mean_clock_sample_ns += sample_ns * sample_ns / (double)total_cpu_ns;
    }
    return view->mean_clock_sample_ns;
}

bool view_is_mostly_blocked(View *view) {
    Amount unblocked_ns = view_get_total(view, METRIC_TOTALCPU) +
                          view_get_total(view, METRIC_WAIT) + view_get_total(view, METRIC_STOP);
    return view_get_total(view, METRIC_TOTAL) / 2 > unblocked_ns;
}

Amount view_get_duration(const View *view) {
    Amount duration_ns = 0;
    for (uint32_t sample_interval_id = 1; sample_interval_id < view->profile->sample_intervals->len;
         sample_interval_id++) {
        const SampleInterval *sample_interval =
            profile_get_sample_interval(view->profile, sample_interval_id);
        uint64_t start_ns = MAX(sample_interval->start_ns, view->start_ns),
                 end_ns = MIN(sample_interval->end_ns, view->end_ns);
        if (view->selected_sample_intervals[sample_interval_id] && end_ns > start_ns)
            duration_ns += end_ns - start_ns;
    }
    return duration_ns;
}
