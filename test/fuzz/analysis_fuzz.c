/* Fuzzes analysis and reports. The input encodes records that the reader accepts but that no
 * recorder would write; every report is then generated from them. */
#include "support/fuzz.h"

#include <fcntl.h>

#include "base/varint.h"
#include "experiment/schema.h"
#include "experiment/writer.h"
#include "report/core/commands.h"
#include "symbols/elf/module.h"

/* A real ELF file, so that some addresses have symbols. It is small and always installed. */
#define PROGRAM_PATH "/bin/true"

static const char *get_program_identity(void) {
    static Module *module;
    if (!module)
        module = module_open(open(PROGRAM_PATH, O_RDONLY | O_CLOEXEC), PROGRAM_PATH, "", nullptr);
    return module ? module_get_identity(module) : "";
}

static bool read_field(ByteCursor *input, const Field *field, const uint64_t *record_counts,
                       Record *record) {
    const char *texts[] = {"",    "one", PROGRAM_PATH, get_program_identity(), "\x1b[2J\xff\n%s",
                           "../*"};
    uint64_t number, record_count = record_counts[field->domain];
    if (!varint_read(input, &number) || (field->type == FIELD_REFERENCE && record_count == 0))
        return false;
    uint64_t *value = G_STRUCT_MEMBER_P(record, field->offset);
    if (field->type == FIELD_TEXT)
        G_STRUCT_MEMBER(const char *, record, field->offset) = texts[number % G_N_ELEMENTS(texts)];
    else if (field->type ==
             FIELD_NUMBER) /* values near UINT64_MAX and powers of 2 also have a short encoding */
        *value = number % 16 == 15   ? ~(number / 16)
                 : number % 16 == 14 ? UINT64_C(1) << number / 16 % 64
                                     : number;
    else if (field->type == FIELD_ENUM)
        *value = number % field->domain;
    else
        *value = record_count - number % (record_count + (field->type == FIELD_OPTIONAL));
    return true;
}

static void write_experiment(const char *experiment_path, ByteCursor input, uint8_t manifest_bits) {
    Manifest manifest = {.cpus = manifest_bits >> 6,
                         .clock_interval_ns = manifest_bits & 1,
                         .heap = manifest_bits & 2,
                         .sync = manifest_bits & 4,
                         .address_space = manifest_bits & 8,
                         .heap_sample_bytes = manifest_bits & 16,
                         .attached = manifest_bits & 32};
    Writer *writer = writer_open(experiment_path, &manifest, nullptr);
    uint64_t record_counts[RECORD_KIND_COUNT] = {};
    while (input.next < input.end) {
        Record record = {*input.next++ % RECORD_KIND_COUNT};
        const Schema *schema = &schemas[record.kind];
        bool is_valid = !schema->has_parent || record_counts[schema->parent_kind];
        for (unsigned i = 0; is_valid && i < schema->field_count; i++)
            is_valid = read_field(&input, &schema->fields[i], record_counts, &record);
        if (is_valid)
            record_counts[record.kind] = writer_add_record(writer, &record);
    }
    writer_close(writer, nullptr);
}

static void run_command(Analyzer *analyzer, const char *command_line) {
    g_auto(GStrv) words = g_strsplit(command_line, " ", -1);
    const ReportCommand *command = report_command_find(words[0]);
    g_assert(command);
    g_autoptr(GError) error = nullptr;
    bool has_succeeded = report_command_execute(command, analyzer, words + 1, &error);
    g_assert(has_succeeded == !error);
}

static void run_reports(Analyzer *analyzer) {
    static const char *const commands_with_arguments[] = {"csingle <Unknown>",
                                                          "growth 1",
                                                          "growth one 2",
                                                          "mapfile true /dev/null",
                                                          "export folded /dev/null",
                                                          "export pprof /dev/null",
                                                          "export speedscope /dev/null",
                                                          "export callgrind /dev/null",
                                                          "export massif /dev/null"};
    size_t command_count;
    const ReportCommand *commands = report_command_get_all(&command_count);
    for (size_t i = 0; i < command_count; i++)
        if (commands[i].min_argument_count == 0 && (commands[i].flags & REPORT_READS_EXPERIMENTS))
            run_command(analyzer, commands[i].name);
    for (size_t i = 0; i < G_N_ELEMENTS(commands_with_arguments); i++)
        run_command(analyzer, commands_with_arguments[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* The first input byte is a bit mask that selects from `setting_commands`; the second selects
     * the manifest's options. */
    static const char *const setting_commands[] = {
        "printmode json",  "printmode csv",    "sample_select 2",  "thread_select 1",
        "time_select 0-1", "object_hide true", "ignore <Unknown>", "compare ratio"};
    if (size < 2)
        return 0;
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    const char *experiment_path = fuzz_create_empty_experiment();
    write_experiment(experiment_path, (ByteCursor){data + 2, data + size}, data[1]);

    FILE *output = fopen("/dev/null", "we");
    g_assert(output);
    Analyzer *analyzer = analyzer_new();
    analyzer_set_output(analyzer, output);
    if (analyzer_load_experiment(analyzer, experiment_path, LOAD_REPLACE, nullptr)) {
        for (size_t i = 0; i < G_N_ELEMENTS(setting_commands); i++)
            if (data[0] >> i & 1)
                run_command(analyzer, setting_commands[i]);
        run_reports(analyzer);
    }
    analyzer_free(analyzer);
    fclose(output);
    return 0;
}
