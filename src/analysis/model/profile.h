/* The contents of all loaded experiments, with ids that are unique across experiments.
 *
 * The tables below are indexed by id, from 1. Entry 0 is all zeros and means "none", so any id can
 * be looked up without a check. Times are nanoseconds since the entry's own experiment was opened.
 * Equal objects, locations and stacks are shared between experiments. */
#pragma once

#include "analysis/model/heap_log.h"
#include "analysis/model/language.h"
#include "analysis/model/shards.h"
#include "base/for_each.h"
#include "base/pair_set.h"
#include "experiment/manifest.h"
#include "experiment/record.h"
#include "symbols/elf/module.h"

/* Nanoseconds, bytes or a count. Sums are exact, and wrap instead of trapping on corrupt input. */
typedef uint64_t Amount;

typedef struct {
    const char *path;
    uint32_t group_id; /* the unit of `compare`, from 1: one experiment or one .erg file */
    Manifest *manifest;
    bool is_live;     /* still being recorded */
    bool is_complete; /* has a POINT_CLOSE record */
    uint64_t duration_ns;
} Experiment;

typedef struct {
    const char *path;
    const char *name; /* the last component of `path` */
    const char *identity;
    const char *archive_path;
    uint32_t canonical_object_id; /* the first with this path; rebuilds share functions */
    Module *module;               /* see profile_get_module() */
    const char *module_error;     /* why `module` is null, after a failed search */
    bool is_hidden;
} LoadObject;

/* An additional LocationKind: the only frame of events that have no stack. */
enum { LOCATION_NO_STACK = LOCATION_KIND_COUNT };

typedef struct {
    uint64_t address;
    uint32_t object_id;
    uint32_t kind;
    uint32_t first_frame_index; /* in Catalog.frames; see frames_resolve_location() */
    uint32_t frame_count;
    CodeRecord code_record; /* `function_name` is null unless a runtime reported the code */
} Location;

typedef struct {
    uint32_t experiment_id;
    uint32_t program_object_id;
    uint32_t main_thread_id;
    uint32_t latest_scan_id; /* 0 if there was no leak scan */
    uint64_t scan_time_ns;
    uint64_t pid;
    uint64_t parent_pid;
    const char *command_line;
    uint64_t start_ns;
    uint64_t end_ns;
    bool has_ended;
    EndKind end_kind;
    uint64_t status; /* the exit status or the signal, according to `end_kind` */
    bool is_heap_traced;
    uint64_t heap_sample_bytes;   /* the heap sampling interval, or 0 */
    Language language;            /* of its managed runtime; LANGUAGE_OTHER if none was recorded */
    uint64_t object_sample_bytes; /* the sampling interval of managed objects, or 0 */
} Image;

typedef struct {
    uint32_t image_id;
    uint32_t number; /* the user-visible number, from 1 within its experiment */
    uint64_t lwp;
    const char *name;
    uint64_t start_ns;
    uint64_t end_ns;
    bool has_ended;
} Thread;

/* The time between two consecutive sample points. */
typedef struct {
    uint32_t experiment_id;
    uint32_t number; /* the user-visible number, from 1 within its experiment */
    uint64_t start_ns;
    uint64_t end_ns;
    PointKind kind;
    const char *label;   /* of the point that starts it, or "" */
    const char *section; /* the most recent non-empty label, or "" */
} SampleInterval;

typedef struct {
    uint64_t size;
    const char *class_name; /* null except for managed objects, which never count as live */
    uint32_t trace_id;
    uint32_t thread_id : 31;
    uint32_t is_mapping : 1; /* pages from mmap rather than heap blocks */
} Site;

typedef struct {
    uint64_t time_ns;
    uint32_t image_id;
    uint32_t sample_interval_id;
    Amount peak_bytes; /* of the image's heap; estimated if it was sampled */
    Amount end_bytes;
} Slice;

typedef struct {
    uint32_t image_id;
    LockKind kind;
    uint32_t location_id;
    uint64_t address;
    const char *name; /* reported by its runtime, or null */
} Lock;

/* ---- Events. Their arrays are indexed from 0. ---- */

typedef struct {
    uint64_t time_ns;
    uint64_t duration_ns;
    uint32_t lock_id;
    uint32_t thread_id;
    uint32_t trace_id;
    uint32_t sample_interval_id;
    uint16_t cpu; /* the CPU number plus 1, or 0 for none */
    uint8_t state;
} ClockEvent;

typedef struct {
    uint32_t scan_id;
    uint32_t site_id;
    uint32_t slice_id;
    uint64_t direct_count;
    uint64_t indirect_count;
} LeakEvent;

typedef struct {
    uint32_t site_id;
    uint32_t location_id;
    uint64_t block_count;
} VtableEvent;

typedef struct {
    uint32_t image_id;
    uint32_t sample_interval_id;
    UsageKind kind;
    uint64_t value;
} UsageEvent;

typedef struct {
    uint64_t time_ns;
    uint64_t duration_ns;
    uint32_t thread_id;
    uint32_t trace_id;
    uint32_t sample_interval_id;
    uint32_t lock_id;
} WaitEvent;

typedef struct {
    uint64_t duration_ns;
    uint32_t wait_index;
    uint32_t thread_id;
    uint32_t trace_id;
} HolderEvent;

typedef struct {
    uint64_t time_ns;
    uint32_t thread_id;
    uint32_t trace_id;
    uint32_t lock_id;
    uint32_t owner_thread_id;
} DeadlockEvent;

typedef struct {
    SegmentRecord segment; /* `segment.image_id` is the profile's id */
    uint32_t sample_interval_id;
    uint32_t first_run_index; /* in `page_runs` */
    uint32_t run_count;
} SegmentEvent;

typedef struct {
    uint32_t experiment_id;
    NoteRecord note; /* `note.image_id` is the profile's id */
} NoteEvent;

typedef struct Catalog Catalog;
typedef struct SiteTypes SiteTypes;

typedef struct {
    GArray *experiments, *objects, *locations, *images, *threads, *sample_intervals, *sites,
        *slices, *locks;
    uint32_t group_count;
    uint32_t scan_count;

    /* The stack tree: each pair is a parent stack id and a location id. Stack 0 is the root, and
     * the others are in depth-first order; see stack_order.h. */
    PairSet stacks;
    uint32_t empty_stack_id; /* replaces the recorded stack 0; created on first use */
    /* A trace is a stack that some event refers to. Amounts are indexed by trace id, because most
     * stacks are only prefixes of others. */
    GArray *trace_stacks; /* uint32_t stack ids, indexed by trace id */
    GArray *stack_traces; /* uint32_t trace ids, indexed by stack id; 0 for none */

    GArray *clock_samples, *leaks, *vtables, *usage, *waits, *holders, *deadlocks, *segments,
        *notes;
    GArray *page_runs;               /* PagesRecord */
    HeapLog *heap_logs[SHARD_COUNT]; /* all changes of one site are in the same log */
    bool has_estimates;              /* some image's blocks or objects were sampled */

    GStringChunk *strings;
    GHashTable *object_ids;
    GHashTable *location_ids;
    Catalog *catalog;
    SiteTypes *site_types; /* see site_types.h */
} Profile;

Profile *profile_new(void);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Called periodically with the number of records read so far. */
typedef void LoadProgressCallback(const char *experiment_path, uint64_t record_count, void *data);

typedef struct {
    uint32_t group_id;
    bool is_live;
    LoadProgressCallback *report_progress; /* may be null */
    void *data;
} LoadOptions;

/* Loads the experiment at `path` into `profile`. After a failure, `profile` may only be freed. */
bool profile_add_experiment(Profile *profile, const char *path, const LoadOptions *options,
                            GError **error);

/* Reuses the modules that `previous_profile` has opened, so that no debug file is read twice. */
void profile_inherit_modules(Profile *profile, const Profile *previous_profile);

/* Returns the module of `object_id`, which is searched for on first use, or null if it cannot be
 * found. `profile` owns the result. */
Module *profile_get_module(Profile *profile, uint32_t object_id);

/* Returns a copy of `text` that `profile` owns, or null for null. Equal strings get the same
 * pointer. */
const char *profile_intern_string(Profile *profile, const char *text);

static inline Experiment *profile_get_experiment(const Profile *profile, size_t experiment_id) {
    return &g_array_index(profile->experiments, Experiment, experiment_id);
}

static inline LoadObject *profile_get_object(const Profile *profile, size_t object_id) {
    return &g_array_index(profile->objects, LoadObject, object_id);
}

static inline Location *profile_get_location(const Profile *profile, size_t location_id) {
    return &g_array_index(profile->locations, Location, location_id);
}

static inline Image *profile_get_image(const Profile *profile, size_t image_id) {
    return &g_array_index(profile->images, Image, image_id);
}

static inline Thread *profile_get_thread(const Profile *profile, size_t thread_id) {
    return &g_array_index(profile->threads, Thread, thread_id);
}

static inline SampleInterval *profile_get_sample_interval(const Profile *profile,
                                                          size_t sample_interval_id) {
    return &g_array_index(profile->sample_intervals, SampleInterval, sample_interval_id);
}

static inline Site *profile_get_site(const Profile *profile, size_t site_id) {
    return &g_array_index(profile->sites, Site, site_id);
}

static inline Slice *profile_get_slice(const Profile *profile, size_t slice_id) {
    return &g_array_index(profile->slices, Slice, slice_id);
}

static inline Lock *profile_get_lock(const Profile *profile, size_t lock_id) {
    return &g_array_index(profile->locks, Lock, lock_id);
}

/* Returns the highest trace id plus 1. */
static inline uint32_t profile_get_trace_count(const Profile *profile) {
    return profile->trace_stacks->len;
}

static inline uint32_t profile_get_trace_stack(const Profile *profile, uint32_t trace_id) {
    return g_array_index(profile->trace_stacks, uint32_t, trace_id);
}

static inline uint32_t profile_get_stack_parent(const Profile *profile, uint32_t stack_id) {
    return profile->stacks.pairs[stack_id].first;
}

static inline uint32_t profile_get_stack_location(const Profile *profile, uint32_t stack_id) {
    return profile->stacks.pairs[stack_id].second;
}

static inline Image *profile_get_thread_image(const Profile *profile, uint32_t thread_id) {
    return profile_get_image(profile, profile_get_thread(profile, thread_id)->image_id);
}

/* Scales `sampled_amount`, measured for blocks of `size` bytes at a sampling interval of
 * `interval_bytes`, to an estimate for all blocks of `size` bytes. */
Amount profile_estimate_amount(Amount sampled_amount, uint64_t size,
                               uint64_t interval_bytes) G_GNUC_CONST;

/* Converts `recorded_count` blocks of `site` to blocks or, if `in_bytes`, to bytes. The result is
 * scaled up if the heap was sampled. */
static inline Amount profile_get_site_amount(const Profile *profile, const Site *site,
                                             Amount recorded_count, bool in_bytes) {
    Amount unscaled_amount = in_bytes ? recorded_count * site->size : recorded_count;
    if (!profile->has_estimates)
        return unscaled_amount;
    const Image *image = profile_get_thread_image(profile, site->thread_id);
    uint64_t interval_bytes =
        site->class_name ? image->object_sample_bytes : image->heap_sample_bytes;
    return interval_bytes == 0 || site->is_mapping
               ? unscaled_amount
               : profile_estimate_amount(unscaled_amount, site->size, interval_bytes);
}

/* Returns the number of HeapChanges in all of `profile->heap_logs`. */
size_t profile_count_heap_changes(const Profile *profile);

/* Returns the manifest of the experiment that contains `image_id`, which must not be 0. */
static inline const Manifest *profile_get_image_manifest(const Profile *profile,
                                                         uint32_t image_id) {
    return profile_get_experiment(profile, profile_get_image(profile, image_id)->experiment_id)
        ->manifest;
}

/* Returns the page size of the recording hosts; the largest if the experiments differ. Never 0. */
uint64_t profile_get_page_bytes(const Profile *profile);

/* Returns the length of a heap slice; the longest if the experiments differ. Never 0. */
uint64_t profile_get_slice_ns(const Profile *profile);

/* Returns the file name of the executable of `image_id`, or "?" if it is unknown. */
const char *profile_get_program_name(const Profile *profile, uint32_t image_id);

/* Returns whether heap tracing was enabled for any experiment, even if it then failed. */
bool profile_has_heap_tracing_enabled(const Profile *profile);
