#include "collector/shared/block_table.h"

#include <sys/mman.h>

constexpr int INITIAL_INDEX_BITS = 8;
constexpr int MIN_DENSE_INDEX_BITS = 15;
constexpr int HUGE_PAGE_BYTES = 2 << 20;

#define FOR_EACH_SLOT(slot, slots)                                      \
    for (unsigned remaining_slots = (slots), slot;                      \
         remaining_slots && (slot = __builtin_ctz(remaining_slots), 1); \
         remaining_slots &= remaining_slots - 1)

static size_t get_table_bytes(const BlockTable *table) {
    return (table->bucket_mask + 1) * sizeof(Bucket);
}

static BlockTable allocate_table(unsigned index_bits) {
    size_t bucket_count = (size_t)1 << index_bits;
    BlockTable table = {.bucket_mask = bucket_count - 1, .hash_shift = 64 - index_bits};
    /* A sparse table is faster, so the load factor is high only from MIN_DENSE_INDEX_BITS on. */
    table.max_block_count =
        index_bits < MIN_DENSE_INDEX_BITS ? bucket_count * 4 : bucket_count * 11 / 2;
    table.buckets = mmap(nullptr, get_table_bytes(&table), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table.buckets == MAP_FAILED)
        g_error("cannot allocate %zu bytes for the table of live heap blocks",
                get_table_bytes(&table));
    madvise(table.buckets, get_table_bytes(&table), MADV_HUGEPAGE);
    return table;
}

void block_table_init(BlockTable *table) {
    *table = allocate_table(INITIAL_INDEX_BITS);
}

void block_table_clear(BlockTable *table) {
    munmap(table->buckets, get_table_bytes(table));
}

static unsigned get_occupied_slots(const Bucket *bucket) {
    return bucket_match_tag(bucket, 0) ^ BUCKET_SLOT_MASK;
}

static Bucket *get_next_bucket(const BlockTable *table, const Bucket *bucket) {
    return &table->buckets[(size_t)(bucket + 1 - table->buckets) & table->bucket_mask];
}

static void adjust_overflow_count(Bucket *bucket, uint64_t hash, int delta) {
    if (*bucket_get_overflow_count(bucket, hash) != UINT8_MAX)
        *bucket_get_overflow_count(bucket, hash) += delta;
}

static void add_block(BlockTable *table, Block block) {
    uint64_t hash = block_table_hash_address(block.address);
    Bucket *bucket = block_table_get_home_bucket(table, hash);
    for (; !bucket_match_tag(bucket, 0); bucket = get_next_bucket(table, bucket))
        adjust_overflow_count(bucket, hash, 1);
    int slot = __builtin_ctz(bucket_match_tag(bucket, 0));
    bucket->tags[slot] = block_table_get_tag(hash);
    bucket->blocks[slot] = block;
    table->block_count++;
}

/* Buckets are in hash order, so the old pages can be released while the new table fills. */
static void grow_table(BlockTable *table) {
    const size_t buckets_per_huge_page = HUGE_PAGE_BYTES / sizeof(Bucket);
    BlockTable new_table = allocate_table(64 - table->hash_shift + 1);
    for (size_t i = 0; i <= table->bucket_mask; i++) {
        FOR_EACH_SLOT(slot, get_occupied_slots(&table->buckets[i])) {
            add_block(&new_table, table->buckets[i].blocks[slot]);
        }
        if ((i + 1) % buckets_per_huge_page == 0)
            madvise(&table->buckets[i + 1 - buckets_per_huge_page], HUGE_PAGE_BYTES, MADV_DONTNEED);
    }
    block_table_clear(table);
    *table = new_table;
}

Block block_table_remove_block_slow_path(BlockTable *table, Address address) {
    uint64_t hash = block_table_hash_address(address);
    Bucket *home_bucket = block_table_get_home_bucket(table, hash), *bucket = home_bucket;
    do {
        FOR_EACH_SLOT(slot, bucket_match_tag(bucket, block_table_get_tag(hash))) {
            if (bucket->blocks[slot].address != address)
                continue;
            for (; home_bucket != bucket; home_bucket = get_next_bucket(table, home_bucket))
                adjust_overflow_count(home_bucket, hash, -1);
            bucket->tags[slot] = 0;
            table->block_count--;
            return bucket->blocks[slot];
        }
    } while (*bucket_get_overflow_count(bucket, hash) &&
             (bucket = get_next_bucket(table, bucket)) != home_bucket);
    return (Block){};
}

Block block_table_insert_block_slow_path(BlockTable *table, Block block) {
    Block replaced_block = block_table_remove_block_slow_path(table, block.address);
    if (table->block_count >= table->max_block_count)
        grow_table(table);
    add_block(table, block);
    return replaced_block;
}

Block *block_table_copy_blocks(const BlockTable *table) {
    Block *blocks = g_new(Block, table->block_count), *next_block = blocks;
    for (size_t i = 0; i <= table->bucket_mask; i++)
        FOR_EACH_SLOT(slot, get_occupied_slots(&table->buckets[i])) {
            *next_block++ = table->buckets[i].blocks[slot];
        }
    return blocks;
}
