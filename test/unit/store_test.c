/* Experiment names, directories and group files. */
#include "support/unit.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "experiment/store.h"
#include "experiment/writer.h"

constexpr int PROCESS_COUNT = 16;

static void expect_expansion(const char *pattern, const char *expected_name) {
    g_autofree char *name = store_expand_pattern(pattern, 42, nullptr);
    assert_string_equal(name, expected_name);
}

static void test_name_patterns_are_expanded(void **) {
    g_setenv("RANK", "%p7", true);
    expect_expansion("run.%q{RANK}.%p.%%.er", "run.%p7.42.%.er");
    expect_expansion("%h", g_get_host_name());
    GError *error = nullptr;
    assert_null(store_expand_pattern("%q{PERFDBG_UNSET}.er", 1, &error));
    unit_expect_error(&error, "PERFDBG_UNSET is not set");
    const char *malformed_patterns[] = {"a%", "%x.er", "%q{RANK", "%q"};
    for (size_t i = 0; i < G_N_ELEMENTS(malformed_patterns); i++) {
        assert_null(store_expand_pattern(malformed_patterns[i], 1, &error));
        unit_expect_error(&error, "%q{VAR}");
    }
}

static void test_next_number_exceeds_existing_numbers(void **) {
    unit_run_shell("mkdir test.2.er test.10.er test.99.erx; touch test.11.er");
    g_autofree char *path = store_create_numbered_experiment(nullptr, nullptr);
    assert_string_equal(path, "test.12.er");
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode, S_IFDIR | 0700);
    GError *error = nullptr;
    assert_null(store_create_numbered_experiment("missing", &error));
    unit_expect_error(&error, "missing/test.1.er");
}

static void test_concurrent_processes_get_unique_names_and_entries(void **) {
    int barrier_fds[2];
    assert_int_equal(pipe(barrier_fds), 0);
    for (int i = 0; i < PROCESS_COUNT; i++)
        if (fork() == 0) {
            char byte;
            close(barrier_fds[1]);
            bool has_succeeded = read(barrier_fds[0], &byte, 1) == 0;
            for (int iteration = 0; iteration < 10; iteration++)
                has_succeeded =
                    has_succeeded &&
                    store_append_to_group(
                        "all.erg", store_create_numbered_experiment(nullptr, nullptr), nullptr);
            _exit(!has_succeeded);
        }
    close(barrier_fds[0]);
    close(barrier_fds[1]);
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    g_auto(GStrv) paths = store_read_group("all.erg", nullptr);
    assert_int_equal(g_strv_length(paths), PROCESS_COUNT * 10);
    unit_run_shell("test $(grep -c '^#' all.erg) = 1; test -d test.%d.er", PROCESS_COUNT * 10);
}

static Writer *open_experiment(const char *path) {
    assert_true(store_create_experiment(path, false, nullptr));
    return writer_open(path, &(Manifest){}, nullptr);
}

static void test_only_closed_experiment_is_replaced(void **) {
    GError *error = nullptr;
    Writer *writer = open_experiment("a.er");
    assert_false(store_create_experiment("a.er", false, &error));
    unit_expect_error(&error, "already exists");
    assert_false(store_create_experiment("a.er", true, &error));
    unit_expect_error(&error, "still being recorded");
    assert_true(writer_close(writer, nullptr));
    unit_run_shell("mkdir a.er/archive; touch a.er/archive/00ff");
    assert_true(store_create_experiment("a.er/", true, nullptr));
    unit_run_shell("test -z \"$(ls a.er)\"");
    assert_false(store_create_experiment("a.txt", true, &error));
    unit_expect_error(&error, "must end in .er");
}

static void test_unrelated_files_are_not_replaced(void **) {
    assert_true(writer_close(open_experiment("a.er"), nullptr));
    unit_run_shell(
        "ln -s a.er link.er; touch file.er; mkdir unrelated half.er; touch unrelated/x;"
        "echo data > half.er/events;"
        "for n in notes linked deep; do cp -r a.er $n.er; done; touch notes.er/notes.txt;"
        "ln -s ../unrelated linked.er/archive; mkdir -p deep.er/archive/subdirectory");
    g_autofree char *files_before = unit_capture_shell_output("find . | sort");
    const char *invalid_paths[] = {"link.er",  "link.er/",  "file.er", "half.er",
                                   "notes.er", "linked.er", "deep.er"};
    for (size_t i = 0; i < G_N_ELEMENTS(invalid_paths); i++) {
        GError *error = nullptr;
        assert_false(store_create_experiment(invalid_paths[i], true, &error));
        unit_expect_error(&error, "will not replace");
    }
    g_autofree char *files_after = unit_capture_shell_output("find . | sort");
    assert_string_equal(files_before, files_after);
}

static void test_group_parsing_is_lenient_and_entries_are_unique(void **) {
    unit_run_shell("mkdir runs; printf '\\357\\273\\277#analyzer experiment group\\r\\n\\r\\n"
                   "a b.er\\r\\n# note\\n/abs/c.er' > runs/g.erg; echo text > other.erg");
    assert_true(store_append_to_group("runs/g.erg", "runs/d.er", nullptr));
    assert_true(store_append_to_group("runs/g.erg", "./runs/a b.er", nullptr));
    assert_true(store_append_to_group("runs/g.erg", "/elsewhere/e.er", nullptr));
    g_auto(GStrv) paths = store_read_group("runs/g.erg", nullptr);
    g_autofree char *joined_paths = g_strjoinv("|", paths);
    assert_string_equal(joined_paths, "runs/a b.er|/abs/c.er|runs/d.er|/elsewhere/e.er");

    GError *error = nullptr;
    assert_false(store_append_to_group("other.erg", "a.er", &error));
    unit_expect_error(&error, "not an experiment group");
    unit_run_shell("test \"$(cat other.erg)\" = text");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_name_patterns_are_expanded),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_next_number_exceeds_existing_numbers),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_concurrent_processes_get_unique_names_and_entries),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_only_closed_experiment_is_replaced),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_unrelated_files_are_not_replaced),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_group_parsing_is_lenient_and_entries_are_unique),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
