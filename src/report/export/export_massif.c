/* Exports massif's text format, for ms_print and massif-visualizer: snapshots of the heap over
 * time. */
#include <inttypes.h>

#include "analysis/heap/heap.h"
#include "report/export/export.h"
#include "report/export/export_massif_tree.h"

/* massif's defaults: at most 100 snapshots in total, and stacks in every tenth. */
constexpr int MAX_REGULAR_SNAPSHOTS = 96;
constexpr int DETAILED_SNAPSHOT_INTERVAL = 10;

typedef struct {
    Export *export;
    uint32_t peak_slice_id; /* reset to 0 once the peak snapshot is written */
    Amount *live_blocks;    /* at the current slice, indexed by site id */
    unsigned snapshot_count;
} MassifWriter;

/* `bytes` is indexed by trace id, and is used only if `tree_kind` is not null. */
static void write_snapshot(MassifWriter *writer, uint64_t time_ns, Amount total_bytes,
                           const Amount *bytes, const char *tree_kind) {
    fprintf(writer->export->stream,
            "#-----------\nsnapshot=%u\n#-----------\ntime=%" PRIu64 "\nmem_heap_B=%" PRIu64
            "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
            writer->snapshot_count++, time_ns / 1000000, total_bytes,
            tree_kind ? tree_kind : "empty");
    if (tree_kind)
        export_write_massif_tree(writer->export, bytes, total_bytes);
}

static void write_current_snapshot(MassifWriter *writer, const Slice *slice, bool is_detailed) {
    const View *view = writer->export->view;
    const Profile *profile = view->profile;
    g_autofree Amount *bytes =
        is_detailed ? g_new0(Amount, profile_get_trace_count(profile)) : nullptr;
    Amount total_bytes = 0;
    for (uint32_t site_id = 1; site_id < profile->sites->len; site_id++) {
        const Site *site = profile_get_site(profile, site_id);
        if ((int64_t)writer->live_blocks[site_id] <= 0 || site->is_mapping ||
            !view_has_trace(view, site->thread_id, site->trace_id))
            continue;
        const Image *image = profile_get_thread_image(profile, site->thread_id);
        if (image != profile_get_image(profile, slice->image_id) && image->has_ended &&
            image->end_ns < slice->time_ns)
            continue;
        Amount live_bytes =
            profile_get_site_amount(profile, site, writer->live_blocks[site_id], true);
        total_bytes += live_bytes;
        if (bytes)
            bytes[site->trace_id] += live_bytes;
    }
    write_snapshot(writer, slice->time_ns, total_bytes, bytes, is_detailed ? "detailed" : nullptr);
}

/* Writes the peak snapshot if it is pending and not later than `slice_id`. */
static void write_peak_snapshot(MassifWriter *writer, uint32_t slice_id) {
    Export *export = writer->export;
    if (!writer->peak_slice_id || writer->peak_slice_id > slice_id)
        return;
    write_snapshot(writer, profile_get_slice(export->profile, writer->peak_slice_id)->time_ns,
                   view_get_total(export->view, METRIC_BPEAK),
                   view_get_amounts(export->view, METRIC_BPEAK), "peak");
    writer->peak_slice_id = 0;
}

/* Divides the selected time into equal buckets, and returns the id of the last selected slice in
 * each. */
static GArray *select_snapshot_slices(const View *view) {
    g_autoptr(GArray) selected_ids = g_array_new(false, false, sizeof(uint32_t));
    uint64_t start_ns = UINT64_MAX, end_ns = 0;
    for (uint32_t slice_id = 1; slice_id < view->profile->slices->len; slice_id++) {
        const Slice *slice = profile_get_slice(view->profile, slice_id);
        if (!view->selected_images[slice->image_id] ||
            !view_has_time(view, slice->sample_interval_id, slice->time_ns))
            continue;
        g_array_append_val(selected_ids, slice_id);
        start_ns = MIN(start_ns, slice->time_ns);
        end_ns = MAX(end_ns, slice->time_ns);
    }
    GArray *slice_ids = g_array_new(false, false, sizeof(uint32_t));
    uint64_t bucket_ns = (end_ns - start_ns) / MAX_REGULAR_SNAPSHOTS + 1, last_bucket = 0;
    FOR_EACH (const uint32_t, slice_id, selected_ids) {
        uint64_t bucket =
            (profile_get_slice(view->profile, *slice_id)->time_ns - start_ns) / bucket_ns;
        if (slice_ids->len && bucket <= last_bucket)
            g_array_set_size(slice_ids, slice_ids->len - 1);
        g_array_append_vals(slice_ids, slice_id, 1);
        last_bucket = MAX(last_bucket, bucket);
    }
    return slice_ids;
}

void export_write_massif(Export *export) {
    g_autofree char *title = export_get_title(export);
    fprintf(export->stream, "desc: perfdbg " PERFDBG_VERSION "\ncmd: %s\ntime_unit: ms\n", title);
    g_autoptr(GArray) slice_ids = select_snapshot_slices(export->view);
    g_autofree Amount *live_blocks = g_new0(Amount, export->profile->sites->len);
    MassifWriter writer = {export, .peak_slice_id = heap_find_peak_slice(export->view, 1),
                           .live_blocks = live_blocks};
    write_snapshot(&writer, 0, 0, nullptr, nullptr);
    HeapReplay replays[SHARD_COUNT];
    for (unsigned shard = 0; shard < SHARD_COUNT; shard++)
        replays[shard] = heap_log_start_replay(export->profile->heap_logs[shard]);
    for (guint i = 1; i <= slice_ids->len; i++) {
        uint32_t slice_id = g_array_index(slice_ids, uint32_t, i - 1);
        for (HeapReplay *replay = replays; replay < replays + SHARD_COUNT; replay++)
            for (const HeapChange *change; (change = heap_replay_read_change(replay, slice_id));)
                live_blocks[change->site_id] += change->allocated_count - change->freed_count;
        write_peak_snapshot(&writer, slice_id);
        write_current_snapshot(&writer, profile_get_slice(export->profile, slice_id),
                               i % DETAILED_SNAPSHOT_INTERVAL == 0 || i == slice_ids->len);
    }
}
