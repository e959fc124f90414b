/* The state of profile_add_experiment(), shared by the loader_*.c files. */
#pragma once

#include "analysis/model/profile.h"

typedef struct {
    Profile *profile;
    uint32_t experiment_id;
    const Manifest *manifest;
    const char *archive_path;
    uint64_t latest_time_ns;
    uint32_t sample_interval_id;

    /* These map the experiment's ids to the profile's. Entries that experiments share are mapped by
     * an array. The others are offset by a base, which is the profile's count before this
     * experiment. */
    GArray *object_ids, *location_ids, *stack_ids;
    uint32_t image_id_base, thread_id_base, sample_interval_id_base, site_id_base, slice_id_base;
    uint32_t lock_id_base;

    GArray *code_records;     /* CodeRecords with interned strings, indexed by recorded id */
    GArray *latest_slice_ids; /* uint32_t, indexed by recorded image id */
} Loader;

/* Returns the profile's id for `recorded_id`, given the matching `*_id_base`. 0 stays 0. */
static inline uint32_t loader_rebase_id(uint64_t recorded_id, uint32_t base) {
    return recorded_id ? (uint32_t)recorded_id + base : 0;
}

/* Returns the profile's id for `recorded_id`, given the matching `*_ids` array. */
static inline uint32_t loader_map_id(const GArray *id_map, uint64_t recorded_id) {
    return g_array_index(id_map, uint32_t, recorded_id);
}

/* Updates `latest_time_ns` and returns `time_ns`. */
static inline uint64_t loader_update_latest_time(Loader *loader, uint64_t time_ns) {
    loader->latest_time_ns = MAX(loader->latest_time_ns, time_ns);
    return time_ns;
}

/* Each adds `record` to `loader->profile`, or reuses an equal entry. */
void loader_add_object(Loader *loader, const ObjectRecord *record);
void loader_add_code(Loader *loader, const CodeRecord *record);
void loader_add_location(Loader *loader, const LocationRecord *record);
void loader_add_naming(Loader *loader, const NamingRecord *record);
void loader_add_stack(Loader *loader, const StackRecord *record);

/* Returns the trace id for the experiment's stack `recorded_stack_id`, adding the trace if it is
 * new. */
uint32_t loader_intern_trace(Loader *loader, uint64_t recorded_stack_id);

/* Precondition: `record` is of a kind that add_record() in loader.c passes to the function. */
void loader_add_heap_record(Loader *loader, const Record *record);
void loader_add_event_record(Loader *loader, const Record *record);
