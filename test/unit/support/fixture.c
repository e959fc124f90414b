#include "support/fixture.h"

#include <math.h>

#include "support/programs.h"
#include "symbols/elf/module.h"

int fixture_set_up_group(void **state) {
    int status = unit_create_temporary_directory(state);
    module_unref(programs_build("gcc -O0 -g", "empty_functions.c"));
    unit_run_shell("nm program > symbols");
    return status;
}

uint32_t fixture_add_location(Fixture *fixture, const char *symbol_name) {
    g_autofree char *nm_output = nullptr;
    assert_true(g_file_get_contents("symbols", &nm_output, nullptr, nullptr));
    g_autofree char *line_suffix = g_strdup_printf(" %s\n", symbol_name);
    const char *match = strstr(nm_output, line_suffix);
    assert_non_null(match);
    uint64_t address = g_ascii_strtoull(match - strlen("0000000000000000 T"), nullptr, 16);
    return FIXTURE_ADD_RECORD(fixture, LOCATION, location, LOCATION_PC, 1, address);
}

Fixture fixture_open(const char *path, Manifest manifest) {
    unit_run_shell("rm -rf %s && mkdir %s", path, path);
    manifest.started = g_get_real_time() / G_USEC_PER_SEC;
    Fixture fixture = {writer_open(path, &manifest, nullptr)};
    assert_non_null(fixture.writer);
    g_autoptr(Module) module = programs_open("program");
    FIXTURE_ADD_RECORD(&fixture, OBJECT, object, module_get_path(module),
                       module_get_identity(module));
    for (int i = 0; i < FIXTURE_FUNCTION_COUNT; i++) {
        g_autofree char *name = g_strdup_printf(FIXTURE_FUNCTION_PREFIX "%c", 'a' + i);
        fixture_add_location(&fixture, name);
    }
    FIXTURE_ADD_RECORD(&fixture, LOCATION, location, LOCATION_TRUNCATED);
    FIXTURE_ADD_RECORD(&fixture, POINT, point, 0, POINT_OPEN, "");
    FIXTURE_ADD_RECORD(&fixture, IMAGE, image, 0, 1000, 1, 1, "./program");
    FIXTURE_ADD_RECORD(&fixture, THREAD, thread, 0, 1, 1000, "program");
    return fixture;
}

uint32_t fixture_add_stack(Fixture *fixture, const char *name_suffixes) {
    uint32_t stack_id = 0;
    for (; *name_suffixes; name_suffixes++) {
        uint32_t location_id =
            *name_suffixes == '?' ? FIXTURE_FUNCTION_COUNT + 1 : *name_suffixes - 'a' + 1;
        uint32_t parent_id = stack_id, stack_count = fixture->stacks.pair_count;
        stack_id = pair_set_intern(&fixture->stacks, parent_id, location_id);
        if (stack_id > stack_count)
            FIXTURE_ADD_RECORD(fixture, STACK, stack, parent_id, location_id);
    }
    return stack_id;
}

uint32_t fixture_add_allocations(Fixture *fixture, const char *name_suffixes, uint64_t size,
                                 uint64_t block_count) {
    uint32_t stack_id = fixture_add_stack(fixture, name_suffixes);
    uint32_t site_id = FIXTURE_ADD_RECORD(fixture, SITE, site, SITE_HEAP, 1, stack_id, size);
    FIXTURE_ADD_RECORD(fixture, HEAP, heap, site_id, block_count);
    return site_id;
}

void fixture_close(Fixture *fixture, uint64_t time_ns) {
    if (time_ns)
        FIXTURE_ADD_RECORD(fixture, POINT, point, time_ns, POINT_CLOSE, "");
    assert_true(writer_close(fixture->writer, nullptr));
    pair_set_clear(&fixture->stacks);
}

static char *run_script(const char *script, GError **error) {
    char *output = nullptr;
    size_t size;
    FILE *stream = open_memstream(&output, &size);
    g_autoptr(Analyzer) analyzer = analyzer_new();
    analyzer_set_output(analyzer, stream);
    g_auto(GStrv) lines = g_strsplit(script, ";", -1);
    GError *command_error = nullptr;
    for (char **line = lines; *line && !command_error; line++) {
        g_auto(GStrv) words = g_strsplit(g_strstrip(*line), " ", -1);
        const ReportCommand *command = report_command_find(words[0]);
        assert_non_null(command);
        report_command_execute(command, analyzer, words + 1, &command_error);
    }
    fclose(stream);
    if (command_error && !error)
        fail_msg("%s: %s", script, command_error->message);
    if (command_error)
        g_propagate_error(error, command_error);
    return output;
}

char *fixture_run_commands(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *script = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return run_script(script, error);
}

json_t *fixture_run_json_report(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *commands = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *output = fixture_run_commands(nullptr, "printmode json; %s", commands);
    json_t *report = json_loads(output, JSON_REJECT_DUPLICATES, nullptr);
    if (!report)
        fail_msg("the output is not one JSON report: %s", output);
    return report;
}

static json_t *find_element(json_t *array, const char *component) {
    if (g_ascii_isdigit(*component))
        return json_array_get(array, g_ascii_strtoull(component, nullptr, 10));
    for (size_t i = 0; i < json_array_size(array); i++)
        if (g_strcmp0(json_string_value(json_object_get(json_array_get(array, i), "name")),
                      component) == 0)
            return json_array_get(array, i);
    return nullptr;
}

json_t *fixture_get_value(json_t *value, const char *path) {
    g_auto(GStrv) components = g_strsplit(path, "/", -1);
    for (char **component = components; *component; component++)
        value = json_is_array(value) ? find_element(value, *component)
                                     : json_object_get(value, *component);
    return value;
}

int64_t fixture_get_number(json_t *value, const char *path) {
    json_t *number = fixture_get_value(value, path);
    if (!json_is_number(number))
        fail_msg("%s is not a number in %s", path, json_dumps(value, 0));
    return json_is_real(number) ? llround(json_real_value(number) * 1e9)
                                : json_integer_value(number);
}

void fixture_expect_text(const char *text, const char *expected_text) {
    if (!text || !strstr(text, expected_text))
        fail_msg("\"%s\" is not in:\n%s", expected_text, text ? text : "(null)");
}
