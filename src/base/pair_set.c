#include "base/pair_set.h"

#include <glib.h>

constexpr int MIN_SLOT_COUNT = 64;

/* Returns the slot that contains the id of `pair`, or the empty slot in which to insert it. */
static uint32_t *find_slot(const PairSet *set, Pair pair) {
    uint64_t hash = ((uint64_t)pair.first << 32 | pair.second) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    for (size_t index = hash >> 32;; index++) {
        uint32_t *slot = &set->slots[index & (set->slot_count - 1)];
        if (*slot == 0 ||
            (set->pairs[*slot].first == pair.first && set->pairs[*slot].second == pair.second))
            return slot;
    }
}

static void rebuild_index(PairSet *set) {
    pair_set_drop_index(set);
    set->slot_count = MIN_SLOT_COUNT;
    while (set->slot_count / 2 <= set->pair_count)
        set->slot_count *= 2;
    set->slots = g_new0(uint32_t, set->slot_count);
    for (uint32_t pair_id = 1; pair_id <= set->pair_count; pair_id++)
        *find_slot(set, set->pairs[pair_id]) = pair_id;
}

static uint32_t append_pair(PairSet *set, Pair pair) {
    if (++set->pair_count >= set->capacity) {
        set->capacity = 2 * set->capacity + MIN_SLOT_COUNT;
        set->pairs = g_renew(Pair, set->pairs, set->capacity);
    }
    set->pairs[set->pair_count] = pair;
    return set->pair_count;
}

uint32_t pair_set_intern(PairSet *set, uint32_t first, uint32_t second) {
    if (set->pair_count >= set->slot_count / 2)
        rebuild_index(set);
    Pair pair = {first, second};
    uint32_t *slot = find_slot(set, pair);
    if (*slot == 0)
        *slot = append_pair(set, pair);
    return *slot;
}

uint32_t pair_set_append(PairSet *set, uint32_t first, uint32_t second) {
    return set->slots ? pair_set_intern(set, first, second)
                      : append_pair(set, (Pair){first, second});
}

void pair_set_drop_index(PairSet *set) {
    g_clear_pointer(&set->slots, g_free);
    set->slot_count = 0;
}

void pair_set_clear(PairSet *set) {
    g_free(set->slots);
    g_free(set->pairs);
    *set = (PairSet){};
}
