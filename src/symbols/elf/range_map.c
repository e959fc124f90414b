#include "symbols/elf/range_map.h"

#include <glib.h>

typedef struct {
    uint64_t start;
    uint64_t end;
    void *value;
    unsigned insertion_index;
    /* The 1-based position of the nearest earlier range that ends later, or 0. */
    unsigned enclosing_position;
} RangeEntry;

struct RangeMap {
    GArray *ranges;
    bool is_sorted;
};

RangeMap *range_map_new(void) {
    RangeMap *map = g_new(RangeMap, 1);
    *map = (RangeMap){g_array_new(false, false, sizeof(RangeEntry)), true};
    return map;
}

void range_map_free(RangeMap *map) {
    if (!map)
        return;
    g_array_unref(map->ranges);
    g_free(map);
}

void range_map_add(RangeMap *map, uint64_t start, uint64_t end, void *value) {
    if (start >= end)
        return;
    RangeEntry range = {start, end, value, map->ranges->len};
    g_array_append_val(map->ranges, range);
    map->is_sorted = false;
}

static int compare_ranges(const void *left, const void *right) {
    const RangeEntry *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->insertion_index > b->insertion_index ? -1 : 1;
}

static void sort_ranges(RangeMap *map) {
    g_array_sort(map->ranges, compare_ranges);
    RangeEntry *ranges = (RangeEntry *)map->ranges->data;
    for (unsigned i = 0; i < map->ranges->len; i++) {
        unsigned enclosing_position = i;
        while (enclosing_position && ranges[enclosing_position - 1].end <= ranges[i].end)
            enclosing_position = ranges[enclosing_position - 1].enclosing_position;
        ranges[i].enclosing_position = enclosing_position;
    }
    map->is_sorted = true;
}

void *range_map_find(RangeMap *map, uint64_t address) {
    if (!map->is_sorted)
        sort_ranges(map);
    const RangeEntry *ranges = (const RangeEntry *)map->ranges->data;
    unsigned position = 0; /* 1-based, of the last range that starts at or before `address` */
    for (unsigned high_index = map->ranges->len; position < high_index;) {
        unsigned middle_index = position + (high_index - position) / 2;
        if (ranges[middle_index].start <= address)
            position = middle_index + 1;
        else
            high_index = middle_index;
    }
    while (position && ranges[position - 1].end <= address)
        position = ranges[position - 1].enclosing_position;
    return position ? ranges[position - 1].value : nullptr;
}
