#include "analysis/heap/heap.h"

typedef struct {
    uint64_t end_ns;
    uint32_t image_id;
} ImageEnd;

static int compare_image_ends(const void *left, const void *right) {
    uint64_t left_ns = ((const ImageEnd *)left)->end_ns,
             right_ns = ((const ImageEnd *)right)->end_ns;
    return (left_ns > right_ns) - (left_ns < right_ns);
}

static GArray *list_image_ends(const Profile *profile, uint32_t experiment_id) {
    GArray *image_ends = g_array_new(false, false, sizeof(ImageEnd));
    for (uint32_t image_id = 1; image_id < profile->images->len; image_id++) {
        const Image *image = profile_get_image(profile, image_id);
        if (image->experiment_id == experiment_id && image->has_ended)
            g_array_append_vals(image_ends, &(ImageEnd){image->end_ns, image_id}, 1);
    }
    g_array_sort(image_ends, compare_image_ends);
    return image_ends;
}

/* Returns whether `image_id` ended before `slice`, and is not the image of `slice`. */
static bool has_ended_before(const Profile *profile, uint32_t image_id, const Slice *slice) {
    const Image *image = profile_get_image(profile, image_id);
    return image_id != slice->image_id && image->has_ended && image->end_ns < slice->time_ns;
}

GArray *heap_list_sizes(const View *view) {
    const Profile *profile = view->profile;
    GArray *sizes = g_array_new(false, false, sizeof(HeapSize));
    g_autofree Amount *image_live_bytes = g_new0(Amount, profile->images->len);
    g_autoptr(GArray) image_ends = nullptr;
    uint32_t experiment_id = 0, ended_image_count = 0;
    Amount total_bytes = 0;
    for (uint32_t slice_id = 1; slice_id < profile->slices->len; slice_id++) {
        const Slice *slice = profile_get_slice(profile, slice_id);
        if (!view->selected_images[slice->image_id])
            continue;
        if (!image_ends ||
            profile_get_image(profile, slice->image_id)->experiment_id != experiment_id) {
            experiment_id = profile_get_image(profile, slice->image_id)->experiment_id;
            g_clear_pointer(&image_ends, g_array_unref);
            image_ends = list_image_ends(profile, experiment_id);
            total_bytes = ended_image_count = 0;
        }
        for (; ended_image_count < image_ends->len; ended_image_count++) {
            uint32_t image_id = g_array_index(image_ends, ImageEnd, ended_image_count).image_id;
            if (!has_ended_before(profile, image_id, slice))
                break;
            total_bytes -= image_live_bytes[image_id];
            image_live_bytes[image_id] = 0;
        }
        Amount other_image_bytes = total_bytes - image_live_bytes[slice->image_id];
        HeapSize size = {slice_id, other_image_bytes + slice->peak_bytes,
                         other_image_bytes + slice->end_bytes};
        g_array_append_val(sizes, size);
        image_live_bytes[slice->image_id] = slice->end_bytes;
        total_bytes = size.end_bytes;
    }
    return sizes;
}

static bool is_slice_selected(const View *view, const Slice *slice) {
    return view_has_time(view, slice->sample_interval_id, slice->time_ns);
}

static ExperimentView *get_experiment_view(const View *view, const Slice *slice) {
    return &view->experiments[profile_get_sample_interval(view->profile, slice->sample_interval_id)
                                  ->experiment_id];
}

static bool is_before_selection_end(const View *view, const Slice *slice) {
    return slice->sample_interval_id <= get_experiment_view(view, slice)->last_sample_interval_id &&
           slice->time_ns <= view->end_ns;
}

static void find_peaks(View *view) {
    const Profile *profile = view->profile;
    g_autoptr(GArray) sizes = heap_list_sizes(view);
    g_autofree Amount *experiment_peak_bytes = g_new0(Amount, profile->experiments->len);
    FOR_EACH (const HeapSize, size, sizes) {
        const Slice *slice = profile_get_slice(profile, size->slice_id);
        ExperimentView *experiment = get_experiment_view(view, slice);
        Amount *peak_bytes = &experiment_peak_bytes[experiment - view->experiments];
        if (is_slice_selected(view, slice) && size->peak_bytes > *peak_bytes) {
            *peak_bytes = size->peak_bytes;
            experiment->peak_slice_id = size->slice_id;
        }
    }
}

uint8_t *heap_classify_slices(View *view) {
    find_peaks(view);
    const Profile *profile = view->profile;
    uint8_t *slice_flags = g_new0(uint8_t, profile->slices->len);
    for (uint32_t slice_id = 1; slice_id < profile->slices->len; slice_id++) {
        const Slice *slice = profile_get_slice(profile, slice_id);
        uint32_t peak_slice_id = get_experiment_view(view, slice)->peak_slice_id;
        bool is_up_to_peak =
            slice_id <= peak_slice_id &&
            !has_ended_before(profile, slice->image_id, profile_get_slice(profile, peak_slice_id));
        slice_flags[slice_id] = (is_slice_selected(view, slice) ? SLICE_SELECTED : 0) |
                                (is_before_selection_end(view, slice) ? SLICE_BEFORE_END : 0) |
                                (is_up_to_peak ? SLICE_UP_TO_PEAK : 0) |
                                (slice_id == peak_slice_id ? SLICE_IS_PEAK : 0);
    }
    return slice_flags;
}

/* Skipping an `amount` of 0 avoids page faults on most pages of `sums`. */
static inline void add_nonzero_amount(Amount *sums, uint32_t index, Amount amount) {
    if (sums && amount)
        sums[index] += amount;
}

typedef struct {
    const Profile *profile;
    const uint8_t *slice_flags;
    /* Indexed by BlockCountKind, then by site id. A null array is not computed. */
    Amount *const *block_counts;
} BlockCounter;

static void count_shard(unsigned shard_index, const void *data, Amount *) {
    const BlockCounter *counter = data;
    const uint8_t *slice_flags = counter->slice_flags;
    Amount *const *block_counts = counter->block_counts;
    HEAP_LOG_FOR_EACH (change, counter->profile->heap_logs[shard_index]) {
        uint8_t flags = slice_flags[change->slice_id];
        Amount net_count = change->allocated_count - change->freed_count;
        if (flags & SLICE_SELECTED) {
            add_nonzero_amount(block_counts[BLOCKS_ALLOCATED], change->site_id,
                               change->allocated_count);
            add_nonzero_amount(block_counts[BLOCKS_TEMPORARY], change->site_id,
                               change->temporary_count);
            add_nonzero_amount(block_counts[BLOCKS_GROWN_BY_REALLOC], change->site_id,
                               change->realloc_growth_count);
        }
        if (heap_is_change_selected(slice_flags, change))
            add_nonzero_amount(block_counts[BLOCKS_LIVE], change->site_id, net_count);
        if (flags & SLICE_UP_TO_PEAK)
            add_nonzero_amount(block_counts[BLOCKS_AT_PEAK], change->site_id,
                               net_count +
                                   (flags & SLICE_IS_PEAK ? (Amount)change->peak_extra_count : 0));
    }
}

static bool is_from_leak_scan(BlockCountKind count_kind) {
    switch (count_kind) {
    case BLOCKS_LEAKED:
    case BLOCKS_INDIRECT:
        return true;
    case BLOCKS_ALLOCATED:
    case BLOCKS_LIVE:
    case BLOCKS_AT_PEAK:
    case BLOCKS_TEMPORARY:
    case BLOCKS_GROWN_BY_REALLOC:
    case BLOCK_COUNT_KINDS:
        break;
    }
    return false;
}

/* One pass computes all counts that come from the heap log, except that a view with
 * `is_between_points` needs only `requested_kind`. */
static void count_changes(View *view, BlockCountKind requested_kind) {
    Amount *block_counts[BLOCK_COUNT_KINDS] = {};
    for (BlockCountKind count_kind = 0; count_kind < BLOCK_COUNT_KINDS; count_kind++)
        if (!is_from_leak_scan(count_kind) &&
            (count_kind == requested_kind || !view->is_between_points))
            block_counts[count_kind] = view->block_counts[count_kind] =
                g_new0(Amount, view->profile->sites->len);
    g_autofree uint8_t *slice_flags = heap_classify_slices(view);
    g_free(shards_compute_sums(profile_count_heap_changes(view->profile), 0, count_shard,
                               &(BlockCounter){view->profile, slice_flags, block_counts}));
}

static void count_leaks(View *view) {
    const Profile *profile = view->profile;
    view->block_counts[BLOCKS_LEAKED] = g_new0(Amount, profile->sites->len);
    view->block_counts[BLOCKS_INDIRECT] = g_new0(Amount, profile->sites->len);
    FOR_EACH (const LeakEvent, leak, profile->leaks) {
        const Image *image =
            profile_get_thread_image(profile, profile_get_site(profile, leak->site_id)->thread_id);
        if (leak->scan_id != image->latest_scan_id ||
            !is_slice_selected(view, profile_get_slice(profile, leak->slice_id)))
            continue;
        view->block_counts[BLOCKS_LEAKED][leak->site_id] +=
            leak->direct_count + leak->indirect_count;
        view->block_counts[BLOCKS_INDIRECT][leak->site_id] += leak->indirect_count;
    }
}

static void zero_unselected_sites(const View *view, Amount *block_counts) {
    for (uint32_t site_id = 0; site_id < view->profile->sites->len; site_id++) {
        if (block_counts[site_id] == 0)
            continue;
        const Site *site = profile_get_site(view->profile, site_id);
        /* Only a corrupt experiment frees more blocks than it allocated. */
        if ((int64_t)block_counts[site_id] < 0 ||
            !view_has_trace(view, site->thread_id, site->trace_id))
            block_counts[site_id] = 0;
    }
}

const Amount *heap_get_block_counts(View *view, BlockCountKind count_kind) {
    if (!view->block_counts[count_kind] && !is_from_leak_scan(count_kind))
        count_changes(view, count_kind);
    else if (!view->block_counts[count_kind])
        count_leaks(view);
    if (!view->are_block_counts_filtered[count_kind])
        zero_unselected_sites(view, view->block_counts[count_kind]);
    view->are_block_counts_filtered[count_kind] = true;
    return view->block_counts[count_kind];
}

uint32_t heap_find_peak_slice(View *view, uint32_t experiment_id) {
    heap_get_block_counts(view, BLOCKS_AT_PEAK);
    return view->experiments[experiment_id].peak_slice_id;
}

static Amount sum_sites(View *view, BlockCountKind count_kind, Unit unit, bool includes_objects) {
    const Profile *profile = view->profile;
    const Amount *block_counts = heap_get_block_counts(view, count_kind);
    Amount total = 0;
    for (uint32_t site_id = 1; site_id < profile->sites->len; site_id++)
        if (block_counts[site_id] &&
            (includes_objects || !profile_get_site(profile, site_id)->class_name))
            total += heap_get_site_amount(profile, block_counts, site_id, unit, SITE_HEAP);
    return total;
}

Amount heap_get_total(View *view, BlockCountKind count_kind, Unit unit) {
    return sum_sites(view, count_kind, unit, true);
}

Amount heap_get_native_total(View *view, Unit unit) {
    return sum_sites(view, BLOCKS_ALLOCATED, unit, false);
}

const Amount *heap_get_trace_amounts(View *view, BlockCountKind count_kind, Unit unit,
                                     SiteKind kind) {
    const Profile *profile = view->profile;
    Amount **cache_entry =
        &view->heap_amounts[count_kind][unit == UNIT_BYTES][kind == SITE_MAPPING];
    if (*cache_entry)
        return *cache_entry;
    Amount *amounts = *cache_entry = g_new0(Amount, profile_get_trace_count(profile));
    const Amount *block_counts = heap_get_block_counts(view, count_kind);
    for (uint32_t site_id = 1; site_id < profile->sites->len; site_id++)
        if (block_counts[site_id])
            add_nonzero_amount(amounts, profile_get_site(profile, site_id)->trace_id,
                               heap_get_site_amount(profile, block_counts, site_id, unit, kind));
    return amounts;
}
