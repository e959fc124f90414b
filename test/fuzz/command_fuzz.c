/* Fuzzes the parsers of shell input and of flags. No command is executed, since a command can
 * launch any program. */
#include <stdint.h>

#include "cli/commands/collector_commands.h"
#include "cli/commands/commands.h"
#include "cli/options/collect_flags.h"
#include "cli/session/run_arguments.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void fuzz_collector_setting(char **words) {
    CollectorCommand command;
    g_autoptr(GError) error = nullptr;
    unsigned name_word_count = collector_command_find(words, &command, &error);
    g_assert_true((name_word_count == 0) == (error != nullptr));
    if (!name_word_count || !command.option)
        return;
    CollectOptions options = OPTIONS_DEFAULTS;
    bool is_set =
        option_set_value(command.option, command.name, words[name_word_count], &options, &error);
    g_assert_true(is_set == (error == nullptr));
    if (command.option->format_value)
        g_free(command.option->format_value(&options));
}

static void fuzz_collect_flags(char **words) {
    CollectOptions options = OPTIONS_DEFAULTS;
    g_autoptr(GError) error = nullptr;
    bool is_parsed = collect_flags_parse_arguments(words, &options, &error) != nullptr;
    g_assert_true(is_parsed == (error == nullptr));
}

static void fuzz_run_arguments(const Statement *statement) {
    RunArguments run_arguments = {};
    bool is_background;
    if (run_arguments_parse(statement, &run_arguments, &is_background, nullptr))
        g_free(run_arguments_format(&run_arguments));
    run_arguments_clear(&run_arguments);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = nullptr;
    g_autoptr(GPtrArray) statements = syntax_parse_statements(text, &error);
    g_assert_true((statements == nullptr) == (error != nullptr));
    for (unsigned i = 0; statements && i < statements->len; i++) {
        const Statement *statement = statements->pdata[i];
        unsigned word_count = g_strv_length(statement->words);
        g_assert_true(word_count > 0 && word_count == g_strv_length(statement->raw_words));
        g_autofree char *body = syntax_extract_block_body(statement->raw_words[word_count - 1]);
        commands_check_when_body(body ? body : statement->raw_words[0], nullptr);
        fuzz_collector_setting(statement->words);
        fuzz_collect_flags(statement->words);
        fuzz_run_arguments(statement);
    }
    return 0;
}
