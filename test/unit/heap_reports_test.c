/* Tests of the heap reports and of --fail-on-leak, on synthetic experiments. */
#include "support/fixture.h"

#include "analysis/model/heap_log.h"
#include "report/heap/leak_check.h"

static const Manifest HEAP_MANIFEST = {.heap = true};

static void assert_change_equal(const HeapChange *change, const HeapChange *expected_change) {
    assert_true(change->slice_id == expected_change->slice_id &&
                change->allocation_slice_id == expected_change->allocation_slice_id &&
                change->site_id == expected_change->site_id &&
                change->allocated_count == expected_change->allocated_count &&
                change->freed_count == expected_change->freed_count &&
                change->temporary_count == expected_change->temporary_count &&
                change->realloc_growth_count == expected_change->realloc_growth_count &&
                change->peak_extra_count == expected_change->peak_extra_count);
}

static void heap_log_replays_appended_changes(void **) {
    static const uint64_t boundary_values[] = {0,   0,          1,         2,         127,
                                               128, UINT32_MAX, INT64_MAX, UINT64_MAX};
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    HeapChange changes[2000];
    HeapLog *log = heap_log_new();
    for (uint32_t i = 0, slice_id = 1; i < G_N_ELEMENTS(changes); i++) {
        uint64_t values[7];
        for (size_t j = 0; j < G_N_ELEMENTS(values); j++)
            values[j] =
                boundary_values[g_rand_int_range(generator, 0, G_N_ELEMENTS(boundary_values))];
        slice_id += values[0] % 3;
        changes[i] = (HeapChange){slice_id,
                                  slice_id - values[1] % slice_id,
                                  g_rand_int(generator),
                                  values[2],
                                  values[3],
                                  values[4],
                                  values[5],
                                  (int64_t)values[6]};
        heap_log_append_change(log, &changes[i]);
    }
    const HeapChange *expected_change = changes;
    HEAP_LOG_FOR_EACH (change, log)
        assert_change_equal(change, expected_change++);
    assert_int_equal(heap_log_count_changes(log), G_N_ELEMENTS(changes));
    assert_ptr_equal(expected_change, changes + G_N_ELEMENTS(changes));
    heap_log_free(log);
}

/* Sample 1: function_a allocates 3 x 100 bytes, and function_b allocates and frees 5 x 1000.
 * Sample 2, "warm": function_c allocates 4 x 10, and one block of function_a is freed.
 * Sample 3: function_d allocates 2 x 7.
 * Sample 4, "done": three blocks of function_c are freed. The last scan finds both blocks of
 * function_d leaked, one of them indirectly. */
static void record_phases(bool is_scanned) {
    Fixture fixture = fixture_open("run.er", HEAP_MANIFEST);
    FIXTURE_ADD_RECORD(&fixture, SLICE, slice, 10 * MS, 1);
    uint32_t site_id_a = fixture_add_allocations(&fixture, "fa", 100, 3);
    uint32_t site_id_b = FIXTURE_ADD_RECORD(&fixture, SITE, site, SITE_HEAP, 1,
                                            fixture_add_stack(&fixture, "fb"), 1000);
    FIXTURE_ADD_RECORD(&fixture, HEAP, heap, site_id_b, 5, 5, 1, 0, 4);
    uint32_t mapping_site_id = FIXTURE_ADD_RECORD(&fixture, SITE, site, SITE_MAPPING, 1, 1, 4096);
    FIXTURE_ADD_RECORD(&fixture, HEAP, heap, mapping_site_id, 9);
    FIXTURE_ADD_RECORD(&fixture, POINT, point, 1000 * MS, POINT_MANUAL, "warm");
    FIXTURE_ADD_RECORD(&fixture, SLICE, slice, 1010 * MS, 1);
    uint32_t site_id_c = fixture_add_allocations(&fixture, "fc", 10, 4);
    FIXTURE_ADD_RECORD(&fixture, FREE, free, site_id_a, 1, 1);
    FIXTURE_ADD_RECORD(&fixture, POINT, point, 2000 * MS, POINT_PERIOD, "");
    FIXTURE_ADD_RECORD(&fixture, SLICE, slice, 2010 * MS, 1);
    uint32_t site_id_d = fixture_add_allocations(&fixture, "?d", 7, 2);
    FIXTURE_ADD_RECORD(&fixture, POINT, point, 3000 * MS, POINT_MANUAL, "done");
    FIXTURE_ADD_RECORD(&fixture, SLICE, slice, 3010 * MS, 1);
    FIXTURE_ADD_RECORD(&fixture, FREE, free, site_id_c, 2, 3);
    if (is_scanned) {
        FIXTURE_ADD_RECORD(&fixture, SCAN, scan, 3020 * MS, 1);
        FIXTURE_ADD_RECORD(&fixture, LEAK, leak, site_id_a, 1, 2, 0);
        FIXTURE_ADD_RECORD(&fixture, SCAN, scan, 3030 * MS, 1);
        FIXTURE_ADD_RECORD(&fixture, LEAK, leak, site_id_d, 3, 1, 1);
    }
    FIXTURE_ADD_RECORD(&fixture, USAGE, usage, 1, USAGE_RESIDENT, 100000);
    FIXTURE_ADD_RECORD(&fixture, USAGE, usage, 1, USAGE_RESIDENT_FILE, 50000);
    fixture_close(&fixture, 4000 * MS);
}

static void expect_bytes(const char *commands, int64_t expected_bytes) {
    json_auto_t *report = fixture_run_json_report("open_exp run.er; %s", commands);
    assert_int_equal(fixture_get_number(report, "bytes"), expected_bytes);
}

static void inuse_counts_blocks_live_at_selection_end(void **) {
    record_phases(true);
    expect_bytes("allocs", 5354);
    expect_bytes("inuse", 224);
    expect_bytes("sample_select 1; inuse", 300);
    expect_bytes("sample_select warm; inuse", 54);
    expect_bytes("time_select 0-1.5; inuse", 240);
    expect_bytes("growth warm", 24);
    expect_bytes("growth warm done", 54);
    expect_bytes("growth 2 3", 40);
    expect_bytes("growth 1 5", 224);
    GError *error = nullptr;
    g_free(fixture_run_commands(&error, "open_exp run.er; growth done warm"));
    unit_expect_error(&error, "no sample point 'warm' after 'done'");
}

static void leaks_use_the_latest_scan(void **) {
    record_phases(true);
    json_auto_t *leak_output = fixture_run_json_report("open_exp run.er; leaks");
    assert_int_equal(fixture_get_number(leak_output, "bytes"), 14);
    assert_int_equal(fixture_get_number(leak_output, "rows/0/indirect_bytes"), 7);
    assert_string_equal(
        json_string_value(fixture_get_value(leak_output, "rows/0/stack/1/function")),
        "<Truncated-stack>");
    fixture_expect_text(json_string_value(fixture_get_value(leak_output, "notes/0")),
                        "100% of bleak");
    expect_bytes("sample_select 1-2; leaks", 0);
}

static void unmeasured_values_are_null(void **) {
    record_phases(false);
    json_auto_t *function_report =
        fixture_run_json_report("open_exp run.er; metrics i.bleak:i.user:i.alloc; functions");
    assert_true(json_is_null(fixture_get_value(function_report, "rows/0/i.bleak")));
    assert_true(json_is_null(fixture_get_value(function_report, "rows/0/i.user")));
    assert_int_equal(fixture_get_number(function_report, "rows/0/i.alloc"), 14);
    g_autofree char *leak_output = fixture_run_commands(nullptr, "open_exp run.er; leaks");
    fixture_expect_text(leak_output, "'inuse'");

    Fixture fixture = fixture_open("run.er", HEAP_MANIFEST);
    FIXTURE_ADD_RECORD(&fixture, NOTE, note, 1, NOTE_HEAP_UNTRACED, 0, "it has no allocator");
    fixture_close(&fixture, MS);
    json_auto_t *allocation_report = fixture_run_json_report("open_exp run.er; allocs");
    assert_true(json_is_null(fixture_get_value(allocation_report, "bytes")));
    fixture_expect_text(json_string_value(fixture_get_value(allocation_report, "notes/0")),
                        "it has no allocator");
}

static void heapstat_reports_peak_histograms_and_resident_memory(void **) {
    record_phases(true);
    json_auto_t *report = fixture_run_json_report("open_exp run.er; heapstat");
    assert_int_equal(fixture_get_number(report, "bpeak"), 4300);
    assert_int_equal(fixture_get_number(report, "peak/0/bytes"), 4000);
    assert_int_equal(fixture_get_number(report, "rows/0/peak"), 4300);
    assert_int_equal(fixture_get_number(report, "rows/1/peak"), 300);
    assert_int_equal(fixture_get_number(report, "rows/19/heap"), 224);
    assert_int_equal(fixture_get_number(report, "rows/19/resident"), 100000);
    assert_int_equal(fixture_get_number(report, "temporary/0/blocks"), 1);
    assert_int_equal(fixture_get_number(report, "sizes/up to 16 bytes/blocks"), 4);
    assert_int_equal(fixture_get_number(report, "lifetimes/under 10 ms/blocks"), 5);
    assert_int_equal(fixture_get_number(report, "lifetimes/under 10 s/blocks"), 4);
    assert_int_equal(fixture_get_number(report, "mappings/0/bytes"), 9 * 4096);
    assert_int_equal(fixture_get_number(report, "resident/allocator/bytes"),
                     50000 - 9 * 4096 - 224);
    assert_true(json_is_null(fixture_get_value(report, "resident/stacks/bytes")));
    json_auto_t *later_report =
        fixture_run_json_report("open_exp run.er; sample_select 2-4; heapstat");
    assert_int_equal(fixture_get_number(later_report, "bpeak"), 254);
}

static void type_peak_includes_blocks_allocated_before_selection(void **) {
    Fixture fixture = fixture_open("run.er", HEAP_MANIFEST);
    FIXTURE_ADD_RECORD(&fixture, SLICE, slice, 10 * MS, 1);
    fixture_add_allocations(&fixture, "fa", 100, 3);
    FIXTURE_ADD_RECORD(&fixture, POINT, point, 1000 * MS, POINT_PERIOD, "");
    FIXTURE_ADD_RECORD(&fixture, SLICE, slice, 1010 * MS, 1);
    fixture_add_allocations(&fixture, "ea", 10, 4);
    fixture_close(&fixture, 2000 * MS);
    json_auto_t *report = fixture_run_json_report("open_exp run.er; sample_select 2; types");
    assert_int_equal(fixture_get_number(report, "rows/0/bytes"), 40);
    assert_int_equal(fixture_get_number(report, "rows/0/bpeak"), 340);
}

static void peaks_of_sequential_processes_are_not_summed(void **) {
    Fixture fixture = fixture_open("run.er", HEAP_MANIFEST);
    FIXTURE_ADD_RECORD(&fixture, SLICE, slice, 10 * MS, 1);
    fixture_add_allocations(&fixture, "a", 1, 1);
    for (uint64_t child_id = 2; child_id <= 3; child_id++) {
        FIXTURE_ADD_RECORD(&fixture, IMAGE, image, child_id * 100 * MS, 1000 + child_id, 1000, 1,
                           "child");
        FIXTURE_ADD_RECORD(&fixture, THREAD, thread, child_id * 100 * MS, child_id, 1000 + child_id,
                           "child");
        uint32_t site_id =
            FIXTURE_ADD_RECORD(&fixture, SITE, site, SITE_HEAP, child_id, 1, child_id * 100);
        FIXTURE_ADD_RECORD(&fixture, SLICE, slice, (child_id * 100 + 10) * MS, child_id);
        FIXTURE_ADD_RECORD(&fixture, HEAP, heap, site_id, 1);
        FIXTURE_ADD_RECORD(&fixture, USAGE, usage, child_id, USAGE_RESIDENT, child_id * 1000);
        FIXTURE_ADD_RECORD(&fixture, IMAGE_END, image_end, (child_id * 100 + 10) * MS, child_id,
                           END_EXEC);
    }
    FIXTURE_ADD_RECORD(&fixture, USAGE, usage, 1, USAGE_RESIDENT, 10);
    FIXTURE_ADD_RECORD(&fixture, SCAN, scan, 400 * MS, 1);
    fixture_close(&fixture, 400 * MS);
    json_auto_t *summary_report = fixture_run_json_report("open_exp run.er; summary");
    assert_int_equal(fixture_get_number(summary_report, "bpeak"), 301);
    assert_int_equal(fixture_get_number(summary_report, "binuse"), 501);
    fixture_expect_text(json_string_value(fixture_get_value(summary_report, "notes/0")),
                        "1 of 3 processes");
    json_auto_t *statistics_report = fixture_run_json_report("open_exp run.er; statistics");
    assert_int_equal(fixture_get_number(statistics_report, "resident"), 3010);
    assert_true(json_is_null(fixture_get_value(statistics_report, "swaps")));
}

static void sampled_heap_is_scaled_and_marked_estimated(void **) {
    Fixture fixture = fixture_open("run.er", (Manifest){.heap = true, .heap_sample_bytes = 1000});
    FIXTURE_ADD_RECORD(&fixture, SLICE, slice, 10 * MS, 1);
    fixture_add_allocations(&fixture, "a", 10, 100);
    fixture_add_allocations(&fixture, "b", 100000, 1);
    fixture_close(&fixture, 20 * MS);
    json_auto_t *allocation_report = fixture_run_json_report("open_exp run.er; allocs");
    assert_true(json_is_true(fixture_get_value(allocation_report, "estimated")));
    assert_int_equal(fixture_get_number(allocation_report, "rows/0/blocks"), 10050);
    assert_int_equal(fixture_get_number(allocation_report, "rows/1/bytes"), 100000);
    g_autofree char *text = fixture_run_commands(nullptr, "open_exp run.er; functions");
    fixture_expect_text(text, "estimates");
}

static LeakCheckResult check_leaks(const char *suppression_text, GError **error) {
    assert_true(g_file_set_contents("lsan.supp", suppression_text, -1, nullptr));
    g_autoptr(Suppressions) suppressions = suppressions_read("lsan.supp", nullptr);
    assert_non_null(suppressions);
    g_autoptr(Analyzer) analyzer = analyzer_new();
    assert_true(analyzer_load_experiment(analyzer, "run.er", LOAD_REPLACE, nullptr));
    FILE *stream = tmpfile();
    g_assert(stream);
    LeakCheckResult result = leak_check_report_leaks(analyzer, suppressions, stream, error);
    assert_int_equal(ftell(stream) > 0, result == LEAKS_FOUND);
    fclose(stream);
    return result;
}

static void leak_check_passes_only_if_all_leaks_are_suppressed(void **) {
    record_phases(true);
    assert_int_equal(check_leaks("", nullptr), LEAKS_FOUND);
    assert_int_equal(
        check_leaks(
            "leak:^function_a$\nleak:^mpty_functions\nleak:empty_functions.h\nleak:e.pty_functions",
            nullptr),
        LEAKS_FOUND);
    assert_int_equal(check_leaks("\xef\xbb\xbf# known\r\n\r\n  leak : ^function_d$ \r\n", nullptr),
                     LEAKS_NONE);
    assert_int_equal(check_leaks("leak:targets/*functions.c$", nullptr), LEAKS_NONE);
    assert_int_equal(check_leaks("leak:/program$", nullptr), LEAKS_NONE);
    GError *error = nullptr;
    record_phases(false);
    assert_int_equal(check_leaks("", &error), LEAKS_UNCHECKED);
    unit_expect_error(&error, "no process was scanned");
    unit_run_shell("printf 'leak:a\\nrace:b\\n' > lsan.supp");
    assert_null(suppressions_read("lsan.supp", &error));
    unit_expect_error(&error, "lsan.supp:2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heap_log_replays_appended_changes),
        cmocka_unit_test(inuse_counts_blocks_live_at_selection_end),
        cmocka_unit_test(leaks_use_the_latest_scan),
        cmocka_unit_test(unmeasured_values_are_null),
        cmocka_unit_test(heapstat_reports_peak_histograms_and_resident_memory),
        cmocka_unit_test(type_peak_includes_blocks_allocated_before_selection),
        cmocka_unit_test(peaks_of_sequential_processes_are_not_summed),
        cmocka_unit_test(sampled_heap_is_scaled_and_marked_estimated),
        cmocka_unit_test(leak_check_passes_only_if_all_leaks_are_suppressed),
    };
    return cmocka_run_group_tests(tests, fixture_set_up_group, unit_remove_temporary_directory);
}
