/* Maps address ranges, which may overlap, to values. */
#pragma once

#include <stdint.h>

typedef struct RangeMap RangeMap;

RangeMap *range_map_new(void);
void range_map_free(RangeMap *map);

/* Maps [`start`, `end`) to `value`. Ignores an empty range. Add all ranges before the first lookup.
 */
void range_map_add(RangeMap *map, uint64_t start, uint64_t end, void *value);

/* Returns the value of the range that contains `address`, or null. Among overlapping ranges,
 * selects the one with the highest start, and then the one added first. */
void *range_map_find(RangeMap *map, uint64_t address);
