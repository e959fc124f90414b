#include "cli/commands/completion.h"

#include <fcntl.h>
#include <string.h>

#include "base/for_each.h"
#include "base/safe_text.h"
#include "cli/commands/collector_commands.h"
#include "cli/commands/commands.h"
#include "cli/options/value.h"
#include "cli/session/session_experiment.h"
#include "symbols/elf/symtab.h"
#include "symbols/names/demangle.h"

typedef struct {
    Session *session;
    const char *prefix;
    GPtrArray *candidates;
} CompletionQuery;

static void add_candidate(CompletionQuery *query, const char *name) {
    if (g_str_has_prefix(name, query->prefix))
        g_ptr_array_add(query->candidates, safe_text_escape(name));
}

static void add_candidates(CompletionQuery *query, char *const *candidates) {
    for (; candidates && *candidates; candidates++)
        add_candidate(query, *candidates);
}

static void add_keywords(CompletionQuery *query, const char *choices) {
    g_auto(GStrv) keywords = value_list_keywords(choices);
    add_candidates(query, keywords);
}

static void add_command_names(CompletionQuery *query) {
    g_autoptr(GArray) commands = commands_list_all();
    FOR_EACH (const Command, command, commands)
        add_candidate(query, command->name);
}

static void add_names_from_experiment(CompletionQuery *query, Completion kind) {
    session_experiment_load(query->session, false, nullptr);
    g_auto(GStrv) completions =
        analyzer_list_completions(query->session->analyzer, kind, query->prefix);
    for (char **completion = completions; *completion; completion++)
        g_ptr_array_add(query->candidates, g_strdup(*completion));
}

static void add_symbol_name(const Symbol *symbol, void *query) {
    if (demangle_is_fragment(symbol->name))
        return;
    g_autofree char *name = demangle_name(symbol->name);
    add_candidate(query, name);
}

/* Also reads the executable's symbols, so that completion works without an experiment. */
static void add_function_names(CompletionQuery *query) {
    const Session *session = query->session;
    g_autofree char *path = nullptr;
    if (session->target.client)
        path = g_strdup_printf("/proc/%d/exe", session->target.pid);
    else if (session->program_path)
        path = g_find_program_in_path(session->program_path);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    g_autoptr(Module) module = fd < 0 ? nullptr : module_open(fd, path, "", nullptr);
    if (module)
        symtab_for_each_own_function(module, add_symbol_name, query);
    add_names_from_experiment(query, COMPLETE_FUNCTION);
}

/* Each complete_* function returns false if the word to complete is a file path. `words` are the
 * arguments that precede it. */

static bool complete_collector_command(CompletionQuery *query, char **words) {
    CollectorCommand command;
    unsigned word_count = g_strv_length(words);
    unsigned name_word_count = word_count ? collector_command_find(words, &command, nullptr) : 0;
    if (word_count < 2) {
        g_autoptr(GPtrArray) next_words =
            collector_commands_list_next_words(name_word_count ? command.name : words[0]);
        add_candidates(query, (char **)next_words->pdata);
    }
    if (!name_word_count || name_word_count != word_count)
        return true;
    if (command.value_kind == VALUE_FUNCTION)
        add_function_names(query);
    add_keywords(query, command.usage);
    return command.value_kind != VALUE_FILE && command.value_kind != VALUE_DIRECTORY;
}

static bool complete_location(CompletionQuery *query, char **words) {
    if (!words[0])
        add_keywords(query, "in|at");
    else if (!words[1] && value_is_keyword(words[0], "in"))
        add_function_names(query);
    return !words[0] || !value_is_keyword(words[0], "at");
}

static bool complete_report(CompletionQuery *query, const ReportCommand *report, char **words) {
    if (report->completion == COMPLETE_PATH || (report->completion == COMPLETE_CHOICES && *words))
        return false;
    if (report->completion == COMPLETE_CHOICES)
        add_keywords(query, report->choices);
    else
        add_names_from_experiment(query, report->completion);
    return true;
}

static bool complete_arguments(CompletionQuery *query, const Command *command, char **words) {
    switch (command->argument_kind) {
    case ARGUMENTS_PATH:
        return false;
    case ARGUMENTS_LOCATION:
        return complete_location(query, words);
    case ARGUMENTS_COLLECTOR:
        return complete_collector_command(query, words);
    case ARGUMENTS_COMMAND:
        if (!*words)
            add_command_names(query);
        return g_strcmp0(*words, "collector") != 0 || complete_collector_command(query, words + 1);
    case ARGUMENTS_OTHER:
        break;
    }
    return !command->report || complete_report(query, command->report, words);
}

GPtrArray *completion_list_candidates(Session *session, const char *preceding_text,
                                      const char *prefix) {
    const char *statement_start = preceding_text + strlen(preceding_text);
    while (statement_start > preceding_text && !strchr(";{\n", statement_start[-1]))
        statement_start--;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) statements = syntax_parse_statements(statement_start, nullptr);
    CompletionQuery query = {session, prefix, candidates};
    if (statements && !statements->len) {
        add_command_names(&query);
    } else if (statements) {
        char **words = ((Statement *)statements->pdata[0])->words;
        Command command;
        if (command_find(words[0], &command, nullptr) &&
            !complete_arguments(&query, &command, words + 1))
            return nullptr;
    }
    return g_steal_pointer(&candidates);
}
