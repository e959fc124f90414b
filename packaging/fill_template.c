/* Usage: fill_template man|bash|zsh TEMPLATE OUTPUT
 *
 * Copies TEMPLATE to OUTPUT, replacing each line "%table NAME" with the entries of that table. */
#include <stdio.h>
#include <string.h>

#include "entries.h"

/* `previous_entry` is null for the first entry. */
typedef void EntryFormatter(GString *output, const TableEntry *entry,
                            const TableEntry *previous_entry);

/* Appends `text` as roff, followed by a newline. Text in backquotes becomes bold, and a newline
 * becomes a line break. */
static void append_roff(GString *output, const char *text) {
    bool is_bold = false;
    g_string_append(output, "\\&");
    for (; *text; text++) {
        if (*text == '`')
            g_string_append(output, (is_bold = !is_bold) ? "\\fB" : "\\fR");
        else if (*text == '\n')
            g_string_append(output, "\n.br\n\\&");
        else if (strchr("-\\'", *text))
            g_string_append(output, *text == '-' ? "\\-" : *text == '\\' ? "\\e" : "\\(aq");
        else
            g_string_append_c(output, *text);
    }
    g_string_append_c(output, '\n');
}

static void format_man(GString *output, const TableEntry *entry, const TableEntry *previous_entry) {
    if (g_strcmp0(entry->group, previous_entry ? previous_entry->group : nullptr) != 0)
        g_string_append_printf(output, ".SS %s\n", entry->group);
    g_autofree char *tag = g_strdup_printf("`%s%s` %s", entry->prefix, entry->name, entry->usage);
    g_autofree char *text = g_strconcat(entry->summary, ". ", entry->help, nullptr);
    g_string_append(output, ".TP\n");
    append_roff(output, g_strchomp(tag));
    append_roff(output, g_strchomp(text));
}

/* How each shell completes a value, in addition to its keywords. */
typedef struct {
    const char *bash_operand; /* an argument of _perfdbg_complete_operand */
    const char *zsh_action;
    bool zsh_prefers_keywords; /* keywords, if there are any, replace `zsh_action` */
} ValueCompleter;

static ValueCompleter get_value_completer(ValueKind kind) {
    switch (kind) {
    case VALUE_NONE:
        return (ValueCompleter){"none", ""};
    case VALUE_BOOLEAN:
    case VALUE_TEXT:
    case VALUE_FUNCTION:
        return (ValueCompleter){"text", " ", true};
    case VALUE_FILE:
        return (ValueCompleter){"file", "_files"};
    case VALUE_DIRECTORY:
        return (ValueCompleter){"directory", "_directories"};
    case VALUE_PID:
        return (ValueCompleter){"pid", "_pids"};
    }
    g_assert_not_reached();
}

static void format_bash(GString *output, const TableEntry *entry, const TableEntry *) {
    g_autofree char *keywords = entry_join_keywords(entry);
    g_string_append_printf(output, "        [%s%s]='%u %s %s'\n", entry->prefix, entry->name,
                           entry->required_word_count,
                           get_value_completer(entry->value_kind).bash_operand, keywords);
}

static void append_zsh_escaped(GString *spec, const char *text) {
    for (; *text; text++)
        g_string_append_printf(spec, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
}

/* Appends an option specification for zsh's _arguments. */
static void format_zsh(GString *output, const TableEntry *entry, const TableEntry *) {
    ValueCompleter completer = get_value_completer(entry->value_kind);
    g_autoptr(GString) spec = g_string_new("");
    g_string_append_printf(spec, "*%s%s[", entry->prefix, entry->name);
    append_zsh_escaped(spec, entry->summary);
    g_string_append_c(spec, ']');
    g_autofree char *keywords = entry_join_keywords(entry);
    if (entry->value_kind != VALUE_NONE) {
        g_string_append(spec, entry->required_word_count ? ":" : "::");
        append_zsh_escaped(spec, entry->usage);
        if (*keywords && completer.zsh_prefers_keywords)
            g_string_append_printf(spec, ":(%s)", keywords);
        else
            g_string_append_printf(spec, ":%s", completer.zsh_action);
    }
    for (unsigned word_index = 1; word_index < entry->required_word_count; word_index++)
        g_string_append(spec, ":file:_files");
    g_autofree char *quoted_spec = g_shell_quote(spec->str);
    g_string_append_printf(output, "        %s\n", quoted_spec);
}

static EntryFormatter *find_formatter(const char *format_name) {
    if (g_str_equal(format_name, "man"))
        return format_man;
    if (g_str_equal(format_name, "bash"))
        return format_bash;
    return g_str_equal(format_name, "zsh") ? format_zsh : nullptr;
}

static bool expand_template(GString *output, const char *template, EntryFormatter *format_entry,
                            GError **error) {
    static const char directive[] = "%table ";
    g_auto(GStrv) lines = g_strsplit(template, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, directive)) {
            g_string_append_printf(output, "%s%s", *line, line[1] ? "\n" : "");
            continue;
        }
        g_autoptr(GArray) entries = entries_load_table(g_strchomp(*line) + strlen(directive));
        if (!entries) {
            g_set_error(
                error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                "unknown table in '%s'; expected shell, gui, collect, print, commands or collector",
                *line);
            return false;
        }
        for (unsigned i = 0; i < entries->len; i++) {
            const TableEntry *entry = &g_array_index(entries, TableEntry, i);
            format_entry(output, entry, i ? entry - 1 : nullptr);
        }
    }
    return true;
}

int main(int argument_count, char **arguments) {
    EntryFormatter *format_entry = argument_count == 4 ? find_formatter(arguments[1]) : nullptr;
    if (!format_entry) {
        fputs("Usage: fill_template man|bash|zsh TEMPLATE OUTPUT\n", stderr);
        return 2;
    }
    g_autofree char *template = nullptr;
    g_autoptr(GString) output = g_string_new("");
    g_autoptr(GError) error = nullptr;
    if (g_file_get_contents(arguments[2], &template, nullptr, &error) &&
        expand_template(output, template, format_entry, &error) &&
        g_file_set_contents(arguments[3], output->str, -1, &error))
        return 0;
    fprintf(stderr, "fill_template: %s\n", error->message);
    return 1;
}
