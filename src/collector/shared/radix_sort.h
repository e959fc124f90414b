/* A radix sort. With millions of blocks, qsort() takes several times as long. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    uint64_t payload;
} __attribute__((may_alias)) RadixSortItem;

/* Sorts the `item_count` `items` by ascending key; the sort is stable. Each item must have the
 * layout of a RadixSortItem. */
void radix_sort_items(void *items, size_t item_count);
