/* Loads clock samples, locks, waits, usage statistics, segments and notes. */
#include "analysis/load/loader.h"

static uint32_t rebase_thread_id(const Loader *loader, uint64_t recorded_id) {
    return loader_rebase_id(recorded_id, loader->thread_id_base);
}

static void add_clock_sample(Loader *loader, const ClockRecord *record) {
    ClockEvent event = {
        .time_ns = loader_update_latest_time(loader, record->time_ns),
        .duration_ns = record->duration_ns,
        .lock_id = loader_rebase_id(record->lock_id, loader->lock_id_base),
        .thread_id = rebase_thread_id(loader, record->thread_id),
        .trace_id = loader_intern_trace(loader, record->stack_id),
        .sample_interval_id = loader->sample_interval_id,
        .cpu = (uint16_t)MIN(record->cpu, UINT16_MAX),
        .state = (uint8_t)record->state,
    };
    g_array_append_val(loader->profile->clock_samples, event);
}

static void add_lock(Loader *loader, const LockRecord *record) {
    Lock lock = {
        .image_id = loader_rebase_id(record->image_id, loader->image_id_base),
        .kind = (LockKind)record->kind,
        .location_id = loader_map_id(loader->location_ids, record->location_id),
        .address = record->address,
        .name = *record->name ? profile_intern_string(loader->profile, record->name) : nullptr,
    };
    g_array_append_val(loader->profile->locks, lock);
}

static void add_wait(Loader *loader, const WaitRecord *record) {
    WaitEvent event = {
        .time_ns = loader_update_latest_time(loader, record->time_ns),
        .duration_ns = record->duration_ns,
        .thread_id = rebase_thread_id(loader, record->thread_id),
        .trace_id = loader_intern_trace(loader, record->stack_id),
        .sample_interval_id = loader->sample_interval_id,
        .lock_id = loader_rebase_id(record->lock_id, loader->lock_id_base),
    };
    g_array_append_val(loader->profile->waits, event);
}

static void add_holder(Loader *loader, const HolderRecord *record) {
    HolderEvent event = {
        .duration_ns = record->duration_ns,
        .wait_index = loader->profile->waits->len - 1,
        .thread_id = rebase_thread_id(loader, record->thread_id),
        .trace_id = loader_intern_trace(loader, record->stack_id),
    };
    g_array_append_val(loader->profile->holders, event);
}

static void add_deadlock(Loader *loader, const DeadlockRecord *record) {
    DeadlockEvent event = {
        .time_ns = loader_update_latest_time(loader, record->time_ns),
        .thread_id = rebase_thread_id(loader, record->thread_id),
        .trace_id = loader_intern_trace(loader, record->stack_id),
        .lock_id = loader_rebase_id(record->lock_id, loader->lock_id_base),
        .owner_thread_id = rebase_thread_id(loader, record->owner_thread_id),
    };
    g_array_append_val(loader->profile->deadlocks, event);
}

static void add_usage(Loader *loader, const UsageRecord *record) {
    UsageEvent event = {loader_rebase_id(record->image_id, loader->image_id_base),
                        loader->sample_interval_id, (UsageKind)record->kind, record->value};
    g_array_append_val(loader->profile->usage, event);
}

static void add_segment(Loader *loader, const SegmentRecord *record) {
    Profile *profile = loader->profile;
    SegmentEvent event = {*record, loader->sample_interval_id,
                          .first_run_index = profile->page_runs->len};
    event.segment.image_id = loader_rebase_id(record->image_id, loader->image_id_base);
    event.segment.name = profile_intern_string(profile, record->name);
    g_array_append_val(profile->segments, event);
}

static void add_pages(Profile *profile, const PagesRecord *record) {
    g_array_append_vals(profile->page_runs, record, 1);
    g_array_index(profile->segments, SegmentEvent, profile->segments->len - 1).run_count++;
}

static void add_note(Loader *loader, const NoteRecord *record) {
    Profile *profile = loader->profile;
    NoteEvent event = {loader->experiment_id, *record};
    event.note.image_id = loader_rebase_id(record->image_id, loader->image_id_base);
    event.note.text = profile_intern_string(profile, record->text);
    g_array_append_val(profile->notes, event);
    Image *image = profile_get_image(profile, event.note.image_id);
    if (record->kind == NOTE_HEAP_UNTRACED)
        image->is_heap_traced = false;
    Language language = language_find_by_note((NoteKind)record->kind);
    if (language != LANGUAGE_OTHER && record->image_id) {
        image->language = language;
        image->object_sample_bytes = record->value;
        loader->profile->has_estimates |= record->value != 0;
    }
}

void loader_add_event_record(Loader *loader, const Record *record) {
    switch (record->kind) {
    case RECORD_CLOCK:
        add_clock_sample(loader, &record->clock);
        break;
    case RECORD_LOCK:
        add_lock(loader, &record->lock);
        break;
    case RECORD_WAIT:
        add_wait(loader, &record->wait);
        break;
    case RECORD_HOLDER:
        add_holder(loader, &record->holder);
        break;
    case RECORD_DEADLOCK:
        add_deadlock(loader, &record->deadlock);
        break;
    case RECORD_USAGE:
        add_usage(loader, &record->usage);
        break;
    case RECORD_SEGMENT:
        add_segment(loader, &record->segment);
        break;
    case RECORD_PAGES:
        add_pages(loader->profile, &record->pages);
        break;
    case RECORD_NOTE:
        add_note(loader, &record->note);
        break;
    default:
        g_assert_not_reached();
    }
}
