/* Compares the reports on random call graphs, including recursion, with sums computed naively for
 * each stack. */
#include "support/fixture.h"

constexpr int SEED_COUNT = 12;
constexpr int EVENT_COUNT = 150;
constexpr int MAX_DEPTH = 12;
constexpr int THREAD_COUNT = 4;
constexpr int SAMPLE_INTERVAL_COUNT = 3;

typedef struct {
    char stack[MAX_DEPTH + 1];
    int64_t time_ns;
    int64_t bytes;
} Event;

/* Threads 1 and 2 belong to the first process, and the others to the second. */
static void write_random_experiment(unsigned seed, Event *events) {
    g_autoptr(GRand) random_generator = g_rand_new_with_seed(seed);
    Fixture fixture = fixture_open("run.er", (Manifest){.clock_interval_ns = MS, .heap = true});
    FIXTURE_ADD_RECORD(&fixture, IMAGE, image, 0, 2000, 1000, 1, "./child");
    for (unsigned thread_id = 2; thread_id <= THREAD_COUNT; thread_id++)
        FIXTURE_ADD_RECORD(&fixture, THREAD, thread, 0, (thread_id + 1) / 2, 1000 + thread_id,
                           "worker");
    int function_count = 2 + (int)(seed % (FIXTURE_FUNCTION_COUNT - 1));
    for (unsigned i = 0; i < EVENT_COUNT; i++) {
        uint64_t now_ns = (i + 1) * 10 * MS;
        if (i && i % (EVENT_COUNT / SAMPLE_INTERVAL_COUNT) == 0)
            FIXTURE_ADD_RECORD(&fixture, POINT, point, now_ns - 10 * MS, POINT_PERIOD, "");
        Event *event = &events[i];
        *event = (Event){.time_ns = g_rand_int_range(random_generator, 1, 10 * MS),
                         .bytes = g_rand_int_range(random_generator, 1, 5000)};
        for (int depth = g_rand_int_range(random_generator, 0, MAX_DEPTH); depth >= 0; depth--)
            event->stack[depth] =
                (char)('a' + g_rand_int_range(random_generator, 0, function_count));
        uint32_t stack_id = fixture_add_stack(&fixture, event->stack);
        uint32_t thread_id = g_rand_int_range(random_generator, 1, THREAD_COUNT + 1);
        FIXTURE_ADD_RECORD(&fixture, CLOCK, clock, now_ns, event->time_ns, thread_id, stack_id,
                           STATE_USER, g_rand_int_range(random_generator, 1, 3));
        uint32_t site_id =
            FIXTURE_ADD_RECORD(&fixture, SITE, site, SITE_HEAP, thread_id, stack_id, event->bytes);
        FIXTURE_ADD_RECORD(&fixture, SLICE, slice, now_ns, (thread_id + 1) / 2);
        FIXTURE_ADD_RECORD(&fixture, HEAP, heap, site_id, 1, 1);
    }
    fixture_close(&fixture, EVENT_COUNT * 10 * MS);
}

/* Returns the character that represents `function_name` in Event.stack, or "<Total>". */
static const char *get_name_suffix(const char *function_name) {
    return g_str_has_prefix(function_name, FIXTURE_FUNCTION_PREFIX)
               ? function_name + strlen(FIXTURE_FUNCTION_PREFIX)
               : function_name;
}

static int64_t get_row_value(json_t *report, const char *function_name, const char *key) {
    g_autofree char *path = g_strdup_printf("rows/%s", function_name);
    json_t *row = fixture_get_value(report, path);
    return row ? fixture_get_number(row, key) : 0;
}

static void check_function_row(const Event *events, json_t *functions_report,
                               const char *function_name) {
    int64_t exclusive_ns = 0, inclusive_ns = 0, bytes = 0;
    for (const Event *event = events; event < events + EVENT_COUNT; event++) {
        exclusive_ns +=
            g_str_has_suffix(event->stack, get_name_suffix(function_name)) ? event->time_ns : 0;
        inclusive_ns += strstr(event->stack, get_name_suffix(function_name)) ? event->time_ns : 0;
        bytes += strstr(event->stack, get_name_suffix(function_name)) ? event->bytes : 0;
    }
    assert_int_equal(get_row_value(functions_report, function_name, "e.user"), exclusive_ns);
    assert_int_equal(get_row_value(functions_report, function_name, "i.user"), inclusive_ns);
    assert_int_equal(get_row_value(functions_report, function_name, "i.balloc"), bytes);
}

/* Returns the time attributed to `neighbor_suffix`, as a `role`, at the innermost occurrence of
 * `function_suffix`. */
static int64_t sum_attributed_time(const Event *events, char function_suffix, const char *role,
                                   char neighbor_suffix) {
    int64_t time_ns = 0;
    for (const Event *event = events; event < events + EVENT_COUNT; event++) {
        const char *cursor = strrchr(event->stack, function_suffix);
        if (!cursor)
            continue;
        bool is_attributed = !cursor[1];
        if (g_str_equal(role, "caller"))
            is_attributed = (cursor == event->stack ? '<' : cursor[-1]) == neighbor_suffix;
        else if (g_str_equal(role, "callee"))
            is_attributed = cursor[1] == neighbor_suffix;
        time_ns += is_attributed ? event->time_ns : 0;
    }
    return time_ns;
}

static const char *get_row_text(json_t *row, const char *key) {
    return json_string_value(json_object_get(row, key));
}

static void check_callers_and_callees(const Event *events, json_t *report,
                                      const char *function_name, int64_t inclusive_ns) {
    int64_t caller_ns = 0, callee_and_self_ns = 0;
    for (size_t i = 0; i < json_array_size(fixture_get_value(report, "rows")); i++) {
        json_t *row = json_array_get(fixture_get_value(report, "rows"), i);
        if (!g_str_equal(get_row_text(row, "function"), function_name))
            continue;
        int64_t time_ns = fixture_get_number(row, "a.user");
        const char *role = get_row_text(row, "role");
        assert_int_equal(time_ns, sum_attributed_time(events, *get_name_suffix(function_name), role,
                                                      *get_name_suffix(get_row_text(row, "name"))));
        *(g_str_equal(role, "caller") ? &caller_ns : &callee_and_self_ns) += time_ns;
    }
    assert_int_equal(caller_ns, inclusive_ns);
    assert_int_equal(callee_and_self_ns, inclusive_ns);
}

static void test_callers_and_callees_sum_to_inclusive_value(void **) {
    const char *setup_commands = "open_exp run.er; metrics ei.user:i.balloc";
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        Event events[EVENT_COUNT];
        write_random_experiment(seed, events);
        json_auto_t *functions_report = fixture_run_json_report("%s; functions", setup_commands);
        json_auto_t *all_functions_report =
            fixture_run_json_report("%s; callers-callees", setup_commands);
        for (int suffix = 'a'; suffix < 'a' + FIXTURE_FUNCTION_COUNT; suffix++) {
            g_autofree char *function_name = g_strdup_printf(FIXTURE_FUNCTION_PREFIX "%c", suffix);
            check_function_row(events, functions_report, function_name);
            int64_t inclusive_ns = get_row_value(functions_report, function_name, "i.user");
            if (inclusive_ns == 0)
                continue;
            json_auto_t *single_function_report =
                fixture_run_json_report("%s; csingle %s", setup_commands, function_name);
            check_callers_and_callees(events, single_function_report, function_name, inclusive_ns);
            check_callers_and_callees(events, all_functions_report, function_name, inclusive_ns);
        }
    }
}

static void check_partition(json_t *unfiltered_report, const char *first_filter,
                            const char *second_filter, bool includes_heap) {
    const char *setup_commands = "open_exp run.er; metrics ei.user:ei.balloc";
    json_auto_t *first_report =
        fixture_run_json_report("%s; %s; functions", setup_commands, first_filter);
    json_auto_t *second_report =
        fixture_run_json_report("%s; %s; functions", setup_commands, second_filter);
    assert_true(get_row_value(first_report, "<Total>", "e.user") > 0 &&
                get_row_value(second_report, "<Total>", "e.user") > 0);
    const char *keys[] = {"e.user", "i.user", "e.balloc", "i.balloc"};
    for (size_t i = 0; i < json_array_size(fixture_get_value(unfiltered_report, "rows")); i++) {
        const char *function_name =
            get_row_text(json_array_get(fixture_get_value(unfiltered_report, "rows"), i), "name");
        for (size_t key_index = 0; key_index < (includes_heap ? 4U : 2U); key_index++)
            assert_int_equal(get_row_value(first_report, function_name, keys[key_index]) +
                                 get_row_value(second_report, function_name, keys[key_index]),
                             get_row_value(unfiltered_report, function_name, keys[key_index]));
    }
}

static void test_disjoint_filters_sum_to_total(void **) {
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        Event events[EVENT_COUNT];
        write_random_experiment(seed, events);
        json_auto_t *unfiltered_report =
            fixture_run_json_report("open_exp run.er; metrics ei.user:ei.balloc; functions");
        check_partition(unfiltered_report, "sample_select 1,3", "sample_select 2", true);
        check_partition(unfiltered_report, "thread_select program", "thread_select work*", true);
        check_partition(unfiltered_report, "lwp_select 1000-1002", "lwp_select 1003,1004", true);
        check_partition(unfiltered_report, "process_select 1", "process_select 2000", true);
        check_partition(unfiltered_report, "time_select 0-0.7375", "time_select 0.7375-", true);
        check_partition(unfiltered_report, "time_select 0-0.5", "time_select 0.5-9", true);
        check_partition(unfiltered_report, "focus function_b", "ignore function_b", true);
        check_partition(unfiltered_report, "cpu_select 0", "cpu_select 1", false);
        json_auto_t *filtered_report =
            fixture_run_json_report("open_exp run.er; metrics ei.user:ei.balloc; focus function_a; "
                                    "thread_select 2-3; functions");
        check_partition(filtered_report, "focus function_a; thread_select 2-3; sample_select 1",
                        "sample_select 2-3; thread_select 2,3; focus function_a", true);
    }
}

static void test_call_tree_node_sums_its_stacks(void **) {
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        Event events[EVENT_COUNT];
        write_random_experiment(seed, events);
        json_auto_t *tree_report = fixture_run_json_report(
            "open_exp run.er; metrics i.user; limit %u; calltree", seed % 2 * 40);
        json_t *rows = fixture_get_value(tree_report, "rows");
        assert_true(seed % 2 ? json_array_size(rows) == 40 : json_array_size(rows) > EVENT_COUNT);
        char path[MAX_DEPTH + 1] = "";
        for (size_t i = 1; i < json_array_size(rows); i++) {
            json_t *row = json_array_get(rows, i);
            g_strlcpy(path + fixture_get_number(row, "depth") - 1,
                      get_name_suffix(get_row_text(row, "name")), 2);
            int64_t time_ns = 0;
            for (const Event *event = events; event < events + EVENT_COUNT; event++)
                time_ns += g_str_has_prefix(event->stack, path) ? event->time_ns : 0;
            assert_int_equal(fixture_get_number(row, "a.user"), time_ns);
        }
    }
}

static void test_blame_stops_at_innermost_target(void **) {
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        Event events[EVENT_COUNT];
        write_random_experiment(seed, events);
        json_auto_t *blame_report = fixture_run_json_report(
            "open_exp run.er; blame ignore function_c target function_b,function_d");
        for (int suffix = 'a'; suffix < 'a' + FIXTURE_FUNCTION_COUNT; suffix++) {
            g_autofree char *function_name = g_strdup_printf(FIXTURE_FUNCTION_PREFIX "%c", suffix);
            int64_t bytes = 0;
            for (const Event *event = events; event < events + EVENT_COUNT; event++) {
                const char *innermost_target = event->stack;
                for (const char *cursor = innermost_target; *cursor; cursor++)
                    innermost_target = strchr("bd", *cursor) ? cursor : innermost_target;
                bytes += suffix != 'c' && strchr(innermost_target, suffix) ? event->bytes : 0;
            }
            assert_int_equal(get_row_value(blame_report, function_name, "bytes"), bytes);
        }
    }
}

/* Each function has two locations, which the call tree must merge into one node. */
static void test_call_tree_node_with_many_children(void **) {
    constexpr int CHILD_COUNT = 50;
    Fixture fixture = fixture_open("wide.er", (Manifest){.clock_interval_ns = MS});
    uint32_t object_id = FIXTURE_ADD_RECORD(&fixture, OBJECT, object, "[script]", "");
    for (unsigned i = 0; i < 2 * CHILD_COUNT; i++) {
        g_autofree char *function_name = g_strdup_printf("f%u", i % CHILD_COUNT);
        uint32_t code_id = FIXTURE_ADD_RECORD(&fixture, CODE, code, LANGUAGE_OTHER, function_name,
                                              "script", i + 1);
        uint32_t location_id =
            FIXTURE_ADD_RECORD(&fixture, LOCATION, location, LOCATION_PC, object_id, 0, code_id);
        uint32_t stack_id = FIXTURE_ADD_RECORD(&fixture, STACK, stack, 0, location_id);
        FIXTURE_ADD_RECORD(&fixture, CLOCK, clock, MS, 1 + i % CHILD_COUNT, 1, stack_id,
                           STATE_USER);
    }
    fixture_close(&fixture, MS);
    json_auto_t *tree_report =
        fixture_run_json_report("open_exp wide.er; metrics i.user; calltree");
    json_t *rows = fixture_get_value(tree_report, "rows");
    assert_int_equal(json_array_size(rows), 1 + CHILD_COUNT);
    for (size_t i = 1; i <= CHILD_COUNT; i++)
        assert_int_equal(fixture_get_number(json_array_get(rows, i), "a.user"),
                         2 * (CHILD_COUNT + 1 - i));
}

/* Traversing each of the DEPTH stacks to the root would take DEPTH^2 / 2, or 2e9, steps. */
static void test_deep_stacks_take_linear_time(void **) {
    constexpr int DEPTH = 65000;
    Fixture fixture = fixture_open("deep.er", (Manifest){.clock_interval_ns = MS});
    for (uint32_t depth = 0; depth < DEPTH; depth++) {
        uint32_t stack_id = FIXTURE_ADD_RECORD(&fixture, STACK, stack, depth, 1 + depth % 2);
        FIXTURE_ADD_RECORD(&fixture, CLOCK, clock, MS, 1, 1, stack_id, STATE_USER);
    }
    fixture_close(&fixture, MS);
    json_auto_t *single_function_report =
        fixture_run_json_report("open_exp deep.er; metrics i.user; csingle function_b");
    assert_int_equal(fixture_get_number(single_function_report, "rows/0/a.user"), DEPTH - 1);
    json_auto_t *tree_report = fixture_run_json_report("open_exp deep.er; calltree");
    assert_int_equal(fixture_get_number(tree_report, "rows/65000/depth"), DEPTH);
    g_free(fixture_run_commands(
        nullptr, "open_exp deep.er; summary; callers-callees; focus function_b; lines"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_callers_and_callees_sum_to_inclusive_value),
        cmocka_unit_test(test_disjoint_filters_sum_to_total),
        cmocka_unit_test(test_call_tree_node_sums_its_stacks),
        cmocka_unit_test(test_call_tree_node_with_many_children),
        cmocka_unit_test(test_blame_stops_at_innermost_target),
        cmocka_unit_test(test_deep_stacks_take_linear_time),
    };
    return cmocka_run_group_tests(tests, fixture_set_up_group, unit_remove_temporary_directory);
}
