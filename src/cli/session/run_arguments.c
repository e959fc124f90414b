#include "cli/session/run_arguments.h"

#include <string.h>

/* Parses the redirection at `words[*word_index]`. Its path is the rest of that word, or else the
 * next word, in which case `*word_index` is incremented. */
static bool parse_redirection(const Statement *statement, char **words, unsigned *word_index,
                              RunArguments *run_arguments, GError **error) {
    const char *raw_word = statement->raw_words[*word_index];
    bool is_append = g_str_has_prefix(raw_word, ">>");
    const char *path = words[*word_index] + (is_append ? 2 : 1);
    if (!*path)
        path = words[++*word_index];
    if (!path || !*path || *path == '&')
        return FAIL(error, "'%s' needs a file; quote it to pass it as a program argument",
                    raw_word);
    char **destination =
        *raw_word == '<' ? &run_arguments->stdin_path : &run_arguments->stdout_path;
    g_free(*destination);
    *destination = g_strdup(path);
    if (*raw_word == '>')
        run_arguments->appends_stdout = is_append;
    return true;
}

/* Removes an unquoted '&' from the end of the last word. Returns whether there was one. */
static bool remove_trailing_ampersand(const Statement *statement, char **words) {
    unsigned last_index = g_strv_length(words) - 1;
    const char *raw_word = statement->raw_words[last_index];
    if (!g_str_has_suffix(raw_word, "&") || g_str_has_suffix(raw_word, "\\&"))
        return false;
    if (g_str_equal(raw_word, "&"))
        g_clear_pointer(&words[last_index], g_free);
    else
        words[last_index][strlen(words[last_index]) - 1] = '\0';
    return true;
}

bool run_arguments_parse(const Statement *statement, RunArguments *run_arguments,
                         bool *is_background, GError **error) {
    g_auto(GStrv) words = g_strdupv(statement->words);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    *is_background = remove_trailing_ampersand(statement, words);
    for (unsigned i = 1; words[i]; i++) {
        const char *raw_word = statement->raw_words[i];
        bool is_valid = true;
        if (*raw_word == '<' || *raw_word == '>')
            is_valid = parse_redirection(statement, words, &i, run_arguments, error);
        else if (*raw_word == '|' || *raw_word == '&' || g_str_has_prefix(raw_word, "2>"))
            is_valid =
                FAIL(error,
                     "run supports only <in, >out, >>out and a trailing &; quote '%s' to pass it "
                     "as a program argument",
                     raw_word);
        else
            g_strv_builder_add(arguments, words[i]);
        if (!is_valid) {
            run_arguments_clear(run_arguments);
            return false;
        }
    }
    run_arguments->arguments = g_strv_builder_end(arguments);
    return true;
}

void run_arguments_clear(RunArguments *run_arguments) {
    g_strfreev(run_arguments->arguments);
    g_free(run_arguments->stdin_path);
    g_free(run_arguments->stdout_path);
    *run_arguments = (RunArguments){};
}

bool run_arguments_is_empty(const RunArguments *run_arguments) {
    return !(run_arguments->arguments && run_arguments->arguments[0]) &&
           !run_arguments->stdin_path && !run_arguments->stdout_path;
}

static void append_word(GString *text, const char *prefix, const char *word) {
    bool is_unquoted = *word && !strpbrk(word, " \t\n'\"\\;#{<>&|");
    g_autofree char *formatted_word = is_unquoted ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(text, " %s%s", prefix, formatted_word);
}

char *run_arguments_format(const RunArguments *run_arguments) {
    GString *text = g_string_new("");
    for (char **argument = run_arguments->arguments; argument && *argument; argument++)
        append_word(text, "", *argument);
    if (run_arguments->stdin_path)
        append_word(text, "<", run_arguments->stdin_path);
    if (run_arguments->stdout_path)
        append_word(text, run_arguments->appends_stdout ? ">>" : ">", run_arguments->stdout_path);
    return g_string_free(text, false);
}
