/* A hash table of live blocks, keyed by address. It is on the path of every heap event, so a lookup
 * reads one bucket and rarely takes an unpredictable branch. */
#pragma once

#include <glib.h>

#include "arch/x86_64/cpu.h"
#include "base/address.h"

/* A recorded block of the heap. */
typedef struct {
    Address address; /* 0 for none */
    uint32_t site_index;
    uint32_t slice_index;
} Block;

constexpr int BUCKET_SLOT_COUNT = 7;
constexpr int BUCKET_SLOT_MASK = (1 << BUCKET_SLOT_COUNT) - 1;
constexpr int BUCKET_TAG_BIT = 0x80;

typedef struct {
    uint8_t tags[8]; /* 7 bits of each block's hash, with BUCKET_TAG_BIT; 0 for an empty slot */
    /* By hash, the blocks that overflowed to later buckets. Each count saturates at 255. */
    uint8_t overflow_counts[8];
    Block blocks[BUCKET_SLOT_COUNT];
} Bucket;

typedef struct {
    Bucket *buckets;
    size_t bucket_mask;  /* the bucket count minus 1 */
    unsigned hash_shift; /* the top bits of a hash select the home bucket */
    size_t block_count,
        max_block_count; /* the table grows when `block_count` reaches `max_block_count` */
} BlockTable;

void block_table_init(BlockTable *table);
void block_table_clear(BlockTable *table);

/* Returns an unordered array of the `table->block_count` blocks, which the caller frees. */
Block *block_table_copy_blocks(const BlockTable *table);

/* With only one multiplication, blocks of some sizes would cluster. */
static inline uint64_t block_table_hash_address(Address address) {
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15), product = address * multiplier;
    return (product ^ product >> 32) * multiplier;
}

static inline Bucket *block_table_get_home_bucket(const BlockTable *table, uint64_t hash) {
    return &table->buckets[hash >> table->hash_shift];
}

static inline void block_table_prefetch_bucket(const BlockTable *table, uint64_t hash) {
    __builtin_prefetch(block_table_get_home_bucket(table, hash), 1);
    __builtin_prefetch(&block_table_get_home_bucket(table, hash)->blocks[BUCKET_SLOT_COUNT - 1], 1);
}

static inline uint8_t block_table_get_tag(uint64_t hash) {
    return (uint8_t)(hash >> 24 | BUCKET_TAG_BIT);
}

static inline uint8_t *bucket_get_overflow_count(Bucket *bucket, uint64_t hash) {
    return &bucket->overflow_counts[(hash >> 16) % sizeof bucket->overflow_counts];
}

/* Returns a bit for each slot of `bucket` whose tag is `tag`. */
static inline unsigned bucket_match_tag(const Bucket *bucket, uint8_t tag) {
    return cpu_match_bytes(bucket->tags, tag) & BUCKET_SLOT_MASK;
}

/* The slow paths of block_table_remove_block() and block_table_insert_block(). */
Block block_table_remove_block_slow_path(BlockTable *table, Address address);
Block block_table_insert_block_slow_path(BlockTable *table, Block block);

/* Removes and returns the block at `address`, whose hash is `hash`. The result's address is 0 if
 * there is none. */
static inline Block block_table_remove_block(BlockTable *table, Address address, uint64_t hash) {
    Bucket *bucket = block_table_get_home_bucket(table, hash);
    unsigned matching_slots = bucket_match_tag(bucket, block_table_get_tag(hash));
    if (G_UNLIKELY(!matching_slots ||
                   bucket->blocks[__builtin_ctz(matching_slots)].address != address))
        return matching_slots || *bucket_get_overflow_count(bucket, hash)
                   ? block_table_remove_block_slow_path(table, address)
                   : (Block){};
    bucket->tags[__builtin_ctz(matching_slots)] = 0;
    table->block_count--;
    return bucket->blocks[__builtin_ctz(matching_slots)];
}

/* Inserts `block`, whose address has the hash `hash`. Returns the block that it replaces, or one
 * whose address is 0. */
static inline Block block_table_insert_block(BlockTable *table, Block block, uint64_t hash) {
    Bucket *bucket = block_table_get_home_bucket(table, hash);
    unsigned empty_slots = bucket_match_tag(bucket, 0);
    if (G_UNLIKELY(!empty_slots || *bucket_get_overflow_count(bucket, hash) ||
                   bucket_match_tag(bucket, block_table_get_tag(hash)) ||
                   table->block_count >= table->max_block_count))
        return block_table_insert_block_slow_path(table, block);
    bucket->tags[__builtin_ctz(empty_slots)] = block_table_get_tag(hash);
    bucket->blocks[__builtin_ctz(empty_slots)] = block;
    table->block_count++;
    return (Block){};
}
