/* Determines which parts of glibc's heaps are not roots, by parsing their bytes as a stream. The
 * parser is conservative: unparsable memory remains a root, which can cause a false negative but
 * never a false positive. */
#pragma once

#include "tracer/proc/module_map.h"

typedef struct GlibcHeapParser GlibcHeapParser;

/* Returns the range of the C library, or of the program if that is statically linked. */
Range glibc_heap_find_library_range(const ModuleMap *modules);

/* The parser appends the Ranges that are not roots to `excluded_ranges`, which must outlive it: the
 * whole heaps if `tracks_all_blocks`, which means that the caller has recorded every live block,
 * and otherwise only the free chunks. */
GlibcHeapParser *glibc_heap_parser_new(const Memory *memory, const Maps *maps, Range library_range,
                                       bool tracks_all_blocks, GArray *excluded_ranges);
void glibc_heap_parser_free(GlibcHeapParser *parser);

/* Returns whether `range` is known to contain no root, so that it must be read only if it contains
 * a recorded block. */
bool glibc_heap_is_excluded(const GlibcHeapParser *parser, Range range);

/* Parses `words`, a copy of the `size` bytes at `address`. Precondition: the calls pass whole
 * pages, in ascending order of `address`. */
void glibc_heap_parse_pages(GlibcHeapParser *parser, Address address, const uint64_t *words,
                            size_t size);
