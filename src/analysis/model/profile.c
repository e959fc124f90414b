#include "analysis/model/profile.h"

#include <math.h>

#include "analysis/heap/site_types.h"
#include "analysis/model/catalog.h"

static GArray *create_event_array(size_t element_size) {
    return g_array_new(false, true, element_size);
}

/* Returns an array with the zeroed entry 0. */
static GArray *create_id_table(size_t element_size) {
    return g_array_set_size(create_event_array(element_size), 1);
}

Profile *profile_new(void) {
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){
        .experiments = create_id_table(sizeof(Experiment)),
        .objects = create_id_table(sizeof(LoadObject)),
        .locations = create_id_table(sizeof(Location)),
        .images = create_id_table(sizeof(Image)),
        .threads = create_id_table(sizeof(Thread)),
        .sample_intervals = create_id_table(sizeof(SampleInterval)),
        .sites = create_id_table(sizeof(Site)),
        .slices = create_id_table(sizeof(Slice)),
        .locks = create_id_table(sizeof(Lock)),
        .trace_stacks = create_id_table(sizeof(uint32_t)),
        .stack_traces = create_id_table(sizeof(uint32_t)),
        .clock_samples = create_event_array(sizeof(ClockEvent)),
        .leaks = create_event_array(sizeof(LeakEvent)),
        .vtables = create_event_array(sizeof(VtableEvent)),
        .usage = create_event_array(sizeof(UsageEvent)),
        .waits = create_event_array(sizeof(WaitEvent)),
        .holders = create_event_array(sizeof(HolderEvent)),
        .deadlocks = create_event_array(sizeof(DeadlockEvent)),
        .segments = create_event_array(sizeof(SegmentEvent)),
        .notes = create_event_array(sizeof(NoteEvent)),
        .page_runs = create_event_array(sizeof(PagesRecord)),
        .strings = g_string_chunk_new(1 << 16),
        .object_ids = g_hash_table_new(nullptr, nullptr),
        .location_ids = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                              (GDestroyNotify)g_bytes_unref, nullptr),
        .catalog = catalog_new(),
    };
    for (unsigned shard_index = 0; shard_index < SHARD_COUNT; shard_index++)
        profile->heap_logs[shard_index] = heap_log_new();
    return profile;
}

void profile_free(Profile *profile) {
    if (!profile)
        return;
    FOR_EACH (Experiment, experiment, profile->experiments)
        g_clear_pointer(&experiment->manifest, manifest_free);
    FOR_EACH (LoadObject, object, profile->objects)
        g_clear_pointer(&object->module, module_unref);
    GArray *arrays[] = {
        profile->experiments,  profile->objects, profile->locations,
        profile->images,       profile->threads, profile->sample_intervals,
        profile->sites,        profile->slices,  profile->trace_stacks,
        profile->stack_traces, profile->locks,   profile->clock_samples,
        profile->leaks,        profile->vtables, profile->usage,
        profile->waits,        profile->holders, profile->deadlocks,
        profile->segments,     profile->notes,   profile->page_runs,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    pair_set_clear(&profile->stacks);
    for (unsigned shard_index = 0; shard_index < SHARD_COUNT; shard_index++)
        heap_log_free(profile->heap_logs[shard_index]);
    g_string_chunk_free(profile->strings);
    g_hash_table_unref(profile->object_ids);
    g_hash_table_unref(profile->location_ids);
    catalog_free(profile->catalog);
    g_clear_pointer(&profile->site_types, site_types_free);
    g_free(profile);
}

void profile_inherit_modules(Profile *profile, const Profile *previous_profile) {
    FOR_EACH (const LoadObject, previous_object, previous_profile->objects) {
        if (!previous_object->module)
            continue;
        FOR_EACH (LoadObject, object, profile->objects)
            if (!object->module && g_strcmp0(object->identity, previous_object->identity) == 0 &&
                g_strcmp0(object->archive_path, previous_object->archive_path) == 0)
                object->module = module_ref(previous_object->module);
    }
}

Module *profile_get_module(Profile *profile, uint32_t object_id) {
    LoadObject *object = profile_get_object(profile, object_id);
    if (object_id == 0 || object->module || object->module_error || !*object->identity)
        return object->module;
    g_autoptr(GError) error = nullptr;
    object->module =
        module_find_recorded(object->path, object->identity, object->archive_path, &error);
    if (!object->module)
        object->module_error = profile_intern_string(profile, error->message);
    return object->module;
}

const char *profile_intern_string(Profile *profile, const char *text) {
    return text ? g_string_chunk_insert_const(profile->strings, text) : nullptr;
}

Amount profile_estimate_amount(Amount sampled_amount, uint64_t size, uint64_t interval_bytes) {
    double probability = -expm1(-(double)MAX(size, 1) / (double)interval_bytes);
    return (Amount)fmin(round((double)sampled_amount / probability), 0x1p62);
}

const char *profile_get_program_name(const Profile *profile, uint32_t image_id) {
    const char *name =
        profile_get_object(profile, profile_get_image(profile, image_id)->program_object_id)->name;
    return name ? name : "?";
}

uint64_t profile_get_page_bytes(const Profile *profile) {
    uint64_t page_bytes = 0;
    FOR_EACH (const Experiment, experiment, profile->experiments)
        if (experiment->manifest)
            page_bytes = MAX(page_bytes, experiment->manifest->page_bytes);
    return page_bytes ?: MANIFEST_DEFAULT_PAGE_BYTES;
}

uint64_t profile_get_slice_ns(const Profile *profile) {
    uint64_t slice_ns = 0;
    FOR_EACH (const Experiment, experiment, profile->experiments)
        if (experiment->manifest)
            slice_ns = MAX(slice_ns, experiment->manifest->slice_ns);
    return slice_ns ?: MANIFEST_DEFAULT_SLICE_NS;
}

bool profile_has_heap_tracing_enabled(const Profile *profile) {
    FOR_EACH (const Experiment, experiment, profile->experiments)
        if (experiment->manifest && experiment->manifest->heap)
            return true;
    return false;
}

size_t profile_count_heap_changes(const Profile *profile) {
    size_t change_count = 0;
    for (unsigned shard_index = 0; shard_index < SHARD_COUNT; shard_index++)
        change_count += heap_log_count_changes(profile->heap_logs[shard_index]);
    return change_count;
}
