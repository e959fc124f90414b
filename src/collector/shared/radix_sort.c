#include "collector/shared/radix_sort.h"

#include <glib.h>
#include <string.h>

constexpr int DIGIT_BITS = 10;
constexpr int RADIX = 1 << DIGIT_BITS;

static void sort_by_digit(const RadixSortItem *source, RadixSortItem *destination,
                          size_t item_count, int shift) {
    size_t offsets[RADIX + 1] = {};
    for (size_t i = 0; i < item_count; i++)
        offsets[(source[i].key >> shift) % RADIX + 1]++;
    for (size_t digit = 0; digit < RADIX; digit++)
        offsets[digit + 1] += offsets[digit];
    for (size_t i = 0; i < item_count; i++)
        destination[offsets[(source[i].key >> shift) % RADIX]++] = source[i];
}

void radix_sort_items(void *items, size_t item_count) {
    g_autofree RadixSortItem *buffer = g_new(RadixSortItem, item_count);
    RadixSortItem *source = items, *destination = buffer;
    uint64_t differing_bits = 0;
    for (size_t i = 0; i < item_count; i++)
        differing_bits |= source[i].key ^ source[0].key;
    while (differing_bits) {
        int shift = __builtin_ctzll(differing_bits);
        differing_bits &= ~((uint64_t)(RADIX - 1) << shift);
        sort_by_digit(source, destination, item_count, shift);
        RadixSortItem *sorted_items = destination;
        destination = source;
        source = sorted_items;
    }
    if (source != items)
        memcpy(items, source, item_count * sizeof *source);
}
