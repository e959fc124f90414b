/* Loads objects, locations and stacks, which are shared with equal ones of other experiments. */
#include <string.h>

#include "analysis/load/loader.h"

static uint32_t find_first_object(const Profile *profile, const char *interned_path) {
    uint32_t object_id = 1;
    while (object_id < profile->objects->len &&
           profile_get_object(profile, object_id)->path != interned_path)
        object_id++;
    return object_id;
}

void loader_add_object(Loader *loader, const ObjectRecord *record) {
    Profile *profile = loader->profile;
    g_autofree char *description = g_strconcat(record->identity, " ", record->path, nullptr);
    void *key = (void *)profile_intern_string(profile, description);
    uint32_t object_id = GPOINTER_TO_UINT(g_hash_table_lookup(profile->object_ids, key));
    if (object_id == 0) {
        const char *path = profile_intern_string(profile, record->path);
        const char *last_slash = strrchr(path, '/');
        LoadObject object = {
            .path = path,
            .name = last_slash ? last_slash + 1 : path,
            .identity = profile_intern_string(profile, record->identity),
            .archive_path = loader->archive_path,
            .canonical_object_id = find_first_object(profile, path),
        };
        object_id = profile->objects->len;
        g_array_append_val(profile->objects, object);
        g_hash_table_insert(profile->object_ids, key, GUINT_TO_POINTER(object_id));
    } else if (loader->manifest->archive) {
        profile_get_object(profile, object_id)->archive_path = loader->archive_path;
    }
    g_array_append_val(loader->object_ids, object_id);
}

static uint32_t intern_location(Profile *profile, Location location) {
    g_autoptr(GBytes) key = g_bytes_new(&location, sizeof location);
    uint32_t location_id = GPOINTER_TO_UINT(g_hash_table_lookup(profile->location_ids, key));
    if (location_id == 0) {
        location_id = profile->locations->len;
        g_array_append_val(profile->locations, location);
        g_hash_table_insert(profile->location_ids, g_bytes_ref(key), GUINT_TO_POINTER(location_id));
    }
    return location_id;
}

void loader_add_code(Loader *loader, const CodeRecord *record) {
    CodeRecord code_record = {
        record->language, profile_intern_string(loader->profile, record->function_name),
        *record->file_path ? profile_intern_string(loader->profile, record->file_path) : nullptr,
        record->line};
    g_array_append_val(loader->code_records, code_record);
}

void loader_add_location(Loader *loader, const LocationRecord *record) {
    Location location = {
        .address = record->address,
        .object_id = loader_map_id(loader->object_ids, record->object_id),
        .kind = (uint32_t)record->kind,
        .code_record = g_array_index(loader->code_records, CodeRecord, record->code_id),
    };
    uint32_t location_id = intern_location(loader->profile, location);
    g_array_append_val(loader->location_ids, location_id);
}

void loader_add_naming(Loader *loader, const NamingRecord *record) {
    Profile *profile = loader->profile;
    Location *location =
        profile_get_location(profile, loader_map_id(loader->location_ids, record->location_id));
    /* In the next experiment, the same address can contain different code. */
    g_autoptr(GBytes) key = g_bytes_new(location, sizeof *location);
    g_hash_table_remove(profile->location_ids, key);
    location->object_id = loader_map_id(loader->object_ids, record->object_id);
    location->code_record = g_array_index(loader->code_records, CodeRecord, record->code_id);
    location->frame_count = 0;
}

/* One process never records a stack twice, so a single-process experiment needs no hash lookup. */
void loader_add_stack(Loader *loader, const StackRecord *record) {
    Profile *profile = loader->profile;
    uint32_t parent_id = loader_map_id(loader->stack_ids, record->parent_id);
    uint32_t location_id = loader_map_id(loader->location_ids, record->location_id);
    bool is_single_image = loader->experiment_id == 1 && profile->images->len <= 2;
    uint32_t stack_id = (is_single_image ? pair_set_append : pair_set_intern)(
        &profile->stacks, parent_id, location_id);
    g_array_append_val(loader->stack_ids, stack_id);
}

static uint32_t get_empty_stack(Profile *profile) {
    if (profile->empty_stack_id == 0)
        profile->empty_stack_id = pair_set_append(
            &profile->stacks, 0, intern_location(profile, (Location){.kind = LOCATION_NO_STACK}));
    return profile->empty_stack_id;
}

uint32_t loader_intern_trace(Loader *loader, uint64_t recorded_stack_id) {
    Profile *profile = loader->profile;
    uint32_t stack_id = loader_map_id(loader->stack_ids, recorded_stack_id);
    if (stack_id == 0)
        stack_id = get_empty_stack(profile);
    if (stack_id >= profile->stack_traces->len)
        g_array_set_size(profile->stack_traces, profile->stacks.pair_count + 1);
    uint32_t *trace_id = &g_array_index(profile->stack_traces, uint32_t, stack_id);
    if (*trace_id == 0) {
        *trace_id = profile->trace_stacks->len;
        g_array_append_val(profile->trace_stacks, stack_id);
    }
    return *trace_id;
}
