#include "analysis/run/breakdown.h"

#include "analysis/heap/heap.h"

static uint32_t get_group_id(const Profile *profile, Breakdown grouping, uint32_t thread_id,
                             uint32_t sample_interval_id) {
    switch (grouping) {
    case BREAKDOWN_BY_THREAD:
        return thread_id;
    case BREAKDOWN_BY_IMAGE:
        return profile_get_thread(profile, thread_id)->image_id;
    case BREAKDOWN_BY_SAMPLE_INTERVAL:
        return sample_interval_id;
    }
    g_assert_not_reached();
}

Amount *breakdown_sum_amounts(View *view, Metric metric, Breakdown grouping) {
    const Profile *profile = view->profile;
    const MetricInfo *info = metric_get_info(metric);
    if (!view_has_metric(view, metric) ||
        (metric_source_is_memory(info->source) && grouping == BREAKDOWN_BY_SAMPLE_INTERVAL))
        return nullptr;
    const GArray *tables[] = {[BREAKDOWN_BY_THREAD] = profile->threads,
                              [BREAKDOWN_BY_IMAGE] = profile->images,
                              [BREAKDOWN_BY_SAMPLE_INTERVAL] = profile->sample_intervals};
    Amount *amounts = g_new0(Amount, tables[grouping]->len);
    switch (info->source) {
    case SOURCE_ALLOCATIONS:
    case SOURCE_HEAP:
    case SOURCE_SCAN: {
        const Amount *block_counts = heap_get_block_counts(view, info->count_kind);
        for (uint32_t site_id = 1; site_id < profile->sites->len; site_id++)
            amounts[get_group_id(profile, grouping, profile_get_site(profile, site_id)->thread_id,
                                 0)] +=
                heap_get_site_amount(profile, block_counts, site_id, info->unit, SITE_HEAP);
        break;
    }
    case SOURCE_SYNC:
        FOR_EACH (const WaitEvent, wait, profile->waits)
            amounts[get_group_id(profile, grouping, wait->thread_id, wait->sample_interval_id)] +=
                view_get_wait_amount(view, wait, metric);
        break;
    case SOURCE_CLOCK:
        FOR_EACH (const ClockEvent, event, profile->clock_samples)
            amounts[get_group_id(profile, grouping, event->thread_id, event->sample_interval_id)] +=
                view_get_clock_amount(view, event, metric);
        break;
    case SOURCE_STATIC:
        break;
    }
    return amounts;
}
