/* A profile with a filter applied: which events are selected, and the resulting amounts for each
 * trace. Sums are computed on first use and cached. A view is valid until its profile or filter
 * changes. */
#pragma once

#include "analysis/model/filter.h"
#include "analysis/model/metrics.h"

typedef struct {
    uint32_t last_sample_interval_id; /* the experiment's last selected sample interval */
    uint32_t peak_slice_id;           /* the slice in which its heap is largest, or 0 */
} ExperimentView;

typedef struct {
    Profile *profile;
    const Filter *filter;
    uint32_t group_id;
    uint64_t start_ns, end_ns;
    bool is_between_points; /* set by view_select_point_range(), for one report on live blocks */
    bool *selected_sample_intervals, *selected_images,
        *selected_threads; /* indexed by id: whether the entry is selected */
    bool *selected_traces; /* indexed by trace id; null if all are selected */
    ExperimentView *experiments;
    Amount *block_counts[BLOCK_COUNT_KINDS]; /* the cache of heap_get_block_counts() */
    bool
        are_block_counts_filtered[BLOCK_COUNT_KINDS]; /* by thread and trace, in addition to time */
    Amount *heap_amounts[BLOCK_COUNT_KINDS][2][2];    /* the cache of heap_get_trace_amounts() */
    const Amount *amounts[METRIC_COUNT];              /* memory metrics point into `heap_amounts` */
    Amount totals[METRIC_COUNT];
    bool has_total[METRIC_COUNT];
    double mean_clock_sample_ns;
} View;

/* Applies `filter` to `profile`; both must outlive the view. If `group_id` is not 0, selects only
 * the experiments of that group. */
View *view_new(Profile *profile, const Filter *filter, uint32_t group_id);
void view_free(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)

/* Replaces the selected sample intervals and time window of a new view by the range from
 * `start_point` to `end_point`. Each is a label or the number of the interval that the point
 * starts. A null `end_point` is the end of the experiment. Fails if a point does not exist. */
bool view_select_point_range(View *view, const char *start_point, const char *end_point,
                             GError **error);

/* Returns whether the data of `source` was recorded for any selected process image. */
bool view_has_source(const View *view, MetricSource source);

/* Returns whether the data of `source` was recorded for `image_id`. */
bool view_image_has_source(const Profile *profile, uint32_t image_id, MetricSource source);

/* Returns whether `metric` is a sum of events, and its events were recorded. */
bool view_has_metric(const View *view, Metric metric);

/* Returns whether any selected process image runs `language`. */
bool view_has_language(const View *view, Language language);

/* Returns whether allocations of managed objects were recorded for any selected process image. */
bool view_has_managed_objects(const View *view);

/* Returns whether the values of `source` are estimated from sampled blocks or objects. */
bool view_is_estimate(const View *view, MetricSource source);

/* Returns the amounts of `metric`, indexed by trace id, or null unless view_has_metric(). `view`
 * owns the result. */
const Amount *view_get_amounts(View *view, Metric metric);

/* Returns the sum of view_get_amounts() for `metric`, or 0 if it has no amounts. */
Amount view_get_total(View *view, Metric metric);

/* Returns the duration-weighted mean of the CPU time of one clock sample, in nanoseconds. It
 * exceeds `clock_interval_ns` if any clock sample was delayed. */
double view_get_mean_clock_sample_ns(View *view);

/* Returns the selected time in nanoseconds, summed over the experiments. */
Amount view_get_duration(const View *view);

/* Returns whether threads were blocked for more than half of their time. Runnable time does not
 * count as blocked, because it has the same stacks as CPU time. */
bool view_is_mostly_blocked(View *view);

/* ---- Single events ---- */

/* Returns whether both `thread_id` and `trace_id` are selected. */
static inline bool view_has_trace(const View *view, uint32_t thread_id, uint32_t trace_id) {
    return view->selected_threads[thread_id] &&
           (!view->selected_traces || view->selected_traces[trace_id]);
}

/* Returns whether an event that ends at `time_ns` in `sample_interval_id` is selected. The time
 * window excludes its start, so that adjacent windows have no event in common. */
static inline bool view_has_time(const View *view, uint32_t sample_interval_id, uint64_t time_ns) {
    return view->selected_sample_intervals[sample_interval_id] &&
           (time_ns > view->start_ns || view->start_ns == 0) && time_ns <= view->end_ns;
}

/* Return the event's contribution to `metric`, or 0 if the event is not selected. Precondition:
 * `metric` has the event's source. */
Amount view_get_clock_amount(const View *view, const ClockEvent *event, Metric metric);
Amount view_get_wait_amount(const View *view, const WaitEvent *wait, Metric metric);

/* Returns whether any part of `sample_interval_id` is selected. */
bool view_has_sample_interval(const View *view, uint32_t sample_interval_id);
