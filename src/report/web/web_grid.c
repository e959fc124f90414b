#include "report/web/web_grid.h"

#include "report/run/run_info.h"
#include "report/web/web_run.h"

constexpr int MAX_THREAD_GROUPS = 24;
constexpr int MAX_PERIODS = 40;
constexpr int MIN_PERIODS = 2;

/* Assigns each of the most active threads to its own group, and the others to the last group. Each
 * thread number occurs once, because it selects that thread in every experiment. */
static GPtrArray *group_threads(View *view, size_t max_group_count) {
    g_autoptr(GArray) thread_ids = web_run_rank_threads(view);
    g_autoptr(GHashTable) seen_numbers = g_hash_table_new(nullptr, nullptr);
    GPtrArray *thread_groups = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) remaining_threads = g_string_new(nullptr);
    FOR_EACH (const uint32_t, thread_id, thread_ids) {
        uint32_t thread_number = profile_get_thread(view->profile, *thread_id)->number;
        if (!g_hash_table_add(seen_numbers, GUINT_TO_POINTER(thread_number)))
            continue;
        if (thread_groups->len + 1 < max_group_count)
            g_ptr_array_add(thread_groups, g_strdup_printf("%u", thread_number));
        else
            g_string_append_printf(remaining_threads, "%s%u", remaining_threads->len ? "," : "",
                                   thread_number);
    }
    if (remaining_threads->len)
        g_ptr_array_add(thread_groups, g_strdup(remaining_threads->str));
    if (thread_groups->len == 1)
        g_ptr_array_set_size(thread_groups, 0);
    return thread_groups;
}

/* Rounds `min_step_ns` up to 1, 2, 5, 10, 20... times `slice_ns`, the time resolution of heap
 * events, so that the bounds of a selection are round numbers. */
static uint64_t round_up_step(uint64_t min_step_ns, uint64_t slice_ns) {
    static const uint64_t factors[] = {1, 2, 5};
    uint64_t decade_ns = slice_ns;
    while (decade_ns * 5 < min_step_ns)
        decade_ns *= 10;
    size_t i = 0;
    while (decade_ns * factors[i] < min_step_ns)
        i++;
    return decade_ns * factors[i];
}

static void append_period(GArray *periods, Period *period, uint64_t end_ns) {
    period->end_ns = end_ns;
    g_array_append_vals(periods, period, 1);
    period->start_ns = end_ns;
}

/* Splits the first experiment's sample intervals at round times, or merges them if there are more
 * than `max_period_count`. */
static GArray *split_into_periods(const Profile *profile, size_t max_period_count) {
    uint64_t duration_ns = run_get_duration_ns(profile);
    uint32_t interval_count = 0;
    while (interval_count + 1 < profile->sample_intervals->len &&
           profile_get_sample_interval(profile, interval_count + 1)->experiment_id == 1)
        interval_count++;
    size_t intervals_per_period = (interval_count + max_period_count - 1) / max_period_count;
    uint64_t step_ns = round_up_step(duration_ns / max_period_count, profile_get_slice_ns(profile));
    GArray *periods = g_array_new(false, false, sizeof(Period));
    Period period = {.sample_interval_id = 1};
    for (uint32_t interval_id = 1; interval_id <= interval_count; interval_id++) {
        uint64_t end_ns = interval_id == interval_count
                              ? duration_ns
                              : profile_get_sample_interval(profile, interval_id)->end_ns;
        for (uint64_t boundary_ns = (period.start_ns + step_ns / 2) / step_ns * step_ns + step_ns;
             interval_count <= max_period_count / 2 && boundary_ns + step_ns / 2 < end_ns;
             boundary_ns += step_ns)
            append_period(periods, &period, boundary_ns);
        if (end_ns > period.start_ns &&
            (interval_id % intervals_per_period == 0 || interval_id == interval_count)) {
            append_period(periods, &period, end_ns);
            period.sample_interval_id = interval_id + 1;
        }
    }
    return periods;
}

WebGrid web_grid_choose_layout(View *view, size_t target_cell_count) {
    size_t max_group_count = 2;
    while (max_group_count < MAX_THREAD_GROUPS &&
           (max_group_count + 2) * (max_group_count + 2) <= target_cell_count)
        max_group_count++;
    GPtrArray *thread_groups = group_threads(view, max_group_count);
    size_t period_count =
        CLAMP(target_cell_count / (thread_groups->len + 1), MIN_PERIODS + 1, MAX_PERIODS + 1) - 1;
    return (WebGrid){split_into_periods(view->profile, period_count), thread_groups};
}

void web_grid_clear(WebGrid *grid) {
    g_array_unref(grid->periods);
    g_ptr_array_unref(grid->thread_groups);
}
