/* Tests RangeMap against a linear search. */
#include "support/unit.h"

#include "symbols/elf/range_map.h"

constexpr int RANGE_COUNT = 40;
constexpr int ADDRESS_COUNT = 200;

static void test_overlapping_ranges_match_linear_search(void **) {
    g_autoptr(GRand) random_generator = g_rand_new_with_seed(2);
    for (int iteration = 0; iteration < 200; iteration++) {
        uint64_t ranges[RANGE_COUNT][2];
        RangeMap *map = range_map_new();
        for (int i = 0; i < RANGE_COUNT; i++) {
            ranges[i][0] = g_rand_int_range(random_generator, 0, ADDRESS_COUNT);
            ranges[i][1] = ranges[i][0] + g_rand_int_range(random_generator, 0, iteration % 50 + 1);
            range_map_add(map, ranges[i][0], ranges[i][1], ranges[i]);
        }
        for (uint64_t address = 0; address < ADDRESS_COUNT; address++) {
            const uint64_t *expected_range = nullptr;
            for (int i = 0; i < RANGE_COUNT; i++)
                if (ranges[i][0] <= address && address < ranges[i][1] &&
                    (!expected_range || ranges[i][0] > expected_range[0]))
                    expected_range = ranges[i];
            assert_ptr_equal(range_map_find(map, address), expected_range);
        }
        range_map_free(map);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_overlapping_ranges_match_linear_search)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
