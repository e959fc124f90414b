/* The experiment format: writer, reader, manifest and archive. */
#include "support/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "experiment/archive.h"
#include "experiment/chunk.h"
#include "experiment/files.h"
#include "experiment/reader.h"
#include "experiment/schema.h"
#include "experiment/writer.h"

static const Record open_point = {RECORD_POINT, .point = {0, POINT_OPEN, ""}};
static const Record close_point = {RECORD_POINT, .point = {9, POINT_CLOSE, ""}};

/* Generates valid records with values of every bit width, deterministically for each seed. */
typedef struct {
    GRand *random_source;
    uint64_t record_counts[RECORD_KIND_COUNT];
} RecordGenerator;

static bool fill_field(RecordGenerator *generator, const Field *field, Record *record) {
    static const char *const texts[] = {"", "plain", "\xff\xfe\n\"%00", "größe"};
    uint64_t random_bits =
        (uint64_t)g_rand_int(generator->random_source) << 32 | g_rand_int(generator->random_source);
    uint64_t *number = G_STRUCT_MEMBER_P(record, field->offset);
    uint64_t record_count = generator->record_counts[field->domain];
    if (field->type == FIELD_TEXT)
        G_STRUCT_MEMBER(const char *, record, field->offset) =
            texts[random_bits % G_N_ELEMENTS(texts)];
    else if (field->type == FIELD_NUMBER)
        *number = (random_bits >> random_bits % 64) * (random_bits % 3 ? 1 : -1);
    else if (field->type == FIELD_ENUM)
        *number = random_bits % field->domain;
    else if (field->type == FIELD_OPTIONAL)
        *number = random_bits % (record_count + 1);
    else if (record_count)
        *number = random_bits % record_count + 1;
    return field->type != FIELD_REFERENCE || record_count;
}

static Record generate_record(RecordGenerator *generator) {
    for (;;) {
        Record record;
        memset(&record, 0, sizeof record);
        record.kind = g_rand_int_range(generator->random_source, 0, RECORD_KIND_COUNT);
        const Schema *schema = &schemas[record.kind];
        bool is_valid = !schema->has_parent || generator->record_counts[schema->parent_kind];
        for (unsigned i = 0; i < schema->field_count; i++)
            is_valid = fill_field(generator, &schema->fields[i], &record) && is_valid;
        if (is_valid) {
            generator->record_counts[record.kind]++;
            return record;
        }
    }
}

static void expect_equal_records(const Record *actual_record, const Record *expected_record) {
    assert_int_equal(actual_record->kind, expected_record->kind);
    const Schema *schema = &schemas[expected_record->kind];
    for (const Field *field = schema->fields; field < schema->fields + schema->field_count; field++)
        if (field->type == FIELD_TEXT)
            assert_string_equal(G_STRUCT_MEMBER(char *, actual_record, field->offset),
                                G_STRUCT_MEMBER(char *, expected_record, field->offset));
        else
            assert_int_equal(G_STRUCT_MEMBER(uint64_t, actual_record, field->offset),
                             G_STRUCT_MEMBER(uint64_t, expected_record, field->offset));
}

static Writer *open_empty_experiment(void) {
    unlink("events");
    unlink("manifest.json");
    return writer_open(".", &(Manifest){}, nullptr);
}

static void add_random_records(Writer *writer, size_t record_count, size_t flush_interval) {
    RecordGenerator generator = {g_rand_new_with_seed(1)};
    for (size_t i = 1; i <= record_count; i++) {
        Record record = generate_record(&generator);
        assert_int_equal(writer_add_record(writer, &record), generator.record_counts[record.kind]);
        if (i % flush_interval == 0)
            writer_flush(writer, nullptr);
    }
    g_rand_free(generator.random_source);
}

/* Returns the number of records read, and asserts that they equal those of add_random_records(). */
static size_t read_random_records(GError **error) {
    RecordGenerator generator = {g_rand_new_with_seed(1)};
    g_autoptr(Reader) reader = reader_open(".", nullptr);
    size_t record_count = 0;
    for (const Record *record; (record = reader_read_record(reader, error)); record_count++) {
        Record expected_record = generate_record(&generator);
        expect_equal_records(record, &expected_record);
    }
    g_rand_free(generator.random_source);
    return record_count;
}

static size_t count_records(bool *is_complete, GError **error) {
    g_autoptr(Reader) reader = reader_open(".", nullptr);
    size_t record_count = 0;
    while (reader_read_record(reader, error))
        record_count++;
    *is_complete = reader_is_complete(reader);
    return record_count;
}

static void test_schema_covers_every_record_field(void **) {
    g_autofree char *member_count_text = unit_capture_shell_output(
        "awk '/^typedef struct/ {n = 0} /^    [a-z].*;/ {n++} /^} [A-Za-z]+Record;/ {total += n}"
        " END {print total}' %s/../src/experiment/record.h",
        TEST_DIRECTORY);
    unsigned field_count = 0;
    for (unsigned kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (unsigned i = 0; i < schemas[kind].field_count; i++, field_count++)
            assert_int_equal(schemas[kind].fields[i].offset, offsetof(Record, object) + 8UL * i);
    assert_int_equal(field_count, g_ascii_strtoull(member_count_text, nullptr, 10));
}

static void test_records_round_trip(void **) {
    Writer *writer = open_empty_experiment();
    add_random_records(writer, 150000, 100000);
    assert_true(writer_close(writer, nullptr));
    GError *error = nullptr;
    assert_int_equal(read_random_records(&error), 150000);
    assert_null(error);
    unit_run_shell("test \"$(stat -c %%a events manifest.json | uniq)\" = 600");
}

/* No change to the schema, the codings or the chunk format may alter how an existing file decodes.
 */
static void test_version_1_experiment_decodes_unchanged(void **) {
    g_autoptr(Reader) reader = reader_open(TEST_DIRECTORY "/unit/version1", nullptr);
    assert_int_equal(reader_get_manifest(reader)->clock_interval_ns, 10000000);
    /* The number of fields of each record kind in the stored experiment. */
    const char version_1_field_counts[] = "2325442237436324334535824";
    g_autoptr(GString) text = g_string_new(nullptr);
    for (const Record *record; (record = reader_read_record(reader, nullptr));) {
        g_string_append_printf(text, "%u", record->kind);
        for (int i = 0; i < version_1_field_counts[record->kind] - '0'; i++) {
            const Field *field = &schemas[record->kind].fields[i];
            if (field->type == FIELD_TEXT)
                g_string_append_printf(text, " '%s'",
                                       G_STRUCT_MEMBER(char *, record, field->offset));
            else
                g_string_append_printf(text, " %" G_GINT64_FORMAT,
                                       G_STRUCT_MEMBER(int64_t, record, field->offset));
        }
        g_string_append_c(text, '\n');
    }
    g_autofree char *expected_text =
        unit_capture_shell_output("cat '%s/unit/version1/records.txt'", TEST_DIRECTORY);
    assert_string_equal(text->str, expected_text);
}

static void test_only_close_point_marks_completion(void **) {
    Writer *writer = open_empty_experiment();
    writer_add_record(writer, &open_point);
    assert_true(writer_flush(writer, nullptr));
    bool is_complete;
    assert_int_equal(count_records(&is_complete, nullptr), 1);
    assert_false(is_complete);
    writer_add_record(writer, &close_point);
    assert_true(writer_close(writer, nullptr));
    assert_int_equal(count_records(&is_complete, nullptr), 2);
    assert_true(is_complete);
}

static void test_truncation_preserves_earlier_chunks(void **) {
    Writer *writer = open_empty_experiment();
    add_random_records(writer, 60, 20);
    off_t size = (off_t)writer_get_written_bytes(writer);
    assert_true(writer_close(writer, nullptr));
    size_t previous_count = 40;
    while (size-- > 0) {
        assert_int_equal(truncate("events", size), 0);
        GError *error = nullptr;
        size_t record_count = read_random_records(&error);
        assert_null(error);
        assert_true(record_count == previous_count || record_count == previous_count - 20);
        previous_count = record_count;
    }
    assert_int_equal(previous_count, 0);
}

static void test_bit_flip_never_alters_records(void **) {
    Writer *writer = open_empty_experiment();
    add_random_records(writer, 60, 30);
    assert_true(writer_close(writer, nullptr));
    int events_fd = open("events", O_RDWR);
    uint8_t byte;
    for (off_t offset = 0; pread(events_fd, &byte, 1, offset) == 1; offset++) {
        assert_int_equal(pwrite(events_fd, &(uint8_t){byte ^ 1 << offset % 8}, 1, offset), 1);
        GError *error = nullptr;
        if (read_random_records(&error) != 60)
            unit_expect_error(&error, "is corrupt");
        assert_int_equal(pwrite(events_fd, &byte, 1, offset), 1);
    }
    close(events_fd);
}

static void test_invalid_fields_are_rejected(void **) {
    const struct {
        Record record;
        unsigned field_index; /* of the field that the message names */
        const char *expected_reason;
    } cases[] = {
        {{RECORD_STACK, .stack = {1, 1}}, 0, "is out of range"},
        {{RECORD_STACK, .stack = {0, 0}}, 1, "is out of range"},
        {{RECORD_STACK, .stack = {0, 2}}, 1, "is out of range"},
        {{RECORD_POINT, .point = {0, POINT_KIND_COUNT, ""}}, 1, "is out of range"},
        {{RECORD_PAGES, .pages = {0, 1}}, 0, "precedes its parent record"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Writer *writer = open_empty_experiment();
        writer_add_record(writer, &(Record){RECORD_LOCATION, .location = {LOCATION_PC, 0, 1}});
        writer_add_record(writer, &cases[i].record);
        assert_true(writer_close(writer, nullptr));
        GError *error = nullptr;
        bool is_complete;
        assert_int_equal(count_records(&is_complete, &error), 1);
        const Field *field = &schemas[cases[i].record.kind].fields[cases[i].field_index];
        g_autofree char *expected_message =
            g_strjoin(" ", field->name, cases[i].expected_reason, nullptr);
        unit_expect_error(&error, expected_message);
    }
}

static void write_payload(const uint8_t *bytes, size_t size) {
    assert_true(writer_close(open_empty_experiment(), nullptr));
    g_autoptr(ChunkPayload) payload = chunk_payload_new(0, size);
    chunk_payload_append_part(payload, bytes, size);
    ChunkCompressor *compressor = chunk_compressor_new();
    const GByteArray *chunk = chunk_compress_payload(compressor, payload);
    assert_true(g_file_set_contents("events", (const char *)chunk->data, chunk->len, nullptr));
    chunk_compressor_free(compressor);
}

static void test_unknown_kinds_and_fields_are_skipped(void **) {
    const uint8_t unknown_kind = 100, unknown_field_index = 7;
    /* clang-format off */
    const uint8_t payload[] = {
        9, /* the size of the column directory, whose entries are a kind, a field and a size */
        RECORD_POINT, unknown_field_index, 1,
        unknown_kind, 0, 1,
        RECORD_POINT, 1, 1,
        5, 5, POINT_CLOSE,                /* the three columns */
        unknown_kind, 1, RECORD_POINT, 1, /* the runs */
    };
    /* clang-format on */
    write_payload(payload, sizeof payload);
    bool is_complete;
    assert_int_equal(count_records(&is_complete, nullptr), 1);
    assert_true(is_complete);
}

static void test_record_count_is_bounded_by_chunk_size(void **) {
    write_payload((const uint8_t[]){0, RECORD_POINT, 0xff, 0xff, 0x7f}, 5);
    GError *error = nullptr;
    bool is_complete;
    assert_int_equal(count_records(&is_complete, &error), 0);
    unit_expect_error(&error, "is corrupt");

    Writer *writer = open_empty_experiment();
    for (int i = 0; i < 500000; i++)
        writer_add_record(writer, &open_point);
    assert_true(writer_close(writer, nullptr));
    assert_int_equal(count_records(&is_complete, nullptr), 500000);
}

static void test_write_error_leaves_experiment_readable(void **) {
    Writer *writer = open_empty_experiment();
    struct rlimit saved_limit;
    getrlimit(RLIMIT_FSIZE, &saved_limit);
    assert_ptr_not_equal(signal(SIGXFSZ, SIG_IGN), SIG_ERR);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, saved_limit.rlim_max});
    add_random_records(writer, 10000, 100);
    setrlimit(RLIMIT_FSIZE, &saved_limit);
    writer_add_record(writer, &close_point);
    GError *error = nullptr;
    assert_false(writer_close(writer, &error));
    unit_expect_error(&error, "cannot write ./events");
    assert_in_range(read_random_records(&error), 100, 9000);
    assert_null(error);
}

/* Opens a writer whose events descriptor is replaced by a pipe, so that its writes block until the
 * caller reads from `*pipe_fd`. */
static Writer *open_stalled_writer(int *pipe_fd) {
    int pipe_fds[2];
    assert_int_equal(pipe(pipe_fds), 0);
    /* The events file gets the lowest free descriptor. */
    int events_fd = dup(pipe_fds[0]);
    close(events_fd);
    Writer *writer = open_empty_experiment();
    g_autofree char *link_path = g_strdup_printf("/proc/self/fd/%d", events_fd);
    g_autofree char *events_path = g_file_read_link(link_path, nullptr);
    assert_true(g_str_has_suffix(events_path, "/events"));
    assert_int_equal(dup2(pipe_fds[1], events_fd), events_fd);
    close(pipe_fds[1]);
    *pipe_fd = pipe_fds[0];
    return writer;
}

static void *copy_pipe_to_events(void *pipe_fd) {
    int events_fd = open("events", O_WRONLY);
    char buffer[4096];
    for (ssize_t size; (size = read(*(int *)pipe_fd, buffer, sizeof buffer)) > 0;)
        files_write_all(events_fd, buffer, size);
    close(events_fd);
    return nullptr;
}

static void test_stalled_disk_does_not_block_writer(void **) {
    constexpr size_t RECORD_COUNT = 150000;
    Writer *writer = open_empty_experiment();
    add_random_records(writer, RECORD_COUNT, SIZE_MAX);
    assert_true(writer_close(writer, nullptr));
    unit_run_shell("mv events expected_events; test $(stat -c %%s expected_events) -gt 1000000");

    int pipe_fd;
    writer = open_stalled_writer(&pipe_fd);
    alarm(60); /* terminates the test if a call blocks */
    add_random_records(writer, RECORD_COUNT, SIZE_MAX);
    writer_start_flush(writer);
    assert_true(writer_check_status(writer, nullptr));
    assert_false(writer_has_reached_size(writer, 1 << 30));

    GThread *copy_thread = g_thread_new("copier", copy_pipe_to_events, &pipe_fd);
    /* The queued chunks count toward the limit. */
    assert_true(writer_has_reached_size(writer, 1000000));
    assert_true(writer_close(writer, nullptr));
    g_thread_join(copy_thread);
    alarm(0);
    close(pipe_fd);
    unit_run_shell("cmp events expected_events");
}

static void test_size_limit_uses_compressed_size(void **) {
    Writer *writer = open_empty_experiment();
    for (int i = 0; i < 50000; i++)
        writer_add_record(writer, &close_point);
    writer_start_flush(writer);
    assert_false(writer_has_reached_size(writer, 20000));
    uint64_t size = writer_get_written_bytes(writer);
    assert_true(size > 0 && writer_has_reached_size(writer, size));
    assert_false(writer_has_reached_size(writer, size + 1));
    assert_true(writer_close(writer, nullptr));
}

static void test_asynchronous_write_error_is_reported(void **) {
    int pipe_fd;
    Writer *writer = open_stalled_writer(&pipe_fd);
    close(pipe_fd); /* the write fails with EPIPE; SIGPIPE is blocked in the writer thread */
    writer_add_record(writer, &open_point);
    writer_start_flush(writer);
    GError *error = nullptr;
    for (int i = 0; i < 60000 && writer_check_status(writer, &error); i++)
        g_usleep(1000);
    unit_expect_error(&error, "cannot write ./events");
    assert_false(writer_flush(writer, &error));
    unit_expect_error(&error, "cannot write ./events");
    assert_int_equal(writer_get_written_bytes(writer), 0);
    assert_false(writer_close(writer, nullptr));
}

static void test_manifest_defaults_missing_platform_keys(void **) {
    g_autoptr(Manifest) manifest = manifest_read(TEST_DIRECTORY "/unit/version1", nullptr);
    assert_string_equal(manifest->architecture, "x86_64");
    assert_int_equal(manifest->page_bytes, 4096);
    assert_int_equal(manifest->slice_ns, 10'000'000);
}

static void test_manifest_limits_platform_keys(void **) {
    const Manifest max_manifest = {
        .architecture = (char *)"aarch64", .page_bytes = 1 << 20, .slice_ns = 3600'000'000'000};
    assert_true(manifest_write(".", &max_manifest, nullptr));
    g_autoptr(Manifest) manifest = manifest_read(".", nullptr);
    assert_string_equal(manifest->architecture, "aarch64");
    assert_int_equal(manifest->page_bytes, max_manifest.page_bytes);
    assert_int_equal(manifest->slice_ns, max_manifest.slice_ns);

    const struct {
        Manifest manifest;
        const char *expected_message;
    } cases[] = {
        {{.page_bytes = max_manifest.page_bytes + 1}, "is corrupt: \"page_bytes\""},
        {{.page_bytes = UINT64_MAX}, "is corrupt: \"page_bytes\""},
        {{.slice_ns = max_manifest.slice_ns + 1}, "is corrupt: \"slice_ns\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        unlink("manifest.json");
        assert_true(manifest_write(".", &cases[i].manifest, nullptr));
        GError *error = nullptr;
        assert_null(manifest_read(".", &error));
        unit_expect_error(&error, cases[i].expected_message);
    }
}

static void test_manifest_preserves_arbitrary_bytes(void **) {
    char comment[] = "100% \xff\"größe\"\n\xed\xa0\x80";
    Manifest written_manifest = {
        .comment = comment, .started = -5, .heap = true, .heap_sample_bytes = UINT64_MAX};
    assert_true(manifest_write(".", &written_manifest, nullptr));
    g_autoptr(Manifest) manifest = manifest_read(".", nullptr);
    assert_string_equal(manifest->comment, comment);
    assert_string_equal(manifest->host, "");
    assert_true(manifest->started == -5 && manifest->heap && !manifest->sync);
    assert_int_equal(manifest->heap_sample_bytes, UINT64_MAX);
}

static void test_invalid_experiment_error_names_path(void **) {
    const char *cases[][2] = {
        {"rm -r x.er", "cannot open x.er"},
        {"rm -r x.er; touch x.er", "x.er is not a perfdbg experiment"},
        {"rm $M", "x.er is not a perfdbg experiment"},
        {"echo '{}' > $M", "x.er is not a perfdbg experiment"},
        {"truncate -s 20 $M", "x.er is corrupt"},
        {"sed -i 's/\"heap\": false/\"heap\": 3/' $M", "x.er is corrupt: \"heap\""},
        {"sed -i 's/\"host\": \"\"/\"host\": 3/' $M", "x.er is corrupt: \"host\""},
        {"sed -i 's/\"version\": 1/\"version\": 2/' $M", "x.er has format version 2"},
        {"rm x.er/events; mkfifo x.er/events", "cannot read x.er/events"},
    };
    assert_true(writer_close(open_empty_experiment(), nullptr));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        unit_run_shell(
            "rm -rf x.er; mkdir x.er; cp events manifest.json x.er; M=x.er/manifest.json; %s",
            cases[i][0]);
        GError *error = nullptr;
        assert_null(reader_open("x.er", &error));
        unit_expect_error(&error, cases[i][1]);
    }
}

static void test_archive_copies_each_file_once(void **) {
    unit_run_shell("seq 200000 > first; echo other > second");
    int first_fd = open("first", O_RDONLY), second_fd = open("second", O_RDONLY);
    assert_int_equal(lseek(first_fd, 7, SEEK_SET), 7);
    Archive *archive = archive_open(".");
    archive_add_file(archive, "aa", first_fd);
    archive_add_file(archive, "aa", second_fd);
    assert_true(archive_close(archive, nullptr));
    assert_int_equal(lseek(first_fd, 0, SEEK_CUR), 7);

    int write_only_fd = open("second", O_WRONLY);
    archive = archive_open(".");
    archive_add_file(archive, "bb", write_only_fd);
    GError *error = nullptr;
    assert_false(archive_close(archive, &error));
    unit_expect_error(&error, "archive/bb");
    unit_run_shell("cmp first archive/aa; test $(ls archive) = aa");
    close(first_fd);
    close(second_fd);
    close(write_only_fd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_schema_covers_every_record_field),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_records_round_trip),
        cmocka_unit_test(test_version_1_experiment_decodes_unchanged),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_only_close_point_marks_completion),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_truncation_preserves_earlier_chunks),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_bit_flip_never_alters_records),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_invalid_fields_are_rejected),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_unknown_kinds_and_fields_are_skipped),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_record_count_is_bounded_by_chunk_size),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_write_error_leaves_experiment_readable),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_stalled_disk_does_not_block_writer),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_size_limit_uses_compressed_size),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_asynchronous_write_error_is_reported),
        cmocka_unit_test(test_manifest_defaults_missing_platform_keys),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_manifest_limits_platform_keys),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_manifest_preserves_arbitrary_bytes),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_invalid_experiment_error_names_path),
        UNIT_TEST_IN_TEMPORARY_DIRECTORY(test_archive_copies_each_file_once),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
