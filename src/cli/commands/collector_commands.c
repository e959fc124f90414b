#include "cli/commands/collector_commands.h"

#include "base/for_each.h"
#include "cli/commands/collector_actions.h"
#include "cli/commands/commands.h"
#include "cli/options/value.h"

static const CollectorCommand actions[] = {
    {"enable", VALUE_NONE, "", "Open an experiment on the process now, and on every later one",
     collector_handle_enable},
    {"disable", VALUE_NONE, "", "Close the experiment permanently, and load it for reports",
     collector_handle_disable},
    {"pause", VALUE_NONE, "",
     "Pause recording until resume; if no experiment is open, start the next one paused",
     collector_handle_pause},
    {"resume", VALUE_NONE, "", "Resume recording", collector_handle_resume},
    {"sample record", VALUE_TEXT, "[LABEL]",
     "Record a sample point now; sample_select and growth accept its label",
     collector_handle_sample},
    {"show", VALUE_NONE, "", "Show the settings", collector_handle_show},
    {"status", VALUE_NONE, "", "Show what has been recorded so far", collector_handle_status},
    {"version", VALUE_NONE, "", "Show perfdbg's version", collector_handle_version},
};

GArray *collector_commands_list_all(void) {
    GArray *commands = g_array_new(false, false, sizeof(CollectorCommand));
    g_array_append_vals(commands, actions, G_N_ELEMENTS(actions));
    size_t option_count;
    const Option *option_table = options_get_table(&option_count);
    for (const Option *option = option_table; option < option_table + option_count; option++) {
        CollectorCommand command = {option->command, option->value_kind, option->value_syntax,
                                    option->summary, .option = option};
        if (option->command)
            g_array_append_val(commands, command);
    }
    return commands;
}

GPtrArray *collector_commands_list_next_words(const char *first_word) {
    g_autoptr(GArray) commands = collector_commands_list_all();
    GPtrArray *words = g_ptr_array_new_null_terminated(0, g_free, true);
    FOR_EACH (const CollectorCommand, command, commands) {
        g_auto(GStrv) name_words = g_strsplit(command->name, " ", 2);
        if (!first_word)
            g_ptr_array_add(words, g_strdup(name_words[0]));
        else if (name_words[1] && g_str_equal(name_words[0], first_word))
            g_ptr_array_add(words, g_strdup(name_words[1]));
    }
    return words;
}

static bool find_command_by_name(const char *name, CollectorCommand *command) {
    g_autoptr(GArray) commands = collector_commands_list_all();
    FOR_EACH (const CollectorCommand, candidate, commands) {
        *command = *candidate;
        if (g_str_equal(command->name, name))
            return true;
    }
    return false;
}

unsigned collector_command_find(char *const *words, CollectorCommand *command, GError **error) {
    g_autoptr(GPtrArray) first_words = collector_commands_list_next_words(nullptr);
    int word_index = value_resolve_abbreviation(words[0], first_words, "collector command",
                                                "`help collector` lists them", error);
    if (word_index < 0)
        return 0;
    const char *first_word = first_words->pdata[word_index];
    g_autoptr(GPtrArray) second_words = collector_commands_list_next_words(first_word);
    word_index =
        words[1] ? value_resolve_abbreviation(words[1], second_words, "", "", nullptr) : -1;
    if (word_index >= 0) {
        g_autofree char *name =
            g_strjoin(" ", first_word, second_words->pdata[word_index], nullptr);
        return find_command_by_name(name, command) ? 2 : 0;
    }
    if (find_command_by_name(first_word, command))
        return 1;
    g_autofree char *word_list = g_strjoinv(", ", (char **)second_words->pdata);
    return FAIL(error, "`collector %s` needs one of %s", first_word, word_list);
}

bool command_handle_collector(Session *session, const Statement *statement, GError **error) {
    if (!statement->words[1])
        return FAIL(error, "`collector` needs a command, such as enable; `help collector` lists "
                           "them");
    CollectorCommand command;
    unsigned name_word_count = collector_command_find(statement->words + 1, &command, error);
    if (!name_word_count)
        return false;
    char **arguments = statement->words + 1 + name_word_count;
    g_autofree char *text = *arguments ? g_strjoinv(" ", arguments) : nullptr;
    g_autofree char *name = g_strconcat("collector ", command.name, nullptr);
    if (text && command.value_kind == VALUE_NONE)
        return FAIL(error, "`%s` takes no arguments", name);
    if (command.action)
        return command.action(session, text, error);
    if (!option_set_value(command.option, name, text, &session->options, error))
        return false;
    if (session->experiment.is_open)
        session_print_message(session,
                              "`%s` applies to the next experiment; `collector disable` and "
                              "`collector enable` start one",
                              name);
    return true;
}
