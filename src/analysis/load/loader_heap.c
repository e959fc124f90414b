/* Loads sites, slices and leak scans. */
#include "analysis/load/loader.h"

static uint32_t rebase_site_id(const Loader *loader, uint64_t recorded_id) {
    return loader_rebase_id(recorded_id, loader->site_id_base);
}

static void add_site(Loader *loader, const SiteRecord *record) {
    Site site = {
        .size = record->size,
        .class_name = record->kind == SITE_OBJECT
                          ? profile_intern_string(loader->profile, record->class_name)
                          : nullptr,
        .trace_id = loader_intern_trace(loader, record->stack_id),
        .thread_id = loader_rebase_id(record->thread_id, loader->thread_id_base),
        .is_mapping = record->kind == SITE_MAPPING,
    };
    g_array_append_val(loader->profile->sites, site);
    /* The allocator can be in a library that is loaded later. */
    if (site.thread_id && record->kind == SITE_HEAP)
        profile_get_thread_image(loader->profile, site.thread_id)->is_heap_traced = true;
}

static void add_slice(Loader *loader, const SliceRecord *record) {
    Profile *profile = loader->profile;
    if (record->image_id >= loader->latest_slice_ids->len)
        g_array_set_size(loader->latest_slice_ids, record->image_id + 1);
    uint32_t *previous_slice_id =
        &g_array_index(loader->latest_slice_ids, uint32_t, record->image_id);
    Amount live_bytes = profile_get_slice(profile, *previous_slice_id)->end_bytes;
    Slice slice = {
        .time_ns = loader_update_latest_time(loader, record->time_ns),
        .image_id = loader_rebase_id(record->image_id, loader->image_id_base),
        .sample_interval_id = loader->sample_interval_id,
        .peak_bytes = live_bytes,
        .end_bytes = live_bytes,
    };
    *previous_slice_id = profile->slices->len;
    g_array_append_val(profile->slices, slice);
}

/* Converts `block_count` to bytes. `block_count` and the result can be negative, in two's
 * complement. */
static Amount get_signed_bytes(const Profile *profile, const Site *site, Amount block_count) {
    return (int64_t)block_count < 0 ? -profile_get_site_amount(profile, site, -block_count, true)
                                    : profile_get_site_amount(profile, site, block_count, true);
}

/* The slice's heap sizes are summed from its changes instead of copied from its record, so that
 * they estimate the whole heap if that was sampled. */
static void add_change(Loader *loader, HeapChange *change) {
    Profile *profile = loader->profile;
    change->slice_id = profile->slices->len - 1;
    if (change->allocation_slice_id == 0)
        change->allocation_slice_id = change->slice_id;
    const Site *site = profile_get_site(profile, change->site_id);
    if (site->class_name)
        change->freed_count = change->allocated_count;
    /* Each group of 64 consecutive sites is in one shard, because their sums share cache lines. */
    heap_log_append_change(profile->heap_logs[change->site_id / 64 % SHARD_COUNT], change);

    Amount net_count = change->allocated_count - change->freed_count;
    if ((net_count == 0 && change->peak_extra_count == 0) || site->is_mapping)
        return;
    Slice *slice = profile_get_slice(profile, change->slice_id);
    Amount net_bytes = get_signed_bytes(profile, site, net_count);
    slice->end_bytes += net_bytes;
    slice->peak_bytes +=
        net_bytes + get_signed_bytes(profile, site, (Amount)change->peak_extra_count);
}

static void add_scan(Loader *loader, const ScanRecord *record) {
    Profile *profile = loader->profile;
    profile->scan_count++;
    if (record->image_id == 0)
        return;
    Image *image =
        profile_get_image(profile, loader_rebase_id(record->image_id, loader->image_id_base));
    image->latest_scan_id = profile->scan_count;
    image->scan_time_ns = loader_update_latest_time(loader, record->time_ns);
}

void loader_add_heap_record(Loader *loader, const Record *record) {
    Profile *profile = loader->profile;
    switch (record->kind) {
    case RECORD_SITE:
        add_site(loader, &record->site);
        break;
    case RECORD_SLICE:
        add_slice(loader, &record->slice);
        break;
    case RECORD_HEAP:
        add_change(loader, &(HeapChange){.site_id = rebase_site_id(loader, record->heap.site_id),
                                         .allocated_count = record->heap.allocated_count,
                                         .freed_count = record->heap.freed_count,
                                         .temporary_count = record->heap.temporary_count,
                                         .realloc_growth_count = record->heap.realloc_growth_count,
                                         .peak_extra_count = record->heap.peak_extra_count});
        break;
    case RECORD_FREE:
        add_change(loader, &(HeapChange){.site_id = rebase_site_id(loader, record->free.site_id),
                                         .allocation_slice_id = loader_rebase_id(
                                             record->free.slice_id, loader->slice_id_base),
                                         .freed_count = record->free.block_count});
        break;
    case RECORD_SCAN:
        add_scan(loader, &record->scan);
        break;
    case RECORD_LEAK: {
        LeakEvent leak = {profile->scan_count, rebase_site_id(loader, record->leak.site_id),
                          loader_rebase_id(record->leak.slice_id, loader->slice_id_base),
                          record->leak.direct_count, record->leak.indirect_count};
        g_array_append_val(profile->leaks, leak);
        break;
    }
    case RECORD_VTABLE: {
        VtableEvent vtable = {rebase_site_id(loader, record->vtable.site_id),
                              loader_map_id(loader->location_ids, record->vtable.location_id),
                              record->vtable.block_count};
        g_array_append_val(profile->vtables, vtable);
        break;
    }
    default:
        g_assert_not_reached();
    }
}
