#include "tracer/proc/pagemap.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/procfs.h"

constexpr uint64_t ENTRY_PRESENT = UINT64_C(1) << 63;
constexpr uint64_t ENTRY_SWAPPED = UINT64_C(1) << 62;
constexpr uint64_t ENTRY_FILE_PAGE = UINT64_C(1) << 61;

Pagemap pagemap_open(pid_t tid) {
    return (Pagemap){procfs_open(tid, "pagemap", O_RDONLY)};
}

void pagemap_close(Pagemap *pagemap) {
    if (pagemap->fd >= 0)
        close(pagemap->fd);
}

static void read_entries(const Pagemap *pagemap, Address first_page, uint64_t *entries,
                         size_t page_count) {
    ssize_t read_size = pread(pagemap->fd, entries, page_count * sizeof *entries,
                              (off_t)(first_page / PAGE_BYTES * sizeof *entries));
    for (size_t i = (size_t)MAX(read_size, 0) / sizeof *entries; i < page_count; i++)
        entries[i] = ENTRY_PRESENT;
}

bool pagemap_is_page_present(const Pagemap *pagemap, Address address) {
    uint64_t entry = 0;
    read_entries(pagemap, address, &entry, 1);
    return entry & ENTRY_PRESENT;
}

int pagemap_scan_pages(const Pagemap *pagemap, PageScanRequest *request, PageScanRegion *regions,
                       size_t region_capacity) {
    request->size = sizeof *request;
    request->regions = (uintptr_t)regions;
    request->region_count = region_capacity;
    return ioctl(pagemap->fd, _IOWR('f', 16, PageScanRequest), request);
}

/* Advances `range->start` to the first populated page. Returns false if PAGEMAP_SCAN fails. */
static bool skip_hole(const Pagemap *pagemap, Range *range) {
    PageScanRegion region = {};
    PageScanRequest request = {.range = *range,
                               .max_pages = 1,
                               .any_of_mask = PAGE_CATEGORY_PRESENT | PAGE_CATEGORY_SWAPPED,
                               .return_mask = PAGE_CATEGORY_PRESENT};
    int region_count = pagemap_scan_pages(pagemap, &request, &region, 1);
    if (region_count >= 0)
        range->start = region_count ? region.range.start : range->end;
    return region_count >= 0;
}

bool pagemap_find_populated_ranges(const Pagemap *pagemap, Range range, bool is_shared,
                                   GArray *populated_ranges) {
    /* Reading the entries of `max_linear_scan_bytes` takes about a second. */
    const uint64_t max_linear_scan_bytes = UINT64_C(1) << 40;
    uint64_t entries[4096];
    while (range.start < range.end) {
        bool exceeds_buffer = range.end - range.start > G_N_ELEMENTS(entries) * PAGE_BYTES;
        if (exceeds_buffer && !skip_hole(pagemap, &range) &&
            range.end - range.start > max_linear_scan_bytes)
            return false;
        size_t page_count = MIN(G_N_ELEMENTS(entries), (range.end - range.start) / PAGE_BYTES);
        Address page = range.start;
        range.start += page_count * PAGE_BYTES;
        read_entries(pagemap, page, entries, page_count);
        for (size_t i = 0; i < page_count; i++, page += PAGE_BYTES) {
            if (!(entries[i] & (ENTRY_PRESENT | ENTRY_SWAPPED)) ||
                (!is_shared && (entries[i] & ENTRY_FILE_PAGE)))
                continue;
            if (populated_ranges->len &&
                g_array_index(populated_ranges, Range, populated_ranges->len - 1).end == page)
                g_array_index(populated_ranges, Range, populated_ranges->len - 1).end += PAGE_BYTES;
            else
                g_array_append_vals(populated_ranges, &(Range){page, page + PAGE_BYTES}, 1);
        }
    }
    return true;
}
