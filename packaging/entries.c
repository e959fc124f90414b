#include "entries.h"

#include "base/for_each.h"
#include "cli/commands/collector_commands.h"
#include "cli/commands/commands.h"
#include "cli/shell/invocation.h"

static void add_flag(GArray *entries, const char *name, ValueKind value_kind,
                     const char *value_syntax, const char *summary) {
    TableEntry entry = {"",
                        name,
                        value_syntax,
                        summary,
                        .choices = value_syntax,
                        value_kind,
                        value_kind != VALUE_NONE};
    if (name && summary)
        g_array_append_val(entries, entry);
}

static void add_invocation_flags(GArray *entries, bool is_gui) {
    size_t row_count;
    const InvocationFlag *rows = invocation_get_flags(&row_count);
    for (const InvocationFlag *flag = rows; flag < rows + row_count; flag++)
        add_flag(entries, flag->name, flag->value_kind, flag->value_syntax,
                 invocation_get_flag_summary(flag, is_gui));
}

static void add_collect_flags(GArray *entries) {
    size_t row_count;
    const Option *rows = options_get_table(&row_count);
    for (const Option *option = rows; option < rows + row_count; option++)
        add_flag(entries, option->flag, option->value_kind, option->value_syntax, option->summary);
}

static void add_print_options(GArray *entries) {
    size_t row_count;
    const ReportCommand *rows = report_command_get_all(&row_count);
    for (const ReportCommand *report = rows; report < rows + row_count; report++) {
        TableEntry entry = {"-",
                            report->name,
                            report->usage,
                            report->summary,
                            .choices = report->choices,
                            .required_word_count = report->min_argument_count};
        if (report->max_argument_count)
            entry.value_kind = report->completion == COMPLETE_PATH ? VALUE_FILE : VALUE_TEXT;
        g_array_append_val(entries, entry);
    }
}

static void add_commands(GArray *entries) {
    g_autoptr(GArray) commands = commands_list_all();
    FOR_EACH (const Command, command, commands) {
        TableEntry entry = {
            "", command->name, command->usage, command->summary, command->help, command->group};
        g_array_append_val(entries, entry);
    }
}

static void add_collector_commands(GArray *entries) {
    g_autoptr(GArray) commands = collector_commands_list_all();
    FOR_EACH (const CollectorCommand, command, commands) {
        TableEntry entry = {"collector ", command->name, command->usage, command->summary};
        g_array_append_val(entries, entry);
    }
}

GArray *entries_load_table(const char *table_name) {
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(TableEntry));
    if (g_str_equal(table_name, "shell") || g_str_equal(table_name, "gui"))
        add_invocation_flags(entries, g_str_equal(table_name, "gui"));
    else if (g_str_equal(table_name, "collect"))
        add_collect_flags(entries);
    else if (g_str_equal(table_name, "print"))
        add_print_options(entries);
    else if (g_str_equal(table_name, "commands"))
        add_commands(entries);
    else if (g_str_equal(table_name, "collector"))
        add_collector_commands(entries);
    return entries->len ? g_steal_pointer(&entries) : nullptr;
}

char *entry_join_keywords(const TableEntry *entry) {
    g_auto(GStrv) keywords = value_list_keywords(entry->choices ? entry->choices : "");
    return g_strjoinv(" ", keywords);
}
