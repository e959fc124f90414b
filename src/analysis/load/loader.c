/* Reads an experiment into a profile, and loads its process images, threads and sample intervals.
 */
#include "analysis/load/loader.h"

#include "analysis/heap/site_types.h"
#include "analysis/load/stack_order.h"
#include "experiment/archive.h"
#include "experiment/reader.h"

constexpr int PROGRESS_INTERVAL_RECORDS = 1 << 18;

static void add_image(Loader *loader, const ImageRecord *record) {
    Image image = {
        .experiment_id = loader->experiment_id,
        .program_object_id = loader_map_id(loader->object_ids, record->program_object_id),
        .pid = record->pid,
        .parent_pid = record->parent_pid,
        .command_line = profile_intern_string(loader->profile, record->command_line),
        .start_ns = loader_update_latest_time(loader, record->time_ns),
        .is_heap_traced = loader->manifest->heap,
        .heap_sample_bytes = loader->manifest->heap_sample_bytes,
    };
    g_array_append_val(loader->profile->images, image);
    loader->profile->has_estimates |= image.heap_sample_bytes != 0;
}

static void end_image(Loader *loader, const ImageEndRecord *record) {
    if (record->image_id == 0)
        return;
    Image *image = profile_get_image(loader->profile, record->image_id + loader->image_id_base);
    image->has_ended = true;
    image->end_ns = loader_update_latest_time(loader, record->time_ns);
    image->end_kind = (EndKind)record->kind;
    image->status = record->status;
}

static void add_thread(Loader *loader, const ThreadRecord *record) {
    Profile *profile = loader->profile;
    Thread thread = {
        .image_id = loader_rebase_id(record->image_id, loader->image_id_base),
        .number = profile->threads->len - loader->thread_id_base,
        .lwp = record->lwp,
        .name = profile_intern_string(profile, record->name),
        .start_ns = loader_update_latest_time(loader, record->time_ns),
    };
    Image *image = profile_get_image(profile, thread.image_id);
    if (thread.image_id && image->main_thread_id == 0)
        image->main_thread_id = profile->threads->len;
    g_array_append_val(profile->threads, thread);
}

static void set_thread_name(Loader *loader, const ThreadNameRecord *record) {
    if (record->thread_id)
        profile_get_thread(loader->profile, record->thread_id + loader->thread_id_base)->name =
            profile_intern_string(loader->profile, record->name);
}

static void end_thread(Loader *loader, const ThreadEndRecord *record) {
    if (record->thread_id == 0)
        return;
    Thread *thread =
        profile_get_thread(loader->profile, record->thread_id + loader->thread_id_base);
    thread->has_ended = true;
    thread->end_ns = loader_update_latest_time(loader, record->time_ns);
}

static void start_sample_interval(Loader *loader, uint64_t time_ns, PointKind kind,
                                  const char *label) {
    Profile *profile = loader->profile;
    SampleInterval sample_interval = {
        .experiment_id = loader->experiment_id,
        .number = profile->sample_intervals->len - loader->sample_interval_id_base,
        .start_ns = time_ns,
        .kind = kind,
        .label = profile_intern_string(profile, label),
    };
    SampleInterval *previous_interval =
        profile_get_sample_interval(profile, loader->sample_interval_id);
    sample_interval.section = *label || loader->sample_interval_id == 0
                                  ? sample_interval.label
                                  : previous_interval->section;
    if (loader->sample_interval_id)
        previous_interval->end_ns = time_ns;
    loader->sample_interval_id = profile->sample_intervals->len;
    g_array_append_val(profile->sample_intervals, sample_interval);
}

/* The first sample interval exists before any record is read, so that every event belongs to one.
 */
static void add_point(Loader *loader, const PointRecord *record) {
    loader_update_latest_time(loader, record->time_ns);
    SampleInterval *sample_interval =
        profile_get_sample_interval(loader->profile, loader->sample_interval_id);
    if (record->kind == POINT_OPEN && sample_interval->number == 1) {
        sample_interval->start_ns = record->time_ns;
        sample_interval->section = sample_interval->label =
            profile_intern_string(loader->profile, record->label);
    } else if (record->kind != POINT_CLOSE) {
        start_sample_interval(loader, record->time_ns, (PointKind)record->kind, record->label);
    }
}

static void add_record(Loader *loader, const Record *record) {
    switch (record->kind) {
    case RECORD_OBJECT:
        loader_add_object(loader, &record->object);
        break;
    case RECORD_CODE:
        loader_add_code(loader, &record->code);
        break;
    case RECORD_LOCATION:
        loader_add_location(loader, &record->location);
        break;
    case RECORD_NAMING:
        loader_add_naming(loader, &record->naming);
        break;
    case RECORD_STACK:
        loader_add_stack(loader, &record->stack);
        break;
    case RECORD_IMAGE:
        add_image(loader, &record->image);
        break;
    case RECORD_IMAGE_END:
        end_image(loader, &record->image_end);
        break;
    case RECORD_THREAD:
        add_thread(loader, &record->thread);
        break;
    case RECORD_THREAD_NAME:
        set_thread_name(loader, &record->thread_name);
        break;
    case RECORD_THREAD_END:
        end_thread(loader, &record->thread_end);
        break;
    case RECORD_POINT:
        add_point(loader, &record->point);
        break;
    case RECORD_SITE:
    case RECORD_SLICE:
    case RECORD_HEAP:
    case RECORD_FREE:
    case RECORD_SCAN:
    case RECORD_LEAK:
    case RECORD_VTABLE:
        loader_add_heap_record(loader, record);
        break;
    case RECORD_CLOCK:
    case RECORD_LOCK:
    case RECORD_WAIT:
    case RECORD_HOLDER:
    case RECORD_DEADLOCK:
    case RECORD_USAGE:
    case RECORD_SEGMENT:
    case RECORD_PAGES:
    case RECORD_NOTE:
        loader_add_event_record(loader, record);
        break;
    case RECORD_KIND_COUNT:
        break;
    }
}

/* Images and threads without an end record end with the experiment. */
static void finish_experiment(Loader *loader) {
    Profile *profile = loader->profile;
    profile_get_experiment(profile, loader->experiment_id)->duration_ns = loader->latest_time_ns;
    profile_get_sample_interval(profile, loader->sample_interval_id)->end_ns =
        loader->latest_time_ns;
    for (uint32_t i = loader->image_id_base + 1; i < profile->images->len; i++)
        if (!profile_get_image(profile, i)->has_ended)
            profile_get_image(profile, i)->end_ns = loader->latest_time_ns;
    for (uint32_t i = loader->thread_id_base + 1; i < profile->threads->len; i++)
        if (!profile_get_thread(profile, i)->has_ended)
            profile_get_thread(profile, i)->end_ns = profile_get_thread_image(profile, i)->end_ns;
    /* Rounded estimates of a sampled heap can sum to a slightly negative value. */
    for (uint32_t i = loader->slice_id_base + 1; i < profile->slices->len; i++) {
        Slice *slice = profile_get_slice(profile, i);
        slice->end_bytes = (Amount)MAX((int64_t)slice->end_bytes, 0);
        slice->peak_bytes = (Amount)MAX((int64_t)slice->peak_bytes, (int64_t)slice->end_bytes);
    }
    stack_order_restore(profile);
    g_clear_pointer(&profile->site_types, site_types_free);
}

static GArray *create_id_map(void) {
    return g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1);
}

static bool read_records(Loader *loader, Reader *reader, const LoadOptions *options,
                         GError **error) {
    const char *path = profile_get_experiment(loader->profile, loader->experiment_id)->path;
    GError *read_error = nullptr;
    const Record *record;
    for (uint64_t record_count = 1; (record = reader_read_record(reader, &read_error));
         record_count++) {
        add_record(loader, record);
        if (record_count % PROGRESS_INTERVAL_RECORDS == 0 && options->report_progress)
            options->report_progress(path, record_count, options->data);
    }
    if (read_error)
        g_propagate_error(error, read_error);
    return !read_error;
}

bool profile_add_experiment(Profile *profile, const char *path, const LoadOptions *options,
                            GError **error) {
    g_autoptr(Reader) reader = reader_open(path, error);
    Manifest *manifest = reader ? manifest_read(path, error) : nullptr;
    if (!manifest)
        return false;
    Experiment experiment = {profile_intern_string(profile, path), options->group_id, manifest,
                             options->is_live};
    g_array_append_val(profile->experiments, experiment);
    profile->group_count = MAX(profile->group_count, options->group_id);

    g_autofree char *archive_path = archive_get_directory(path);
    g_autoptr(GArray) object_ids = create_id_map();
    g_autoptr(GArray) location_ids = create_id_map();
    g_autoptr(GArray) stack_ids = create_id_map();
    g_autoptr(GArray) latest_slice_ids = create_id_map();
    g_autoptr(GArray) code_records =
        g_array_set_size(g_array_new(false, true, sizeof(CodeRecord)), 1);
    Loader loader = {
        .profile = profile,
        .experiment_id = profile->experiments->len - 1,
        .manifest = manifest,
        .archive_path = profile_intern_string(profile, archive_path),
        .object_ids = object_ids,
        .location_ids = location_ids,
        .stack_ids = stack_ids,
        .image_id_base = profile->images->len - 1,
        .thread_id_base = profile->threads->len - 1,
        .sample_interval_id_base = profile->sample_intervals->len - 1,
        .site_id_base = profile->sites->len - 1,
        .slice_id_base = profile->slices->len - 1,
        .lock_id_base = profile->locks->len - 1,
        .code_records = code_records,
        .latest_slice_ids = latest_slice_ids,
    };
    start_sample_interval(&loader, 0, POINT_OPEN, "");
    if (!read_records(&loader, reader, options, error))
        return false;
    profile_get_experiment(profile, loader.experiment_id)->is_complete = reader_is_complete(reader);
    finish_experiment(&loader);
    return true;
}
