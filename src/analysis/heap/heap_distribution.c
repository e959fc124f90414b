#include "analysis/heap/heap_distribution.h"

#include "analysis/heap/heap.h"
#include "analysis/run/usage.h"

static inline void add_blocks(const Profile *profile, const Site *site, Amount block_count,
                              HistogramBin *bin) {
    if (site->class_name || site->is_mapping)
        return;
    bin->block_count += profile_get_site_amount(profile, site, block_count, false);
    bin->bytes += profile_get_site_amount(profile, site, block_count, true);
}

void heap_distribution_bin_sizes(View *view, HistogramBin bins[SIZE_BIN_COUNT]) {
    memset(bins, 0, SIZE_BIN_COUNT * sizeof *bins);
    const Amount *block_counts = heap_get_block_counts(view, BLOCKS_ALLOCATED);
    for (uint32_t site_id = 1; site_id < view->profile->sites->len; site_id++) {
        const Site *site = profile_get_site(view->profile, site_id);
        add_blocks(view->profile, site, block_counts[site_id],
                   &bins[site->size > 1 ? g_bit_storage(site->size - 1) : 0]);
    }
}

static unsigned get_lifetime_bin_index(const Profile *profile, const HeapChange *change,
                                       uint64_t slice_ns) {
    uint64_t lifetime_ns = profile_get_slice(profile, change->slice_id)->time_ns -
                           profile_get_slice(profile, change->allocation_slice_id)->time_ns;
    unsigned bin_index = 0;
    for (uint64_t bound_ns = slice_ns;
         lifetime_ns >= bound_ns && bin_index < LIFETIME_BIN_COUNT - 2; bound_ns *= 10)
        bin_index++;
    return bin_index;
}

typedef struct {
    const View *view;
    const uint8_t *slice_flags;
} LifetimeInput;

static void sum_lifetimes(unsigned shard_index, const void *data, Amount *sums) {
    const LifetimeInput *input = data;
    const Profile *profile = input->view->profile;
    uint64_t slice_ns = profile_get_slice_ns(profile);
    HEAP_LOG_FOR_EACH (change, profile->heap_logs[shard_index]) {
        __builtin_prefetch(&profile_get_site(profile, heap_replay_peek_site(change))->trace_id);
        const Site *site = profile_get_site(profile, change->site_id);
        if (change->freed_count && heap_is_change_selected(input->slice_flags, change) &&
            view_has_trace(input->view, site->thread_id, site->trace_id))
            add_blocks(profile, site, change->freed_count,
                       (HistogramBin *)sums + get_lifetime_bin_index(profile, change, slice_ns));
    }
}

void heap_distribution_bin_lifetimes(View *view, HistogramBin bins[LIFETIME_BIN_COUNT]) {
    const size_t histogram_size = LIFETIME_BIN_COUNT * sizeof *bins;
    g_autofree uint8_t *slice_flags = heap_classify_slices(view);
    g_autofree Amount *sums = shards_compute_sums(profile_count_heap_changes(view->profile),
                                                  histogram_size / sizeof(Amount), sum_lifetimes,
                                                  &(LifetimeInput){view, slice_flags});
    memcpy(bins, sums, histogram_size);
    bins[LIFETIME_BIN_COUNT - 1] =
        (HistogramBin){view_get_total(view, METRIC_INUSE), view_get_total(view, METRIC_BINUSE)};
}

/* The selected time range, divided into periods of equal length. */
typedef struct {
    uint64_t start_ns, end_ns, period_ns;
    unsigned period_count;
} TimeGrid;

static TimeGrid create_time_grid(const View *view, unsigned period_count, uint64_t min_period_ns) {
    TimeGrid grid = {.start_ns = UINT64_MAX};
    for (uint32_t sample_interval_id = 1; sample_interval_id < view->profile->sample_intervals->len;
         sample_interval_id++)
        if (view_has_sample_interval(view, sample_interval_id)) {
            const SampleInterval *sample_interval =
                profile_get_sample_interval(view->profile, sample_interval_id);
            grid.start_ns = MIN(grid.start_ns, MAX(sample_interval->start_ns, view->start_ns));
            grid.end_ns = MAX(grid.end_ns, MIN(sample_interval->end_ns, view->end_ns));
        }
    grid.start_ns = MIN(grid.start_ns, grid.end_ns);
    grid.period_count =
        (unsigned)CLAMP((grid.end_ns - grid.start_ns) / min_period_ns, 1, period_count);
    grid.period_ns = (grid.end_ns - grid.start_ns) / grid.period_count + 1;
    return grid;
}

static unsigned get_period_index(const TimeGrid *grid, uint64_t time_ns) {
    return time_ns <= grid->start_ns ? 0
                                     : (unsigned)MIN((time_ns - grid->start_ns) / grid->period_ns,
                                                     grid->period_count - 1);
}

static void add_experiment_sizes(const View *view, uint32_t experiment_id, const GArray *sizes,
                                 const TimeGrid *grid, HeapPeriod *periods) {
    const Profile *profile = view->profile;
    unsigned period_index = 0;
    Amount peak_bytes = 0, live_bytes = 0;
    FOR_EACH (const HeapSize, size, sizes) {
        const Slice *slice = profile_get_slice(profile, size->slice_id);
        if (profile_get_image(profile, slice->image_id)->experiment_id != experiment_id ||
            slice->time_ns > grid->end_ns)
            continue;
        for (; period_index < get_period_index(grid, slice->time_ns); peak_bytes = live_bytes) {
            periods[period_index].peak_bytes += peak_bytes;
            periods[period_index++].end_bytes += live_bytes;
        }
        live_bytes = size->end_bytes;
        peak_bytes = grid->start_ns && slice->time_ns <= grid->start_ns
                         ? live_bytes
                         : MAX(peak_bytes, size->peak_bytes);
    }
    for (; period_index <=
           get_period_index(grid, profile_get_experiment(profile, experiment_id)->duration_ns);
         peak_bytes = live_bytes) {
        periods[period_index].peak_bytes += peak_bytes;
        periods[period_index++].end_bytes += live_bytes;
    }
}

static void add_resident_sizes(const View *view, const TimeGrid *grid, HeapPeriod *periods) {
    const Profile *profile = view->profile;
    g_autofree Amount *resident_bytes = usage_get_gauge_values(view, USAGE_RESIDENT);
    for (uint32_t sample_interval_id = 1; sample_interval_id < profile->sample_intervals->len;
         sample_interval_id++) {
        unsigned period_index = get_period_index(
            grid, profile_get_sample_interval(profile, sample_interval_id)->end_ns);
        const SampleInterval *next_interval =
            sample_interval_id + 1 < profile->sample_intervals->len
                ? profile_get_sample_interval(profile, sample_interval_id + 1)
                : nullptr;
        /* Of an experiment's sample intervals that end in one period, only the last counts. */
        if (!next_interval || next_interval->number == 1 ||
            !resident_bytes[sample_interval_id + 1] ||
            get_period_index(grid, next_interval->end_ns) != period_index)
            periods[period_index].resident_bytes += resident_bytes[sample_interval_id];
    }
}

GArray *heap_distribution_list_periods(const View *view, unsigned period_count) {
    TimeGrid grid = create_time_grid(view, period_count, profile_get_slice_ns(view->profile));
    GArray *period_array =
        g_array_set_size(g_array_new(false, true, sizeof(HeapPeriod)), grid.period_count);
    HeapPeriod *periods = &g_array_index(period_array, HeapPeriod, 0);
    for (unsigned i = 0; i < grid.period_count; i++) {
        periods[i].start_ns = grid.start_ns + i * grid.period_ns;
        periods[i].end_ns = MIN(periods[i].start_ns + grid.period_ns, grid.end_ns);
    }
    g_autoptr(GArray) sizes = heap_list_sizes(view);
    for (uint32_t experiment_id = 1; experiment_id < view->profile->experiments->len;
         experiment_id++)
        add_experiment_sizes(view, experiment_id, sizes, &grid, periods);
    add_resident_sizes(view, &grid, periods);
    return period_array;
}

typedef struct {
    const View *view;
    const uint8_t *slice_flags;
    const uint32_t *site_line_keys;
    TimeGrid grid;
    unsigned period_count;
} AllocationTimeInput;

static void sum_shard_by_allocation_time(unsigned shard_index, const void *data,
                                         Amount *live_bytes) {
    const AllocationTimeInput *input = data;
    const Profile *profile = input->view->profile;
    HEAP_LOG_FOR_EACH (change, profile->heap_logs[shard_index]) {
        Amount net_count = change->allocated_count - change->freed_count;
        if (!input->site_line_keys[change->site_id] || !net_count ||
            !heap_is_change_selected(input->slice_flags, change))
            continue;
        unsigned period_index = get_period_index(
            &input->grid, profile_get_slice(profile, change->allocation_slice_id)->time_ns);
        live_bytes[(size_t)(input->site_line_keys[change->site_id] - 1) * input->period_count +
                   period_index] +=
            net_count *
            profile_get_site_amount(profile, profile_get_site(profile, change->site_id), 1, true);
    }
}

Amount *heap_distribution_sum_by_allocation_time(View *view, const Frame *const *frames,
                                                 unsigned period_count) {
    const Profile *profile = view->profile;
    /* The line id plus 1 for the sites that have live blocks; otherwise 0. */
    g_autofree uint32_t *site_line_keys = g_new0(uint32_t, profile->sites->len);
    const Amount *live_counts = heap_get_block_counts(view, BLOCKS_LIVE);
    for (uint32_t site_id = 1; site_id < profile->sites->len; site_id++)
        if (live_counts[site_id] && !profile_get_site(profile, site_id)->is_mapping)
            site_line_keys[site_id] =
                frames[profile_get_site(profile, site_id)->trace_id]->line_id + 1;

    g_autofree uint8_t *slice_flags = heap_classify_slices(view);
    return shards_compute_sums(
        profile_count_heap_changes(profile), (size_t)profile->catalog->lines->len * period_count,
        sum_shard_by_allocation_time,
        &(AllocationTimeInput){view, slice_flags, site_line_keys,
                               create_time_grid(view, period_count, 1), period_count});
}

/* Growth by a factor of 1.5 takes 40 steps from 1 byte to 10 MB, so MIN_GROWTH_STEPS or more steps
 * imply that the increment is not proportional to the size. */
constexpr int MIN_GROWTH_STEPS = 100;

/* Each buffer is reallocated once to each intermediate size, so the highest count of any one size,
 * `max_site_counts`, estimates the number of buffers. So does `new_buffer_count`, the number of
 * allocations that did not enlarge a block. */
Amount *heap_distribution_count_small_growths(View *view) {
    const Profile *profile = view->profile;
    const Amount *site_growth_counts = heap_get_block_counts(view, BLOCKS_GROWN_BY_REALLOC);
    Amount *trace_growth_counts = g_new0(Amount, profile_get_trace_count(profile));
    g_autofree Amount *max_site_counts = g_new0(Amount, profile_get_trace_count(profile));
    for (uint32_t site_id = 1; site_id < profile->sites->len; site_id++) {
        uint32_t trace_id = profile_get_site(profile, site_id)->trace_id;
        if (site_growth_counts[site_id]) {
            trace_growth_counts[trace_id] += site_growth_counts[site_id];
            max_site_counts[trace_id] = MAX(max_site_counts[trace_id], site_growth_counts[site_id]);
        }
    }
    const Amount *allocated_counts = view_get_amounts(view, METRIC_ALLOC);
    for (uint32_t trace_id = 1; trace_id < profile_get_trace_count(profile); trace_id++) {
        if (trace_growth_counts[trace_id] == 0)
            continue;
        Amount new_buffer_count = view_is_estimate(view, SOURCE_HEAP)
                                      ? 0
                                      : allocated_counts[trace_id] - trace_growth_counts[trace_id];
        if (trace_growth_counts[trace_id] / MIN_GROWTH_STEPS <
            MAX(max_site_counts[trace_id], new_buffer_count))
            trace_growth_counts[trace_id] = 0;
    }
    return trace_growth_counts;
}
