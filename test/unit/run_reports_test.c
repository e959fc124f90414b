/* Tests of the run reports, comparison, argument errors and output formats, on synthetic
 * experiments. */
#include "support/fixture.h"

#include "analysis/code/function_name.h"
#include "report/table/display.h"
#include "report/table/json_writer.h"
#include "report/table/text_line.h"
#include "report/web/web.h"

constexpr int MUTEX_ADDRESS = 0x5000;

static const char *get_text(json_t *report, const char *path) {
    const char *text = json_string_value(fixture_get_value(report, path));
    assert_non_null(text);
    return text;
}

static void record_waits(void) {
    Fixture fixture =
        fixture_open("run.er", (Manifest){.clock_interval_ns = 10 * MS, .sync = true});
    FIXTURE_ADD_RECORD(&fixture, THREAD, thread, 0, 1, 1001, "worker");
    uint32_t stack_id_a = fixture_add_stack(&fixture, "a"),
             stack_id_b = fixture_add_stack(&fixture, "b");
    uint32_t stack_id_c = fixture_add_stack(&fixture, "c"),
             name_location_id = fixture_add_location(&fixture, "table_lock");
    uint32_t mutex_id =
        FIXTURE_ADD_RECORD(&fixture, LOCK, lock, 1, LOCK_MUTEX, MUTEX_ADDRESS, name_location_id);
    uint32_t other_mutex_id = FIXTURE_ADD_RECORD(&fixture, LOCK, lock, 1, LOCK_MUTEX, 0x7000);
    for (uint64_t i = 1; i <= 2; i++) {
        FIXTURE_ADD_RECORD(&fixture, WAIT, wait, i * 300 * MS, 200 * MS, 1, stack_id_a, mutex_id);
        FIXTURE_ADD_RECORD(&fixture, HOLDER, holder, 20 * MS, 2, stack_id_b);
        FIXTURE_ADD_RECORD(&fixture, HOLDER, holder, 180 * MS, 2, stack_id_c);
        FIXTURE_ADD_RECORD(&fixture, CLOCK, clock, i * 300 * MS, 190 * MS, 1, stack_id_a,
                           STATE_LOCK);
        FIXTURE_ADD_RECORD(&fixture, DEADLOCK, deadlock, (800 + i) * MS, 1, stack_id_a, mutex_id,
                           2);
        FIXTURE_ADD_RECORD(&fixture, DEADLOCK, deadlock, (800 + i) * MS, 2, stack_id_b,
                           other_mutex_id, 1);
    }
    FIXTURE_ADD_RECORD(&fixture, CLOCK, clock, 700 * MS, 50 * MS, 2, stack_id_b, STATE_LOCK);
    FIXTURE_ADD_RECORD(&fixture, CLOCK, clock, 800 * MS, 100 * MS, 2, stack_id_c, STATE_IO);
    FIXTURE_ADD_RECORD(&fixture, SEGMENT, segment, 1, 0x10000, 64 << 12, SEGMENT_READ, 9, -1, 4,
                       "[heap]");
    FIXTURE_ADD_RECORD(&fixture, PAGES, pages, 60, 4);
    fixture_close(&fixture, 1000 * MS);
}

static void locks_have_names_waiters_and_holders(void **) {
    record_waits();
    json_auto_t *lock_report = fixture_run_json_report("open_exp run.er; locks");
    assert_int_equal(json_array_size(fixture_get_value(lock_report, "rows")), 1);
    assert_int_equal(fixture_get_number(lock_report, "rows/table_lock/sync"), 400 * MS);
    assert_int_equal(fixture_get_number(lock_report, "rows/table_lock/syncn"), 2);
    assert_int_equal(fixture_get_number(lock_report, "rows/0/holders/0/sync"), 360 * MS);
    assert_string_equal(get_text(lock_report, "rows/0/holders/0/stack/0/function"), "function_c");
    assert_int_equal(json_array_size(fixture_get_value(lock_report, "deadlocks")), 2);
    assert_string_equal(get_text(lock_report, "deadlocks/1/lock"), "0x7000");
    json_auto_t *advice_report = fixture_run_json_report("open_exp run.er; advice");
    assert_string_equal(get_text(advice_report, "rows/0/kind"), "deadlock");
    assert_string_equal(get_text(advice_report, "rows/1/function"), "function_c");
}

static void time_is_split_by_state_and_thread(void **) {
    record_waits();
    json_auto_t *overview_output = fixture_run_json_report("open_exp run.er; overview");
    assert_int_equal(fixture_get_number(overview_output, "rows/0/ulock"), 430 * MS);
    assert_int_equal(fixture_get_number(overview_output, "rows/0/iowait"), 100 * MS);
    json_auto_t *thread_report =
        fixture_run_json_report("open_exp run.er; metrics total:wall; threads");
    assert_int_equal(fixture_get_number(thread_report, "rows/worker/total"), 150 * MS);
    assert_int_equal(fixture_get_number(thread_report, "rows/worker/wall"), 0);
    assert_int_equal(fixture_get_number(thread_report, "rows/program/wall"), 380 * MS);
    g_autofree char *address_space_text =
        fixture_run_commands(nullptr, "open_exp run.er; address_space");
    fixture_expect_text(address_space_text, "n/a         4  ...............#  [heap]");
}

static void web_responses_omit_only_redundant_notes(void **) {
    record_waits();
    json_auto_t *report = fixture_run_json_report("open_exp run.er; thread_select 1; overview");
    assert_int_equal(json_array_size(fixture_get_value(report, "notes")), 2);

    g_autoptr(Analyzer) analyzer = analyzer_new();
    assert_true(analyzer_load_experiment(analyzer, "run.er", LOAD_REPLACE, nullptr));
    g_autoptr(WebQueryCache) cache = web_query_cache_new(analyzer);
    g_autofree char *overview_output =
        web_query_cache_execute_query(cache, &(WebQuery){"overview", .thread_list = "1"}, nullptr);
    fixture_expect_text(overview_output, "\"notes\":[]");
    g_autofree char *types_json =
        web_query_cache_execute_query(cache, &(WebQuery){"types", .thread_list = "1"}, nullptr);
    json_auto_t *types_response = json_loads(types_json, 0, nullptr);
    assert_int_equal(json_array_size(fixture_get_value(types_response, "notes")), 1);
    fixture_expect_text(get_text(types_response, "notes/0"), "heap");
}

static void record_times(const char *path, uint64_t function_a_ns, uint64_t function_b_ns,
                         uint64_t step_ns) {
    Fixture fixture = fixture_open(path, (Manifest){.clock_interval_ns = MS});
    uint32_t stack_id_a = fixture_add_stack(&fixture, "fa"),
             stack_id_b = fixture_add_stack(&fixture, "fb");
    for (uint64_t time_ns = step_ns; time_ns <= function_a_ns + function_b_ns; time_ns += step_ns)
        FIXTURE_ADD_RECORD(&fixture, CLOCK, clock, time_ns, step_ns, 1,
                           time_ns <= function_a_ns ? stack_id_a : stack_id_b, STATE_USER);
    fixture_close(&fixture, function_a_ns + function_b_ns);
}

static void experiments_are_summed_or_compared(void **) {
    record_times("old.er", 900 * MS, 200 * MS, MS);
    record_times("new.er", 910 * MS, 400 * MS, MS);
    unit_run_shell("printf '#analyzer experiment group\\nold.er\\nnew.er\\n' > both.erg");
    json_auto_t *sum_report =
        fixture_run_json_report("open_exp both.erg; add_exp old.er; functions");
    assert_int_equal(fixture_get_number(sum_report, "rows/function_b/e.totalcpu"), 600 * MS);
    json_auto_t *remaining_report =
        fixture_run_json_report("open_exp both.erg; drop_exp 1; functions");
    assert_int_equal(fixture_get_number(remaining_report, "rows/function_b/e.totalcpu"), 400 * MS);
    json_auto_t *delta_report =
        fixture_run_json_report("compare delta; open_exp old.er new.er; functions");
    assert_string_equal(get_text(delta_report, "rows/1/name"), "function_b");
    assert_int_equal(fixture_get_number(delta_report, "rows/function_b/e.totalcpu#2.delta"),
                     200 * MS);
    assert_string_equal(get_text(delta_report, "rows/function_b/change"), "more");
    assert_string_equal(get_text(delta_report, "rows/function_a/change"), "unchanged");
    g_autofree char *ratio_text =
        fixture_run_commands(nullptr, "open_exp new.er old.er; compare ratio; lines");
    fixture_expect_text(ratio_text, "x0.50");
}

static void difference_within_sampling_noise_is_unchanged(void **) {
    record_times("old.er", 900 * MS, 200 * MS, 100 * MS);
    record_times("new.er", 900 * MS, 400 * MS, 100 * MS);
    json_auto_t *delta_report =
        fixture_run_json_report("compare delta; open_exp old.er new.er; functions");
    assert_string_equal(get_text(delta_report, "rows/function_b/change"), "unchanged");
}

static void source_selects_a_function_with_static_sort_metric(void **) {
    record_times("run.er", MS, MS, MS);
    json_auto_t *source_report = fixture_run_json_report("open_exp run.er; sort name; source");
    fixture_expect_text(get_text(source_report, "file"), "empty_functions.c");
}

static void failed_load_preserves_loaded_experiments(void **) {
    record_times("old.er", MS, MS, MS);
    g_autoptr(Analyzer) analyzer = analyzer_new();
    assert_true(analyzer_load_experiment(analyzer, "old.er", LOAD_REPLACE, nullptr));
    assert_false(analyzer_load_experiment(analyzer, "missing.er", LOAD_ADD, nullptr));
    assert_false(analyzer_load_experiment(analyzer, "missing.er", LOAD_REPLACE, nullptr));
    g_auto(GStrv) completions = analyzer_list_completions(analyzer, COMPLETE_SOURCE, "");
    g_autofree char *joined_completions = g_strjoinv(" ", completions);
    assert_string_equal(joined_completions, "empty_functions.c function_a function_b function_f");
}

static void incomplete_data_produces_warnings(void **) {
    Fixture fixture = fixture_open("run.er", (Manifest){.clock_interval_ns = MS});
    FIXTURE_ADD_RECORD(&fixture, OBJECT, object, "/missing/libmissing.so", "abcd");
    uint32_t missing_location_id =
        FIXTURE_ADD_RECORD(&fixture, LOCATION, location, LOCATION_PC, 2, 0x123);
    FIXTURE_ADD_RECORD(&fixture, CLOCK, clock, MS, MS, 1,
                       FIXTURE_ADD_RECORD(&fixture, STACK, stack, 0, missing_location_id));
    FIXTURE_ADD_RECORD(&fixture, NOTE, note, 1, NOTE_LOST_EVENTS, 17, "");
    fixture_close(&fixture, 0);
    json_auto_t *report = fixture_run_json_report("open_exp run.er; functions");
    assert_string_equal(get_text(report, "rows/1/name"), "<libmissing.so+0x123>");
    fixture_expect_text(get_text(report, "warnings/0"), "truncated");
    fixture_expect_text(get_text(report, "warnings/1"), "17 events were lost");
    fixture_expect_text(get_text(report, "warnings/2"), "/missing/libmissing.so");
}

static void names_from_the_target_are_escaped(void **) {
    Fixture fixture = fixture_open("run.er", (Manifest){});
    FIXTURE_ADD_RECORD(&fixture, THREAD_NAME, thread_name, 1, "=1,\"\033[2J\n\xff\xc2\x9b");
    fixture_close(&fixture, MS);
    g_autofree char *text = fixture_run_commands(nullptr, "open_exp run.er; threads");
    fixture_expect_text(text, "=1,\"\\x1b[2J\\x0a\\xff\\u009b\n");
    g_autofree char *csv = fixture_run_commands(nullptr, "open_exp run.er; printmode csv; threads");
    fixture_expect_text(csv, ",\"'=1,\"\"\\x1b[2J\\x0a\\xff\\u009b\"\n");
    json_auto_t *thread_report = fixture_run_json_report("open_exp run.er; threads");
    assert_string_equal(get_text(thread_report, "rows/0/name"),
                        "=1,\"\033[2J\n\xef\xbf\xbd\xc2\x9b");
}

static void every_report_prints_in_every_mode(void **) {
    record_waits();
    Fixture empty_fixture = fixture_open("empty.er", (Manifest){.heap = true});
    fixture_close(&empty_fixture, MS);
    size_t command_count;
    const ReportCommand *commands = report_command_get_all(&command_count);
    for (const ReportCommand *command = commands; command < commands + command_count; command++) {
        bool has_function_argument =
            command->completion == COMPLETE_FUNCTION || command->completion == COMPLETE_SOURCE;
        if (!(command->flags & REPORT_READS_EXPERIMENTS) || (command->flags & REPORT_IS_SETTING) ||
            (command->min_argument_count && !has_function_argument))
            continue;
        const char *argument = has_function_argument ? " function_a" : "";
        json_auto_t *report = fixture_run_json_report(
            "open_exp run.er empty.er; compare delta; %s%s", command->name, argument);
        assert_string_equal(get_text(report, "report"), command->name);
        assert_true(json_is_array(fixture_get_value(report, "rows")));
        g_autofree char *text =
            fixture_run_commands(nullptr, "open_exp %s; %s%s; printmode csv; %s%s",
                                 has_function_argument ? "run.er" : "empty.er", command->name,
                                 argument, command->name, argument);
        assert_true(strlen(text) > 1);
    }
}

static void invalid_arguments_produce_errors(void **) {
    static const char *const cases[][2] = {
        {"metrics e.bogus", "'e.bogus' is not a metric"},
        {"limit -1", "not a valid limit"},
        {"sample_select 9", "no sample '9'"},
        {"thread_select 3-1", "the start is greater than the end"},
        {"time_select 2-1", "not a time range"},
        {"time_select nan-", "not a time range"},
        {"focus missing", "'missing'"},
        {"csingle *", "is ambiguous"},
        {"compare maybe", "off|on|delta|ratio"},
        {"blame by colour", "cannot blame by"},
        {"blame ignore", "requires a value"},
        {"object_hide libx", "no load object"},
        {"functions now", "usage: functions"},
        {"drop_exp all; lines", "no experiment"},
        {"outfile /dev/full; lines", "No space"},
        {"cpu_select one", "no CPU"},
        {"time_select 90-; source", "specify a function or a file"},
        {"sort i.bleak; source", "specify a function or a file"},
    };
    record_waits();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = nullptr;
        g_free(fixture_run_commands(&error, "open_exp run.er; %s", cases[i][0]));
        unit_expect_error(&error, cases[i][1]);
    }
}

static void columns_fit_the_terminal(void **) {
    g_autoptr(Table) table = table_new("wide", LAYOUT_GRID);
    TABLE_ADD_COLUMNS(table, {"count", "Count"}, {"name", "Name"});
    TABLE_ADD_CELLS(table, cell_new_count(7),
                    cell_new_text("space::関数関数関数関数関数関数関数関数::method"));
    table_add_note(table, "A note that is much too long for one line of a narrow terminal.");
    g_autofree char *text = nullptr;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    display_print_text(&(Display){.terminal_width = 30}, table, stream);
    fclose(stream);
    fixture_expect_text(text, "    7  space::...");
    fixture_expect_text(text, "::method\n");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        assert_true(text_get_width(*line) <= 30);
}

static void expect_json(JsonEscapeMode escape_mode, const char *expected_json) {
    g_autoptr(JsonWriter) writer = json_writer_new(nullptr, escape_mode);
    json_writer_begin_object(writer);
    json_writer_begin_array(json_writer_add_key(writer, "<k"));
    json_writer_add_integer(writer, INT64_MIN);
    json_writer_add_real(writer, 0.1);
    json_writer_add_string(writer, nullptr);
    json_writer_break_line(writer);
    json_writer_add_string(writer, "\"é");
    json_writer_end_array(writer);
    json_writer_end_object(writer);
    assert_string_equal(writer->buffer->str, expected_json);
}

static void json_writer_separates_and_escapes_values(void **) {
    expect_json(JSON_ESCAPE_MINIMAL, "{\"<k\":[-9223372036854775808,0.1,null,\n\"\\\"é\"]}");
    expect_json(JSON_ESCAPE_NON_ASCII,
                "{\"<k\":[-9223372036854775808,0.1,null,\n\"\\\"\\u00E9\"]}");
    expect_json(JSON_ESCAPE_HTML,
                "{\"\\u003ck\":[-9223372036854775808,0.1,null,\n\"\\\"\\u00E9\"]}");
}

static void short_name_and_scope_are_extracted(void **) {
    static const char *const cases[][3] = {
        {"main", "main", "main"},
        {"void ns::Box<int, Pair<a, b> >::put<char>(char) const", "ns::Box::put", "ns::Box"},
        {"std::operator<< <char>", "std::operator<<", "std"},
        {"A<B>::operator()", "A::operator()", "A"},
        {"A<&B::operator< >::operator->", "A::operator->", "A"},
        {"A::operator std::string", "A::operator std::string", "A"},
        {"operator new[]", "operator new[]", "operator new[]"},
        {"(anonymous namespace)::f<1>", "(anonymous namespace)::f", "(anonymous namespace)::f"},
        {"App::run::{lambda#1}::operator()", "App::run::{lambda#1}::operator()", "App"},
        {"<app::Tree<T> as core::ops::Drop>::drop", "<app::Tree as core::ops::Drop>::drop",
         "app::Tree"},
        {"core::mem::drop::<fn() -> u8>", "core::mem::drop", "core::mem"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *short_name = function_name_shorten(cases[i][0]);
        assert_string_equal(short_name, cases[i][1]);
        g_autofree char *scope = function_name_get_scope(short_name);
        assert_string_equal(scope, cases[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(locks_have_names_waiters_and_holders),
        cmocka_unit_test(time_is_split_by_state_and_thread),
        cmocka_unit_test(web_responses_omit_only_redundant_notes),
        cmocka_unit_test(experiments_are_summed_or_compared),
        cmocka_unit_test(difference_within_sampling_noise_is_unchanged),
        cmocka_unit_test(source_selects_a_function_with_static_sort_metric),
        cmocka_unit_test(failed_load_preserves_loaded_experiments),
        cmocka_unit_test(incomplete_data_produces_warnings),
        cmocka_unit_test(names_from_the_target_are_escaped),
        cmocka_unit_test(every_report_prints_in_every_mode),
        cmocka_unit_test(invalid_arguments_produce_errors),
        cmocka_unit_test(columns_fit_the_terminal),
        cmocka_unit_test(json_writer_separates_and_escapes_values),
        cmocka_unit_test(short_name_and_scope_are_extracted),
    };
    return cmocka_run_group_tests(tests, fixture_set_up_group, unit_remove_temporary_directory);
}
