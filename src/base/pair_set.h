/* Assigns ids, starting at 1, to distinct pairs of integers, using about 16 bytes per pair. A
 * GHashTable needs three times as much memory, and one allocation per key. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t first;
    uint32_t second;
} Pair;

/* A zero-initialized PairSet is empty. */
typedef struct {
    Pair *pairs;         /* indexed by id; entry 0 is unused */
    uint32_t pair_count; /* equal to the highest id */
    size_t capacity;
    uint32_t *slots; /* the hash index: ids, or 0 for an empty slot */
    size_t slot_count;
} PairSet;

/* Returns the id of the pair (`first`, `second`). A new pair is added with the next id. */
uint32_t pair_set_intern(PairSet *set, uint32_t first, uint32_t second);

/* Adds a pair and returns its id, without building the hash index if there is none. Precondition:
 * the pair is not in `set`. */
uint32_t pair_set_append(PairSet *set, uint32_t first, uint32_t second);

/* Frees the hash index and retains the pairs. The next lookup rebuilds the index. */
void pair_set_drop_index(PairSet *set);

void pair_set_clear(PairSet *set);
