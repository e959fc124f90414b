/* Tests the mark phase of the leak scan on synthetic snapshots. Each block has its own site, whose
 * id is the block's index plus 1, so that the results identify individual blocks. */
#include "support/unit.h"

#include <string.h>

#include "collector/leaks/leak_mark.h"
#include "experiment/record.h"
#include "stub/hook.h"

constexpr int MAX_BLOCKS = 128;
constexpr int BLOCK_BYTES = 64;
constexpr int BLOCK_STRIDE = 128;
constexpr int SLICE_ID = 7;
constexpr Address REGISTER_ADDRESS = 0;
constexpr Address GLOBALS_ADDRESS = 0x10000;
constexpr Address HEAP_ADDRESS = 0x100000;
constexpr Address LIBC_ADDRESS = 0x800000;

typedef struct {
    HeapSnapshot snapshot;
    GArray *leaks, *vtables;
    /* For each block, in the order of add_block(): 'r' for reachable, 'D' for a direct leak, 'I'
     * for an indirect leak. */
    char block_classes[MAX_BLOCKS + 1];
} HeapFixture;

static void clear_fixture(HeapFixture *fixture) {
    heap_snapshot_clear(&fixture->snapshot);
    g_array_unref(fixture->leaks);
    g_array_unref(fixture->vtables);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HeapFixture, clear_fixture)

static Address get_block_address(int block_index) {
    return HEAP_ADDRESS + (Address)block_index * BLOCK_STRIDE;
}

static void add_block(HeapFixture *fixture, Address address, uint64_t size) {
    uint32_t block_index = fixture->snapshot.block_count++;
    fixture->snapshot.blocks[block_index] = (Block){address, block_index, 0};
    fixture->snapshot.sites[block_index] = (SnapshotSite){size, block_index + 1};
}

/* Returns a fixture with `block_count` blocks of BLOCK_BYTES, at get_block_address(). */
static HeapFixture create_fixture(int block_count) {
    HeapFixture fixture = {.leaks = g_array_new(FALSE, FALSE, sizeof(LeakRecord)),
                           .vtables = g_array_new(FALSE, FALSE, sizeof(VtableRecord))};
    heap_snapshot_init(&fixture.snapshot);
    fixture.snapshot.blocks = g_new(Block, MAX_BLOCKS);
    fixture.snapshot.sites = g_new(SnapshotSite, MAX_BLOCKS);
    fixture.snapshot.slice_ids =
        g_memdup2((uint32_t[]){SLICE_ID, SLICE_ID + 1}, 2 * sizeof(uint32_t));
    for (int i = 0; i < block_count; i++)
        add_block(&fixture, get_block_address(i), BLOCK_BYTES);
    return fixture;
}

/* The calls must be in ascending order of `address`. */
static void add_word(HeapFixture *fixture, Address address, Address value) {
    const HeapSnapshot *snapshot = &fixture->snapshot;
    assert_true(!snapshot->word_count ||
                snapshot->words[snapshot->word_count - 1].address <= address);
    heap_snapshot_append_words(&fixture->snapshot, &(CapturedWord){address, value}, 1);
}

static void add_edge(HeapFixture *fixture, int source_index, int target_index) {
    add_word(fixture, get_block_address(source_index), get_block_address(target_index));
}

static const char *classify_blocks(HeapFixture *fixture) {
    leak_mark_classify_blocks(&fixture->snapshot, fixture->leaks, fixture->vtables);
    memset(fixture->block_classes, 'r', fixture->snapshot.block_count);
    for (guint i = 0; i < fixture->leaks->len; i++) {
        LeakRecord leak = g_array_index(fixture->leaks, LeakRecord, i);
        assert_int_equal(leak.direct_count + leak.indirect_count, 1);
        assert_int_equal(leak.slice_id, SLICE_ID);
        fixture->block_classes[leak.site_id - 1] = leak.direct_count ? 'D' : 'I';
    }
    return fixture->block_classes;
}

static void test_blocks_without_pointers_are_direct_leaks(void **) {
    g_auto(HeapFixture) fixture = create_fixture(3);
    assert_string_equal(classify_blocks(&fixture), "DDD");
}

static void test_chains_from_roots_are_reachable(void **) {
    g_auto(HeapFixture) fixture = create_fixture(6);
    add_word(&fixture, REGISTER_ADDRESS, get_block_address(0));
    add_word(&fixture, GLOBALS_ADDRESS, get_block_address(4));
    add_edge(&fixture, 0, 1);
    add_edge(&fixture, 3, 2);
    add_edge(&fixture, 4, 3);
    add_edge(&fixture, 5, 0);
    assert_string_equal(classify_blocks(&fixture), "rrrrrD");
}

static void test_interior_pointers_make_blocks_reachable(void **) {
    g_auto(HeapFixture) fixture = create_fixture(2);
    add_word(&fixture, GLOBALS_ADDRESS, get_block_address(0) + 1);
    add_word(&fixture, get_block_address(0) + BLOCK_BYTES - 8,
             get_block_address(1) + BLOCK_BYTES - 1);
    assert_string_equal(classify_blocks(&fixture), "rr");
}

static void test_pointers_adjacent_to_a_block_do_not_reach_it(void **) {
    g_auto(HeapFixture) fixture = create_fixture(3);
    add_block(&fixture, get_block_address(2) + BLOCK_BYTES, BLOCK_BYTES);
    add_word(&fixture, REGISTER_ADDRESS, get_block_address(0) - 1);
    add_word(&fixture, REGISTER_ADDRESS, get_block_address(1) + BLOCK_BYTES);
    add_word(&fixture, REGISTER_ADDRESS, get_block_address(2) + BLOCK_BYTES);
    assert_string_equal(classify_blocks(&fixture), "DDDr");
}

static void test_empty_block_is_reachable_only_by_its_address(void **) {
    g_auto(HeapFixture) fixture = create_fixture(0);
    add_block(&fixture, get_block_address(0), 0);
    add_block(&fixture, get_block_address(1), 0);
    add_word(&fixture, REGISTER_ADDRESS, get_block_address(0));
    add_word(&fixture, REGISTER_ADDRESS, get_block_address(1) + 1);
    assert_string_equal(classify_blocks(&fixture), "rD");
}

static void test_only_the_head_of_a_leaked_chain_is_direct(void **) {
    g_auto(HeapFixture) fixture = create_fixture(6);
    add_edge(&fixture, 0, 1);
    add_edge(&fixture, 1, 2);
    add_edge(&fixture, 4, 3);
    add_edge(&fixture, 5, 4);
    assert_string_equal(classify_blocks(&fixture), "DIIIID");
}

static void test_lowest_block_of_a_leaked_cycle_is_direct(void **) {
    g_auto(HeapFixture) fixture = create_fixture(4);
    add_edge(&fixture, 0, 2);
    add_edge(&fixture, 1, 0);
    add_edge(&fixture, 2, 1);
    add_edge(&fixture, 3, 3);
    assert_string_equal(classify_blocks(&fixture), "DIID");
}

static void test_cycle_referenced_by_a_lower_leak_is_indirect(void **) {
    g_auto(HeapFixture) fixture = create_fixture(3);
    add_edge(&fixture, 0, 2);
    add_edge(&fixture, 1, 2);
    add_edge(&fixture, 2, 1);
    assert_string_equal(classify_blocks(&fixture), "DII");
}

static void test_words_in_excluded_ranges_are_not_roots(void **) {
    g_auto(HeapFixture) fixture = create_fixture(4);
    const Range ranges[] = {{HEAP_ADDRESS, LIBC_ADDRESS},
                            {GLOBALS_ADDRESS + 8, GLOBALS_ADDRESS + 16},
                            {GLOBALS_ADDRESS, GLOBALS_ADDRESS + 32}};
    g_array_append_vals(fixture.snapshot.excluded_ranges, ranges, G_N_ELEMENTS(ranges));
    add_word(&fixture, GLOBALS_ADDRESS, get_block_address(0));
    add_word(&fixture, GLOBALS_ADDRESS + 24, get_block_address(1));
    add_word(&fixture, GLOBALS_ADDRESS + 32, get_block_address(2));
    add_edge(&fixture, 2, 3);
    assert_string_equal(classify_blocks(&fixture), "DDrr");
}

static void test_arena_is_excluded_only_if_it_contains_a_block(void **) {
    g_auto(HeapFixture) fixture = create_fixture(2);
    const Range ranges[] = {{HEAP_ADDRESS, HEAP_ADDRESS + 4096},
                            {HEAP_ADDRESS + 4096, HEAP_ADDRESS + 8192}};
    g_array_append_vals(fixture.snapshot.arena_candidates, ranges, G_N_ELEMENTS(ranges));
    add_word(&fixture, HEAP_ADDRESS + 2048, get_block_address(0));
    add_word(&fixture, HEAP_ADDRESS + 4096, get_block_address(1));
    assert_string_equal(classify_blocks(&fixture), "Dr");
}

/* A block of 24 bytes overlaps the header of the next chunk, which is at its offset 16. */
static void test_glibc_pointer_to_a_free_chunk_is_ignored(void **) {
    g_auto(HeapFixture) fixture = create_fixture(0);
    fixture.snapshot.allocator_range = (Range){LIBC_ADDRESS, LIBC_ADDRESS + 4096};
    for (int i = 0; i < 3; i++)
        add_block(&fixture, get_block_address(i), 24);
    add_block(&fixture, get_block_address(2) + 32, 24);
    add_word(&fixture, GLOBALS_ADDRESS, get_block_address(0) + 16);
    add_word(&fixture, LIBC_ADDRESS, get_block_address(1) + 16);
    add_word(&fixture, LIBC_ADDRESS + 8, get_block_address(2) + 16);
    assert_string_equal(classify_blocks(&fixture), "rDrD");
}

static void test_pooled_block_leaks_inside_a_reachable_chunk(void **) {
    g_auto(HeapFixture) fixture = create_fixture(3);
    add_block(&fixture, HEAP_ADDRESS | HOOK_POOL_BIT, 16);
    add_block(&fixture, (HEAP_ADDRESS + 16) | HOOK_POOL_BIT, 16);
    add_word(&fixture, GLOBALS_ADDRESS, HEAP_ADDRESS);
    add_word(&fixture, HEAP_ADDRESS, get_block_address(1));
    add_word(&fixture, HEAP_ADDRESS + 16, get_block_address(2));
    assert_string_equal(classify_blocks(&fixture), "rrIrD");
}

static void test_leaks_are_counted_by_site_and_slice(void **) {
    g_auto(HeapFixture) fixture = create_fixture(5);
    Block *blocks = fixture.snapshot.blocks;
    blocks[0].site_index = blocks[1].site_index = blocks[2].site_index = blocks[3].site_index = 4;
    blocks[3].slice_index = 1;
    blocks[4].site_index = 0;
    add_edge(&fixture, 0, 1);
    leak_mark_classify_blocks(&fixture.snapshot, fixture.leaks, fixture.vtables);
    const LeakRecord expected_leaks[] = {
        {1, SLICE_ID, 1, 0}, {5, SLICE_ID, 2, 1}, {5, SLICE_ID + 1, 1, 0}};
    assert_int_equal(fixture.leaks->len, G_N_ELEMENTS(expected_leaks));
    assert_memory_equal(fixture.leaks->data, expected_leaks, sizeof expected_leaks);
}

static void test_vtable_pointer_is_an_aligned_first_word(void **) {
    g_auto(HeapFixture) fixture = create_fixture(6);
    fixture.snapshot.blocks[1].site_index = 0;
    g_array_append_vals(fixture.snapshot.read_only_ranges,
                        &(Range){LIBC_ADDRESS, LIBC_ADDRESS + 4096}, 1);
    add_word(&fixture, get_block_address(0), LIBC_ADDRESS + 16);
    add_word(&fixture, get_block_address(1), LIBC_ADDRESS + 16);
    add_word(&fixture, get_block_address(2) + 8, LIBC_ADDRESS + 16);
    add_word(&fixture, get_block_address(3), LIBC_ADDRESS + 17);
    add_word(&fixture, get_block_address(4), LIBC_ADDRESS + 4096);
    leak_mark_classify_blocks(&fixture.snapshot, fixture.leaks, fixture.vtables);
    const VtableRecord expected_vtable = {1, LIBC_ADDRESS + 16, 2};
    assert_int_equal(fixture.vtables->len, 1);
    assert_memory_equal(fixture.vtables->data, &expected_vtable, sizeof expected_vtable);
}

/* The reference model of a heap. The node `block_count` represents the roots. */
typedef struct {
    int block_count;
    bool has_path[MAX_BLOCKS + 1][MAX_BLOCKS + 1]; /* of at least one edge */
} Graph;

/* Stores a pointer to a random block, with an offset below BLOCK_BYTES + 8, at `address`. */
static void add_random_pointer(HeapFixture *fixture, Graph *graph, GRand *random_generator,
                               int source_index, Address address) {
    int target_index = g_rand_int_range(random_generator, 0, graph->block_count);
    int offset = g_rand_int_range(random_generator, 0, BLOCK_BYTES + 8);
    add_word(fixture, address, get_block_address(target_index) + offset);
    graph->has_path[source_index][target_index] |= offset < BLOCK_BYTES;
}

static void generate_graph(HeapFixture *fixture, Graph *graph, GRand *random_generator) {
    for (int i = g_rand_int_range(random_generator, 0, 4); i > 0; i--)
        add_random_pointer(fixture, graph, random_generator, graph->block_count,
                           GLOBALS_ADDRESS - 8 * (Address)i);
    double pointer_probability = g_rand_double_range(random_generator, 0.02, 0.3);
    for (int i = 0; i < graph->block_count; i++)
        for (int offset = 0; offset < BLOCK_BYTES; offset += 8)
            if (g_rand_double(random_generator) < pointer_probability)
                add_random_pointer(fixture, graph, random_generator, i,
                                   get_block_address(i) + offset);
}

static void shuffle_blocks(HeapSnapshot *snapshot, GRand *random_generator) {
    for (int i = (int)snapshot->block_count - 1; i > 0; i--) {
        int j = g_rand_int_range(random_generator, 0, i + 1);
        Block block = snapshot->blocks[i];
        snapshot->blocks[i] = snapshot->blocks[j];
        snapshot->blocks[j] = block;
    }
}

/* Warshall's algorithm. */
static void compute_transitive_closure(Graph *graph) {
    for (int k = 0; k < graph->block_count; k++)
        for (int i = 0; i <= graph->block_count; i++)
            for (int j = 0; graph->has_path[i][k] && j < graph->block_count; j++)
                graph->has_path[i][j] |= graph->has_path[k][j];
}

static void check_block_class(const Graph *graph, const char *block_classes, int block_index) {
    if (graph->has_path[graph->block_count][block_index]) {
        assert_int_equal(block_classes[block_index], 'r');
        return;
    }
    bool has_lower_ancestor = false, has_ancestor_outside_cycle = false;
    bool has_direct_ancestor = false, is_in_cycle = false;
    for (int i = 0; i < graph->block_count; i++) {
        if (i == block_index || !graph->has_path[i][block_index])
            continue;
        has_lower_ancestor |= i < block_index;
        has_ancestor_outside_cycle |= !graph->has_path[block_index][i];
        has_direct_ancestor |= block_classes[i] == 'D';
        is_in_cycle |= graph->has_path[block_index][i];
    }
    if (!has_lower_ancestor && !has_ancestor_outside_cycle)
        assert_int_equal(block_classes[block_index], 'D');
    else if (has_lower_ancestor || !is_in_cycle)
        assert_int_equal(block_classes[block_index], 'I');
    else /* the lowest block of a cycle that is reachable from a higher leak can be 'D' or 'I' */
        assert_int_not_equal(block_classes[block_index], 'r');
    assert_true(block_classes[block_index] == 'D' || has_direct_ancestor);
}

static void test_random_graphs_match_the_transitive_closure(void **) {
    constexpr int GRAPH_COUNT = 500;
    g_autoptr(GRand) random_generator = g_rand_new_with_seed(1);
    for (int i = 0; i < GRAPH_COUNT; i++) {
        Graph graph = {g_rand_int_range(random_generator, 1, MAX_BLOCKS + 1)};
        g_auto(HeapFixture) fixture = create_fixture(graph.block_count);
        generate_graph(&fixture, &graph, random_generator);
        shuffle_blocks(&fixture.snapshot, random_generator);
        compute_transitive_closure(&graph);
        const char *block_classes = classify_blocks(&fixture);
        for (int block_index = 0; block_index < graph.block_count; block_index++)
            check_block_class(&graph, block_classes, block_index);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_blocks_without_pointers_are_direct_leaks),
        cmocka_unit_test(test_chains_from_roots_are_reachable),
        cmocka_unit_test(test_interior_pointers_make_blocks_reachable),
        cmocka_unit_test(test_pointers_adjacent_to_a_block_do_not_reach_it),
        cmocka_unit_test(test_empty_block_is_reachable_only_by_its_address),
        cmocka_unit_test(test_only_the_head_of_a_leaked_chain_is_direct),
        cmocka_unit_test(test_lowest_block_of_a_leaked_cycle_is_direct),
        cmocka_unit_test(test_cycle_referenced_by_a_lower_leak_is_indirect),
        cmocka_unit_test(test_words_in_excluded_ranges_are_not_roots),
        cmocka_unit_test(test_arena_is_excluded_only_if_it_contains_a_block),
        cmocka_unit_test(test_glibc_pointer_to_a_free_chunk_is_ignored),
        cmocka_unit_test(test_pooled_block_leaks_inside_a_reachable_chunk),
        cmocka_unit_test(test_leaks_are_counted_by_site_and_slice),
        cmocka_unit_test(test_vtable_pointer_is_an_aligned_first_word),
        cmocka_unit_test(test_random_graphs_match_the_transitive_closure),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
