/* Parses the mappings of a process from /proc/PID/maps and smaps. */
#pragma once

#include "arch/x86_64/page.h"
#include "base/error.h"
#include "base/for_each.h"
#include "base/time.h"

typedef struct {
    Range range;
    bool is_readable, is_writable, is_executable, is_shared;
    uint64_t offset;
    uint64_t inode;
    const char *name; /* "" for anonymous memory */
    /* Set only by maps_read_detailed(). */
    uint64_t resident_bytes;
    uint64_t referenced_bytes;
} Mapping;

typedef struct {
    Mapping *mappings; /* sorted by address */
    size_t mapping_count;
    char *text; /* the file's contents, into which the names point */
} Maps;

/* maps_read() and maps_read_detailed() read /proc/`tid`/maps and smaps, respectively. The result
 * has no mappings if `tid` has exited. */
Maps *maps_read(pid_t tid);
Maps *maps_read_detailed(pid_t tid);
void maps_free(Maps *maps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Maps, maps_free)

/* Returns the mapping that contains `address`, or null. */
const Mapping *maps_find_mapping(const Maps *maps, Address address);

/* The name prefix of every memfd that perfdbg maps into a target. */
#define INJECTED_MAPPING_PREFIX "perfdbg-"

/* Returns whether `mapping` is of a memfd whose name starts with `name_prefix`. */
bool mapping_is_injected(const Mapping *mapping, const char *name_prefix);

/* A bsearch() comparator for an Address key and sorted elements that start with a Range. */
int range_compare_address(const void *address, const void *range);
