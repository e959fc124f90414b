#include "tracer/proc/dirty_pages.h"

#include <errno.h>
#include <linux/userfaultfd.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/procfs.h"
#include "tracer/control/suspend.h"
#include "tracer/patch/inject.h"
#include "tracer/proc/maps.h"
#include "tracer/proc/pagemap.h"

/* UFFD_FEATURE_* flags of Linux 6.7, declared here because older kernel headers lack them. */
enum { FEATURE_WP_UNPOPULATED = 1 << 13, FEATURE_WP_ASYNC = 1 << 15 };

/* A registered mapping does not merge with a new adjacent one, and vm.max_map_count is about 65,000
 * by default. */
constexpr int MAX_MAPPING_COUNT = 16000;

/* Protecting shared memory allocates page tables for all of it, used or not: 2 MiB for
 * MAX_SHARED_BYTES. */
constexpr int MAX_SHARED_BYTES = 1 << 30;

static bool has_seccomp(const Process *process) {
    FOR_EACH_POINTER (const Thread, thread, process->threads) {
        if (thread_is_live(thread) && procfs_read_status_field(thread->tid, "Seccomp"))
            return true;
    }
    return false;
}

/* A userfaultfd controls the memory of the process that creates it, so `thread` must create it.
 * Returns the tracer's duplicate, or minus an errno. */
static int create_userfaultfd(Thread *thread) {
    g_auto(Injection) injection = INJECTION(thread);
    int target_fd = inject_create_userfaultfd(&injection);
    return target_fd < 0 ? target_fd : process_duplicate_fd(thread->process, target_fd);
}

bool dirty_pages_open(DirtyPageTracker *tracker, Process *process, GError **error) {
    *tracker = (DirtyPageTracker){-1, .open_time_ns = time_get_monotonic_ns()};
    Thread *thread = suspend_find_stopped_thread(process);
    if (process->is_32_bit)
        return FAIL(error, "the target is a 32-bit program");
    if (!thread)
        return FAIL(error, "none of the target's %u threads can be stopped", process->threads->len);
    if (has_seccomp(process))
        return FAIL(error, "the target's seccomp filter might kill it on a userfaultfd() call");
    int fd = create_userfaultfd(thread);
    if (fd < 0)
        return FAIL(error, "cannot create or duplicate a userfaultfd in the target: %s",
                    g_strerror(-fd));
    tracker->userfault_fd = fd;
    tracker->registered_ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    struct uffdio_api api = {UFFD_API, FEATURE_WP_UNPOPULATED | FEATURE_WP_ASYNC};
    if (ioctl(fd, UFFDIO_API, &api) == 0)
        return true;
    dirty_pages_close(tracker);
    return FAIL(error,
                "asynchronous write protection (UFFD_FEATURE_WP_ASYNC) needs Linux 6.7 or later");
}

void dirty_pages_close(DirtyPageTracker *tracker) {
    if (tracker->userfault_fd >= 0)
        close(tracker->userfault_fd);
    tracker->userfault_fd = -1;
    g_clear_pointer(&tracker->registered_ranges, g_array_unref);
}

/* Appends the matching Ranges to `written_ranges`, unless it is null. */
static bool scan_written_pages(const Pagemap *pagemap, PageScanRequest request,
                               GArray *written_ranges) {
    PageScanRegion regions[512];
    request.return_mask = PAGE_CATEGORY_WRITTEN;
    for (; request.range.start < request.range.end; request.range.start = request.walk_end) {
        int region_count = pagemap_scan_pages(pagemap, &request, regions, G_N_ELEMENTS(regions));
        if (region_count < 0 || request.walk_end <= request.range.start)
            return false;
        for (int i = 0; written_ranges && i < region_count; i++)
            g_array_append_val(written_ranges, regions[i].range);
    }
    return true;
}

/* Includes read-only anonymous memory, because a JIT compiler makes its code writable
 * temporarily. */
static bool may_be_written(const Mapping *mapping) {
    return !mapping_is_injected(mapping, INJECTED_MAPPING_PREFIX) &&
           (mapping->is_writable || (!mapping->inode && !g_str_has_prefix(mapping->name, "[v")));
}

static bool is_trackable(const Mapping *mapping) {
    return may_be_written(mapping) &&
           !(mapping->is_shared && mapping->range.end - mapping->range.start > MAX_SHARED_BYTES);
}

/* A mapping is registered as a whole, so testing its first page suffices. The lookup in
 * `registered_ranges` excludes mappings that the program registered with its own userfaultfd. */
static bool is_registered(const DirtyPageTracker *tracker, const Pagemap *pagemap,
                          const Mapping *mapping) {
    Address start = mapping->range.start;
    return tracker->registered_ranges->len &&
           bsearch(&start, tracker->registered_ranges->data, tracker->registered_ranges->len,
                   sizeof(Range), range_compare_address) &&
           scan_written_pages(pagemap,
                              (PageScanRequest){.flags = PAGE_SCAN_REQUIRE_ASYNC_PROTECTION,
                                                .range = {start, start + PAGE_BYTES}},
                              nullptr);
}

/* In private memory, unpopulated pages stay unprotected. A read maps the zero page or the file's
 * page and a write maps a private page, so even a new mapping is counted correctly. In shared
 * memory, a page that was read is indistinguishable from a written one unless it was already
 * protected. */
static bool scan_and_protect_mapping(const Pagemap *pagemap, const Mapping *mapping,
                                     GArray *written_ranges) {
    PageScanRequest request = {.flags =
                                   PAGE_SCAN_WRITE_PROTECT | PAGE_SCAN_REQUIRE_ASYNC_PROTECTION,
                               .range = mapping->range,
                               .required_mask = PAGE_CATEGORY_WRITTEN};
    if (!mapping->is_shared) {
        request.inverted_mask = PAGE_CATEGORY_FILE | PAGE_CATEGORY_ZERO;
        request.required_mask |= request.inverted_mask;
        request.any_of_mask = PAGE_CATEGORY_PRESENT | PAGE_CATEGORY_SWAPPED;
    }
    return scan_written_pages(pagemap, request, written_ranges);
}

/* Fails, changing nothing, if the program has registered `range` with its own userfaultfd. */
static bool register_range(const DirtyPageTracker *tracker, Range range) {
    struct uffdio_register request = {{range.start, range.end - range.start},
                                      UFFDIO_REGISTER_MODE_WP};
    return ioctl(tracker->userfault_fd, UFFDIO_REGISTER, &request) == 0;
}

/* Precondition: if `can_register`, the address space is suspended. Otherwise a mapping that is
 * resized concurrently would be split in two, and mremap fails on a range that spans both parts. */
static void collect_ranges(DirtyPageTracker *tracker, const Maps *maps, const Pagemap *pagemap,
                           bool can_register, GArray *written_ranges, GArray *unknown_ranges) {
    GArray *registered_ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    for (const Mapping *mapping = maps->mappings; mapping < maps->mappings + maps->mapping_count;
         mapping++) {
        if (!may_be_written(mapping))
            continue;
        bool was_registered = is_registered(tracker, pagemap, mapping);
        bool is_tracked = was_registered || (can_register && is_trackable(mapping) &&
                                             register_range(tracker, mapping->range));
        bool has_known_state =
            was_registered || !(mapping->is_shared || tracker->has_unregistered_mappings);
        if (is_tracked)
            g_array_append_val(registered_ranges, mapping->range);
        if (!(is_tracked &&
              scan_and_protect_mapping(pagemap, mapping,
                                       has_known_state ? written_ranges : nullptr) &&
              has_known_state))
            g_array_append_val(unknown_ranges, mapping->range);
    }
    g_array_unref(tracker->registered_ranges);
    tracker->registered_ranges = registered_ranges;
}

static bool has_new_mapping(const DirtyPageTracker *tracker, const Maps *maps,
                            const Pagemap *pagemap) {
    for (const Mapping *mapping = maps->mappings; mapping < maps->mappings + maps->mapping_count;
         mapping++)
        if (is_trackable(mapping) && !is_registered(tracker, pagemap, mapping))
            return true;
    return false;
}

/* Limits suspension to one second plus 5% of the elapsed time, because stopping thousands of
 * threads at every sample point could starve the process. */
static bool can_suspend(const DirtyPageTracker *tracker, const Maps *maps) {
    return maps->mapping_count <= MAX_MAPPING_COUNT &&
           tracker->suspended_ns <= SECOND + (time_get_monotonic_ns() - tracker->open_time_ns) / 20;
}

void dirty_pages_collect_ranges(DirtyPageTracker *tracker, Process *process, GArray *written_ranges,
                                GArray *unknown_ranges) {
    pid_t tid = process_get_live_tid(process);
    g_autoptr(Maps) maps = tracker->userfault_fd >= 0 ? maps_read(tid) : nullptr;
    if (!maps || maps->mapping_count == 0) {
        g_array_append_vals(unknown_ranges, &(Range){0, UINT64_MAX}, 1);
        return;
    }
    g_auto(Pagemap) pagemap = pagemap_open(tid);
    bool has_unregistered_mappings = has_new_mapping(tracker, maps, &pagemap);
    if (!has_unregistered_mappings || !can_suspend(tracker, maps)) {
        collect_ranges(tracker, maps, &pagemap, false, written_ranges, unknown_ranges);
        tracker->has_unregistered_mappings = has_unregistered_mappings;
        return;
    }
    uint64_t start_time_ns = time_get_monotonic_ns();
    suspend_address_space(process, SUSPEND_IF_RESTARTABLE);
    g_autoptr(Maps) suspended_maps = maps_read(process_get_live_tid(process));
    collect_ranges(tracker, suspended_maps, &pagemap, true, written_ranges, unknown_ranges);
    suspend_resume_address_space(process);
    tracker->has_unregistered_mappings = false;
    tracker->suspended_ns += time_get_monotonic_ns() - start_time_ns;
}
