/* Queries the state of a process's pages through /proc/PID/pagemap. */
#pragma once

#include "arch/x86_64/page.h"
#include "base/error.h"
#include "base/for_each.h"
#include "base/time.h"

typedef struct {
    int fd;
} Pagemap;

/* Opens the pagemap of `tid`. If that fails, no entry can be read. */
Pagemap pagemap_open(pid_t tid);
void pagemap_close(Pagemap *pagemap);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pagemap, pagemap_close)

/* Returns whether the page at `address` is resident, or true if its entry cannot be read. */
bool pagemap_is_page_present(const Pagemap *pagemap, Address address);

/* Appends to `populated_ranges` the Ranges of pages in `range` that are resident or swapped out.
 * Omits unmodified file pages unless `is_shared`. Pages whose entries cannot be read are treated as
 * resident. Returns false if the search would take seconds, as it does for terabytes before
 * Linux 6.7. */
[[nodiscard]] bool pagemap_find_populated_ranges(const Pagemap *pagemap, Range range,
                                                 bool is_shared, GArray *populated_ranges);

/* The PAGEMAP_SCAN ioctl of Linux 6.7, declared here because older kernel headers lack it. */
enum { PAGE_SCAN_WRITE_PROTECT = 1, PAGE_SCAN_REQUIRE_ASYNC_PROTECTION = 2 };
enum {
    PAGE_CATEGORY_WRITTEN = 1 << 1,
    PAGE_CATEGORY_FILE = 1 << 2,
    PAGE_CATEGORY_PRESENT = 1 << 3,
    PAGE_CATEGORY_SWAPPED = 1 << 4,
    PAGE_CATEGORY_ZERO = 1 << 5,
};

/* struct pm_scan_arg */
typedef struct {
    uint64_t size, flags;
    Range range;
    uint64_t walk_end, regions, region_count, max_pages;
    uint64_t inverted_mask, required_mask, any_of_mask, return_mask;
} PageScanRequest;

/* struct page_region */
typedef struct {
    Range range;
    uint64_t categories;
} PageScanRegion;

/* Issues one PAGEMAP_SCAN. Sets the `size`, `regions` and `region_count` of `request` itself.
 * Returns the number of `regions` filled, or -1. */
int pagemap_scan_pages(const Pagemap *pagemap, PageScanRequest *request, PageScanRegion *regions,
                       size_t region_capacity);
