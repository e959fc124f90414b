#include "analysis/run/thread_states.h"

static uint64_t get_max_clock_interval(const Profile *profile) {
    uint64_t interval_ns = 1;
    FOR_EACH (const Experiment, experiment, profile->experiments)
        if (experiment->manifest)
            interval_ns = MAX(interval_ns, experiment->manifest->clock_interval_ns);
    return interval_ns;
}

/* One event of a blocked thread can span many buckets. */
static void distribute_event(const ThreadStates *states, size_t row_index,
                             const ClockEvent *event) {
    uint64_t start_ns = event->time_ns - MIN(event->duration_ns, event->time_ns);
    for (uint64_t bucket_index = start_ns / states->bucket_ns;
         bucket_index < states->bucket_count && start_ns < event->time_ns; bucket_index++) {
        uint64_t end_ns = MIN(event->time_ns, (bucket_index + 1) * states->bucket_ns);
        thread_states_get_bucket(states, row_index, bucket_index)[event->state] +=
            end_ns - start_ns;
        start_ns = end_ns;
    }
}

ThreadStates thread_states_sum_buckets(const View *view, const GArray *thread_ids,
                                       uint64_t duration_ns, unsigned max_bucket_count) {
    const Profile *profile = view->profile;
    ThreadStates states = {.bucket_count = (unsigned)CLAMP(
                               duration_ns / get_max_clock_interval(profile), 1, max_bucket_count)};
    states.bucket_ns = duration_ns / states.bucket_count + 1;
    states.times_ns = g_new0(Amount, (size_t)thread_ids->len * states.bucket_count * STATE_COUNT);
    /* Indexed by thread id: the row index plus 1, or 0. */
    g_autofree uint32_t *row_numbers = g_new0(uint32_t, profile->threads->len);
    for (uint32_t row_index = 0; row_index < thread_ids->len; row_index++)
        row_numbers[g_array_index(thread_ids, uint32_t, row_index)] = row_index + 1;
    FOR_EACH (const ClockEvent, event, profile->clock_samples)
        if (row_numbers[event->thread_id] && view_get_clock_amount(view, event, METRIC_TOTAL))
            distribute_event(&states, row_numbers[event->thread_id] - 1, event);
    return states;
}
