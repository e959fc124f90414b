#include "analysis/run/imbalance.h"

#include "analysis/model/ranking.h"
#include "analysis/model/walk.h"

static bool is_region_frame(const Profile *profile, const Frame *frame) {
    return catalog_get_function(profile, frame->function_id)->kind == FUNCTION_REGION;
}

static bool is_openmp_frame(const Profile *profile, const Frame *frame, const void *) {
    static const char *const prefixes[] = {"GOMP_",    "gomp_",   "__kmp",
                                           "libgomp.", "libomp.", "libiomp"};
    const Function *function = catalog_get_function(profile, frame->function_id);
    const char *object_name = profile_get_object(profile, function->object_id)->name;
    /* omp_get_wtime() and similar calls count as the region's work, although they are in the
     * runtime. */
    if (g_str_has_prefix(function->name, "omp_get_"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(function->name, prefixes[i]) ||
            (object_name && g_str_has_prefix(object_name, prefixes[i])))
            return true;
    return is_region_frame(profile, frame);
}

static bool has_regions(Profile *profile) {
    frames_resolve_all_stacks(profile);
    FOR_EACH (const Frame, frame, profile->catalog->frames)
        if (is_region_frame(profile, frame))
            return true;
    return false;
}

/* Runnable and stopped time reflect the load on the machine, not the amount of work of a thread. */
static bool is_work_time(const ClockEvent *event) {
    return event->state != STATE_RUNNABLE && event->state != STATE_STOPPED;
}

/* `thread_work_ns` and `is_in_team` are indexed by thread id. */
static void measure_imbalance(const Profile *profile, const Amount *thread_work_ns,
                              const bool *is_in_team, Imbalance *region) {
    g_autofree bool *image_has_work = g_new0(bool, profile->images->len);
    for (uint32_t thread_id = 1; thread_id < profile->threads->len; thread_id++)
        image_has_work[profile_get_thread(profile, thread_id)->image_id] |=
            thread_work_ns[thread_id] != 0;
    for (uint32_t thread_id = 1; thread_id < profile->threads->len; thread_id++) {
        if (!is_in_team[thread_id] ||
            !image_has_work[profile_get_thread(profile, thread_id)->image_id])
            continue;
        region->min_work_ns = region->thread_count++
                                  ? MIN(region->min_work_ns, thread_work_ns[thread_id])
                                  : thread_work_ns[thread_id];
        region->max_work_ns = MAX(region->max_work_ns, thread_work_ns[thread_id]);
        region->work_ns += thread_work_ns[thread_id];
    }
}

static int compare_work(const void *left, const void *right) {
    return ranking_compare_descending(((const Imbalance *)left)->work_ns,
                                      ((const Imbalance *)right)->work_ns);
}

GArray *imbalance_list_regions(View *view) {
    Profile *profile = view->profile;
    GArray *regions = g_array_new(false, false, sizeof(Imbalance));
    if (!has_regions(profile))
        return regions;
    g_autofree const Frame **innermost_frames =
        walk_find_innermost_frames(profile, is_openmp_frame, nullptr);
    g_autofree bool *is_in_team = g_new0(bool, profile->threads->len);
    g_autoptr(GHashTable) work_by_function = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) work_arrays = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const ClockEvent, event, profile->clock_samples) {
        const Frame *frame = innermost_frames[event->trace_id];
        Amount time_ns = frame ? view_get_clock_amount(view, event, METRIC_TOTAL) : 0;
        is_in_team[event->thread_id] |= time_ns != 0;
        if (time_ns == 0 || !is_work_time(event) || !is_region_frame(profile, frame))
            continue;
        Amount *thread_work_ns =
            g_hash_table_lookup(work_by_function, GUINT_TO_POINTER(frame->function_id));
        if (!thread_work_ns) {
            thread_work_ns = g_new0(Amount, profile->threads->len);
            g_ptr_array_add(work_arrays, thread_work_ns);
            g_hash_table_insert(work_by_function, GUINT_TO_POINTER(frame->function_id),
                                thread_work_ns);
            g_array_append_vals(regions, &(Imbalance){frame->function_id}, 1);
        }
        thread_work_ns[event->thread_id] += time_ns;
    }
    for (unsigned i = 0; i < regions->len; i++)
        measure_imbalance(profile, g_ptr_array_index(work_arrays, i), is_in_team,
                          &g_array_index(regions, Imbalance, i));
    g_array_sort(regions, compare_work);
    return regions;
}
