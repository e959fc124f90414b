#include "analysis/code/code_locality.h"

#include "analysis/model/frames.h"
#include "analysis/model/ranking.h"

static const Location *get_innermost_location(const Profile *profile, uint32_t trace_id) {
    return profile_get_location(
        profile, profile_get_stack_location(profile, profile_get_trace_stack(profile, trace_id)));
}

static uint32_t find_hottest_program(const Profile *profile, const Amount *trace_times_ns) {
    g_autofree Amount *object_times_ns = g_new0(Amount, profile->objects->len);
    for (uint32_t trace_id = 1; trace_id < profile_get_trace_count(profile); trace_id++)
        object_times_ns[get_innermost_location(profile, trace_id)->object_id] +=
            trace_times_ns[trace_id];
    object_times_ns[0] = 0;
    uint32_t hottest_object_id = 0;
    FOR_EACH (const Image, image, profile->images)
        if (object_times_ns[image->program_object_id] > object_times_ns[hottest_object_id])
            hottest_object_id = image->program_object_id;
    return hottest_object_id;
}

CodeLocality code_locality_measure(View *view) {
    Profile *profile = view->profile;
    const Amount *trace_times_ns = view_get_amounts(view, METRIC_TOTALCPU);
    CodeLocality locality = {trace_times_ns ? find_hottest_program(profile, trace_times_ns) : 0};
    if (locality.object_id == 0)
        return locality;
    frames_resolve_all_stacks(profile);
    uint32_t function_count = profile->catalog->functions->len;
    g_autofree Amount *function_times_ns = g_new0(Amount, function_count);
    g_autofree uint32_t *line_ids = g_new0(uint32_t, function_count);
    Amount total_ns = 0;
    for (uint32_t trace_id = 1; trace_id < profile_get_trace_count(profile); trace_id++) {
        const Location *location = get_innermost_location(profile, trace_id);
        if (location->object_id != locality.object_id || trace_times_ns[trace_id] == 0)
            continue;
        const Frame *frame =
            &g_array_index(profile->catalog->frames, Frame, location->first_frame_index);
        while (frame->is_inlined)
            frame++;
        function_times_ns[frame->function_id] += trace_times_ns[trace_id];
        line_ids[frame->function_id] = frame->line_id;
        total_ns += trace_times_ns[trace_id];
    }

    g_autoptr(GArray) ranked_function_ids =
        ranking_select_top_indices(function_times_ns, nullptr, function_count, 0, nullptr);
    g_autoptr(GHashTable) page_numbers = g_hash_table_new(nullptr, nullptr);
    uint64_t page_bytes = profile_get_page_bytes(profile);
    Amount code_bytes = 0;
    FOR_EACH (const uint32_t, function_id, ranked_function_ids) {
        const Function *function = catalog_get_function(profile, *function_id);
        if (locality.time_ns >= total_ns - total_ns / 10 || function->kind == FUNCTION_UNNAMED)
            continue;
        if (locality.function_count++ == 0)
            locality.hottest_line_id = line_ids[*function_id];
        locality.time_ns += function_times_ns[*function_id];
        code_bytes += function->size;
        g_hash_table_add(page_numbers, GSIZE_TO_POINTER(function->address / page_bytes));
    }
    locality.page_count = g_hash_table_size(page_numbers);
    locality.packed_page_count = code_bytes / page_bytes + 1;
    return locality;
}
