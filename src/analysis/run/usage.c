#include "analysis/run/usage.h"

static bool is_event_selected(const View *view, const UsageEvent *event) {
    return view->selected_images[event->image_id] &&
           view_has_sample_interval(view, event->sample_interval_id);
}

/* The start or end of a process. */
typedef struct {
    uint32_t sample_interval_id;
    uint64_t time_ns;
    bool is_start;
    Amount value;
} GaugeChange;

static int compare_changes(const void *left, const void *right) {
    const GaugeChange *left_change = left, *right_change = right;
    if (left_change->sample_interval_id != right_change->sample_interval_id)
        return left_change->sample_interval_id < right_change->sample_interval_id ? -1 : 1;
    if (left_change->time_ns != right_change->time_ns)
        return left_change->time_ns < right_change->time_ns ? -1 : 1;
    return left_change->is_start - right_change->is_start;
}

/* Processes that do not overlap in time are not summed, even within one sample interval. */
Amount *usage_get_gauge_values(const View *view, UsageKind kind) {
    const Profile *profile = view->profile;
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(GaugeChange));
    FOR_EACH (const UsageEvent, event, profile->usage) {
        if (event->kind != kind || !is_event_selected(view, event))
            continue;
        const Image *image = profile_get_image(profile, event->image_id);
        GaugeChange process_changes[] = {
            {event->sample_interval_id, image->start_ns, true, event->value},
            {event->sample_interval_id, MAX(image->end_ns, image->start_ns + 1), false,
             event->value}};
        g_array_append_vals(changes, process_changes, 2);
    }
    g_array_sort(changes, compare_changes);
    Amount *gauge_values = g_new0(Amount, profile->sample_intervals->len);
    Amount total = 0;
    FOR_EACH (const GaugeChange, change, changes) {
        total += change->is_start ? change->value : -change->value;
        gauge_values[change->sample_interval_id] =
            MAX(gauge_values[change->sample_interval_id], total);
    }
    return gauge_values;
}

static Amount sum_experiment_peaks(const View *view, UsageKind kind) {
    g_autofree Amount *gauge_values = usage_get_gauge_values(view, kind);
    Amount peak_sum = 0, peak_value = 0;
    for (uint32_t sample_interval_id = 1; sample_interval_id < view->profile->sample_intervals->len;
         sample_interval_id++) {
        if (profile_get_sample_interval(view->profile, sample_interval_id)->number == 1) {
            peak_sum += peak_value;
            peak_value = 0;
        }
        peak_value = MAX(peak_value, gauge_values[sample_interval_id]);
    }
    return peak_sum + peak_value;
}

static bool is_gauge(UsageKind kind) {
    switch (kind) {
    case USAGE_RESIDENT:
    case USAGE_RESIDENT_ANONYMOUS:
    case USAGE_RESIDENT_FILE:
    case USAGE_RESIDENT_SHARED:
    case USAGE_RESIDENT_STACKS:
    case USAGE_RESIDENT_OVERHEAD:
    case USAGE_WORKING_SET:
        return true;
    case USAGE_USER_NS:
    case USAGE_SYSTEM_NS:
    case USAGE_MINOR_FAULTS:
    case USAGE_MAJOR_FAULTS:
    case USAGE_BLOCKS_IN:
    case USAGE_BLOCKS_OUT:
    case USAGE_CHARS_IN:
    case USAGE_CHARS_OUT:
    case USAGE_READ_CALLS:
    case USAGE_WRITE_CALLS:
    case USAGE_VOLUNTARY_SWITCHES:
    case USAGE_INVOLUNTARY_SWITCHES:
    case USAGE_SIGNALS:
    case USAGE_KIND_COUNT:
        break;
    }
    return false;
}

Usage usage_sum_selection(const View *view) {
    Usage usage = {};
    FOR_EACH (const UsageEvent, event, view->profile->usage)
        if (is_event_selected(view, event)) {
            usage.is_measured[event->kind] = true;
            usage.values[event->kind] += event->value;
        }
    for (UsageKind kind = 0; kind < USAGE_KIND_COUNT; kind++)
        if (is_gauge(kind))
            usage.values[kind] = sum_experiment_peaks(view, kind);
    return usage;
}

Usage usage_find_largest_process(const View *view, uint32_t *image_id,
                                 uint32_t *sample_interval_id) {
    const Profile *profile = view->profile;
    g_autofree UsageEvent *latest_events = g_new0(UsageEvent, profile->images->len);
    FOR_EACH (const UsageEvent, event, profile->usage)
        if (event->kind == USAGE_RESIDENT && is_event_selected(view, event))
            latest_events[event->image_id] = *event;
    *image_id = 0;
    for (uint32_t candidate_id = 1; candidate_id < profile->images->len; candidate_id++)
        if (latest_events[candidate_id].value > latest_events[*image_id].value)
            *image_id = candidate_id;
    *sample_interval_id = latest_events[*image_id].sample_interval_id;

    Usage usage = {};
    FOR_EACH (const UsageEvent, event, profile->usage)
        if (event->image_id == *image_id && event->sample_interval_id == *sample_interval_id) {
            usage.is_measured[event->kind] = true;
            usage.values[event->kind] = event->value;
        }
    return usage;
}
