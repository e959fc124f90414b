/* Tests the table of live blocks against GHashTable, and the radix sort. */
#include "support/unit.h"

#include "collector/shared/block_table.h"
#include "collector/shared/radix_sort.h"

constexpr int ADDRESS_COUNT = 30000;
constexpr int STEP_COUNT = 400000;

static Address get_address(unsigned index) {
    return UINT64_C(0x7f0000000010) + 48 * (Address)index * (index % 3 + 1);
}

static void test_block_table_matches_hash_table(void **) {
    g_autoptr(GRand) random_generator = g_rand_new_with_seed(3);
    g_autoptr(GHashTable) expected_sites = g_hash_table_new(nullptr, nullptr);
    BlockTable table;
    block_table_init(&table);
    for (uint32_t step = 1; step <= STEP_COUNT; step++) {
        Address address = get_address(g_rand_int_range(random_generator, 0, ADDRESS_COUNT));
        uint64_t hash = block_table_hash_address(address);
        void *key = GSIZE_TO_POINTER(address);
        uint32_t expected_site = GPOINTER_TO_UINT(g_hash_table_lookup(expected_sites, key));
        bool should_insert = g_rand_boolean(random_generator);
        Block previous_block = should_insert
                                   ? block_table_insert_block(&table, (Block){address, step}, hash)
                                   : block_table_remove_block(&table, address, hash);
        assert_int_equal(previous_block.address, expected_site ? address : 0);
        assert_int_equal(previous_block.site_index, expected_site);
        if (should_insert)
            g_hash_table_insert(expected_sites, key, GUINT_TO_POINTER(step));
        else
            g_hash_table_remove(expected_sites, key);
    }
    assert_int_equal(table.block_count, g_hash_table_size(expected_sites));

    g_autofree Block *blocks = block_table_copy_blocks(&table);
    radix_sort_items(blocks, table.block_count);
    for (size_t i = 0; i < table.block_count; i++) {
        assert_true(i == 0 || blocks[i - 1].address < blocks[i].address);
        assert_ptr_equal(g_hash_table_lookup(expected_sites, GSIZE_TO_POINTER(blocks[i].address)),
                         GUINT_TO_POINTER(blocks[i].site_index));
    }
    block_table_clear(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_block_table_matches_hash_table)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
