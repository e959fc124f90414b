#include "collector/usage/address_space_sampler.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/procfs.h"
#include "tracer/control/suspend.h"
#include "tracer/proc/dirty_pages.h"

struct AddressSpaceSampler {
    RecordedProcess *image;
    DirtyPageTracker dirty_page_tracker;
    bool are_references_cleared; /* at the start of the current sample interval */
};

/* Sorted Ranges, which are consumed in address order together with the segments. */
typedef struct {
    GArray *ranges;
    guint next_index;
} RangeQueue;

static void range_queue_clear(RangeQueue *queue) {
    g_array_unref(queue->ranges);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RangeQueue, range_queue_clear)

static RangeQueue range_queue_new(void) {
    return (RangeQueue){g_array_new(FALSE, FALSE, sizeof(Range))};
}

/* Returns the runs of pages of `segment` that are in the ranges of `queue`, as PagesRecords, and
 * advances `queue` past the ranges that end within or before `segment`. */
static GArray *pop_page_runs(RangeQueue *queue, Range segment) {
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(PagesRecord));
    for (; queue->next_index < queue->ranges->len; queue->next_index++) {
        Range range = g_array_index(queue->ranges, Range, queue->next_index);
        Address start = MAX(range.start, segment.start), end = MIN(range.end, segment.end);
        PagesRecord run = {(start - segment.start) / PAGE_BYTES, (end - start) / PAGE_BYTES};
        if (start < end)
            g_array_append_val(runs, run);
        if (range.end > segment.end)
            break;
    }
    return runs;
}

static bool clear_references(pid_t tid) {
    int fd = procfs_open(tid, "clear_refs", O_WRONLY);
    if (fd < 0)
        return false;
    bool is_cleared = write(fd, "1", 1) == 1;
    close(fd);
    return is_cleared;
}

/* Also appends the ranges of the previous interval to `written_ranges` and `unknown_ranges`. */
static void start_sample_interval(AddressSpaceSampler *sampler, RangeQueue *written_ranges,
                                  RangeQueue *unknown_ranges) {
    const RecordedProcess *image = sampler->image;
    sampler->are_references_cleared = clear_references(process_get_live_tid(image->process));
    dirty_pages_collect_ranges(&sampler->dirty_page_tracker, image->process, written_ranges->ranges,
                               unknown_ranges->ranges);
}

AddressSpaceSampler *address_space_sampler_new(RecordedProcess *image) {
    Process *process = image->process;
    if (!image->recording->settings.is_address_space_enabled || process->shares_memory)
        return nullptr;
    AddressSpaceSampler *sampler = g_new0(AddressSpaceSampler, 1);
    sampler->image = image;
    g_autoptr(GError) error = nullptr;
    g_auto(RangeQueue) written_ranges = range_queue_new(), unknown_ranges = range_queue_new();
    suspend_address_space(process, SUSPEND_AT_LEAST_ONE);
    bool is_open = dirty_pages_open(&sampler->dirty_page_tracker, process, &error);
    start_sample_interval(sampler, &written_ranges, &unknown_ranges);
    suspend_resume_address_space(process);
    g_prefix_error(&error, "the modified pages of process %d are not recorded: ", process->pid);
    if (!is_open && !process->has_ended)
        recorded_process_add_note(image, NOTE_WARNING, error->message);
    return sampler;
}

void address_space_sampler_free(AddressSpaceSampler *sampler) {
    dirty_pages_close(&sampler->dirty_page_tracker);
    g_free(sampler);
}

static uint64_t get_access_flags(const Mapping *mapping) {
    return (mapping->is_readable ? SEGMENT_READ : 0) | (mapping->is_writable ? SEGMENT_WRITE : 0) |
           (mapping->is_executable ? SEGMENT_EXECUTE : 0) |
           (mapping->is_shared ? SEGMENT_SHARED : 0);
}

/* Registration with userfaultfd prevents the kernel from merging a heap's mapping with its
 * extensions. */
static bool can_merge(const Mapping *segment, const Mapping *next_mapping) {
    return segment->range.end == next_mapping->range.start && !segment->inode &&
           !next_mapping->inode && get_access_flags(segment) == get_access_flags(next_mapping) &&
           strcmp(segment->name, next_mapping->name) == 0;
}

/* Returns the segment that starts with the mapping at `*mapping_index`, and advances
 * `*mapping_index` past it. */
static Mapping merge_next_segment(const Maps *maps, size_t *mapping_index) {
    Mapping segment = maps->mappings[(*mapping_index)++];
    while (*mapping_index < maps->mapping_count &&
           can_merge(&segment, &maps->mappings[*mapping_index])) {
        const Mapping *mapping = &maps->mappings[(*mapping_index)++];
        segment.range.end = mapping->range.end;
        segment.resident_bytes += mapping->resident_bytes;
        segment.referenced_bytes += mapping->referenced_bytes;
    }
    return segment;
}

void address_space_sampler_record_segments(AddressSpaceSampler *sampler, const Maps *maps) {
    if (!sampler || maps->mapping_count == 0)
        return;
    const RecordedProcess *image = sampler->image;
    bool are_references_known = sampler->are_references_cleared;
    g_auto(RangeQueue) written_ranges = range_queue_new(), unknown_ranges = range_queue_new();
    start_sample_interval(sampler, &written_ranges, &unknown_ranges);
    for (size_t mapping_index = 0; mapping_index < maps->mapping_count;) {
        Mapping segment = merge_next_segment(maps, &mapping_index);
        if (mapping_is_injected(&segment, INJECTED_MAPPING_PREFIX))
            continue;
        g_autoptr(GArray) written_runs = pop_page_runs(&written_ranges, segment.range);
        g_autoptr(GArray) unknown_runs = pop_page_runs(&unknown_ranges, segment.range);
        int64_t modified_page_count = unknown_runs->len ? -1 : 0;
        for (guint i = 0; !unknown_runs->len && i < written_runs->len; i++)
            modified_page_count += (int64_t)g_array_index(written_runs, PagesRecord, i).page_count;
        /* The CPU sets a page's accessed bit only on a TLB miss, so smaps can undercount. */
        int64_t referenced_page_count =
            MAX((int64_t)(segment.referenced_bytes / PAGE_BYTES), modified_page_count);
        RECORD(image->recording, RECORD_SEGMENT,
               .segment = {image->id, segment.range.start, segment.range.end - segment.range.start,
                           get_access_flags(&segment),
                           (int64_t)(segment.resident_bytes / PAGE_BYTES),
                           are_references_known ? referenced_page_count : -1, modified_page_count,
                           segment.name});
        for (guint i = 0; !unknown_runs->len && i < written_runs->len; i++)
            RECORD(image->recording, RECORD_PAGES,
                   .pages = g_array_index(written_runs, PagesRecord, i));
    }
}
