/* Tests of the reports on Java objects and methods, on a synthetic experiment. */
#include "support/fixture.h"
#include "symbols/names/java_name.h"

static uint32_t add_call(Fixture *fixture, uint32_t caller_stack_id, const char *method_name,
                         uint64_t line_number) {
    uint32_t code_id = FIXTURE_ADD_RECORD(fixture, CODE, code, LANGUAGE_JAVA, method_name,
                                          "shop/App.java", line_number);
    uint32_t location_id =
        FIXTURE_ADD_RECORD(fixture, LOCATION, location, LOCATION_PC, 2, 0, code_id);
    return FIXTURE_ADD_RECORD(fixture, STACK, stack, caller_stack_id, location_id);
}

static void allocate_objects(Fixture *fixture, uint32_t stack_id, const char *class_name,
                             uint64_t object_count) {
    uint32_t site_id =
        FIXTURE_ADD_RECORD(fixture, SITE, site, SITE_OBJECT, 1, stack_id, 100, class_name);
    FIXTURE_ADD_RECORD(fixture, HEAP, heap, site_id, object_count);
}

/* If `has_native_heap` is set, function_a also allocates 7 blocks of 10 bytes. */
static void record_experiment(uint64_t sampling_interval, bool has_native_heap) {
    Fixture fixture = fixture_open("j.er", (Manifest){.heap = has_native_heap, .java = true});
    FIXTURE_ADD_RECORD(&fixture, OBJECT, object, "java-methods", "");
    FIXTURE_ADD_RECORD(&fixture, NOTE, note, 1, NOTE_JAVA, sampling_interval, "17");
    FIXTURE_ADD_RECORD(&fixture, SLICE, slice, MS, 1);
    if (has_native_heap)
        fixture_add_allocations(&fixture, "a", 10, 7);
    uint32_t handler_stack_id = add_call(&fixture, 0, "shop.App.handle", 5);
    uint32_t constructor_stack_id =
        add_call(&fixture, handler_stack_id, "shop.App$Storage.<init>", 9);
    allocate_objects(&fixture, add_call(&fixture, handler_stack_id, "org.server.Log.write", 2),
                     "byte[]", 3);
    allocate_objects(&fixture, add_call(&fixture, constructor_stack_id, "org.server.Log.write", 2),
                     "byte[]", 5);
    allocate_objects(&fixture, constructor_stack_id, "java.lang.String", 1);
    fixture_close(&fixture, 2 * MS);
}

static void blame_attributes_to_java_classes(void **) {
    record_experiment(0, false);
    json_auto_t *blame_report =
        fixture_run_json_report("open_exp j.er; blame type [B ignore org.server");
    assert_int_equal(json_array_size(fixture_get_value(blame_report, "rows")), 2);
    assert_int_equal(fixture_get_number(blame_report, "rows/shop.App/bytes"), 800);
    assert_true(json_is_false(fixture_get_value(blame_report, "estimated")));
    json_auto_t *target_report =
        fixture_run_json_report("open_exp j.er; blame type byte[] target shop");
    assert_int_equal(fixture_get_number(target_report, "rows/shop.App/bytes"), 300);
    assert_int_equal(
        fixture_get_number(target_report,
                           "rows/shop.App$Storage/methods/shop.App$Storage.<init>/bytes"),
        500);
    json_auto_t *string_report = fixture_run_json_report("open_exp j.er; blame type String");
    assert_int_equal(fixture_get_number(string_report, "rows/shop.App/blocks"), 1);
}

static void objects_are_sampled_independently_of_native_blocks(void **) {
    record_experiment(1000, true);
    json_auto_t *type_report = fixture_run_json_report("open_exp j.er; types");
    /* 800 / (1 - exp(-100 / 1000)), rounded at each of two sites */
    assert_in_range(fixture_get_number(type_report, "rows/byte[]/bytes"), 8406, 8408);
    assert_true(json_is_true(fixture_get_value(type_report, "estimated")));
    assert_true(json_is_null(fixture_get_value(type_report, "rows/byte[]/binuse")));
    json_auto_t *inuse_report = fixture_run_json_report("open_exp j.er; inuse");
    assert_int_equal(fixture_get_number(inuse_report, "bytes"), 70);
    assert_true(json_is_false(fixture_get_value(inuse_report, "estimated")));
    g_autofree char *heapstat_text = fixture_run_commands(nullptr, "open_exp j.er; heapstat");
    fixture_expect_text(heapstat_text, "allocated in 7 blocks");
}

static void inuse_is_null_without_native_heap(void **) {
    record_experiment(0, false);
    json_auto_t *inuse_report = fixture_run_json_report("open_exp j.er; inuse");
    assert_true(json_is_null(fixture_get_value(inuse_report, "bytes")));
    json_auto_t *allocation_report = fixture_run_json_report("open_exp j.er; allocs");
    assert_int_equal(fixture_get_number(allocation_report, "rows/0/stack/1/line"), 9);
}

static void type_names_use_source_notation(void **) {
    static const char *const cases[][2] = {
        {"[[J", "long[][]"},
        {"[Ljava.lang.String;", "java.lang.String[]"},
        {"Lshop/App$Cart;", "shop.App$Cart"},
        {"LApp$$Lambda$1.0x0000000800c01000;", "App$$Lambda$1"},
        {"B", "B"},
        {"List", "List"},
        {"[", "[]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *type_name = java_name_format_type(cases[i][0]);
        assert_string_equal(type_name, cases[i][1]);
    }
    g_autofree char *text = java_name_convert_to_utf8("\xed\xa0\xb5\xed\xb1\xa5 \xed\xa0\xb5");
    assert_string_equal(text, "\U0001d465 \xed\xa0\xb5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blame_attributes_to_java_classes),
        cmocka_unit_test(objects_are_sampled_independently_of_native_blocks),
        cmocka_unit_test(inuse_is_null_without_native_heap),
        cmocka_unit_test(type_names_use_source_notation),
    };
    return cmocka_run_group_tests(tests, fixture_set_up_group, unit_remove_temporary_directory);
}
