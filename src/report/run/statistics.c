/* `statistics`: the kernel's resource usage counters for the selected processes and sample
 * intervals. */
#include "analysis/run/usage.h"
#include "report/core/command_handlers.h"
#include "report/table/format.h"

/* A statistic that Linux does not provide. */
#define USAGE_UNAVAILABLE USAGE_KIND_COUNT

static const struct {
    const char *name;
    const char *title;
    UsageKind kind;
    Unit unit;
    bool is_gauge;
} statistics[] = {
    {"user", "User CPU time, sec.", USAGE_USER_NS, UNIT_NANOSECONDS},
    {"system", "System CPU time, sec.", USAGE_SYSTEM_NS, UNIT_NANOSECONDS},
    {"trap", "Trap time, sec.", USAGE_UNAVAILABLE, UNIT_NANOSECONDS},
    {"minor_faults", "Minor page faults", USAGE_MINOR_FAULTS, UNIT_COUNT},
    {"major_faults", "Major page faults", USAGE_MAJOR_FAULTS, UNIT_COUNT},
    {"swaps", "Process swaps", USAGE_UNAVAILABLE, UNIT_COUNT},
    {"blocks_in", "Input blocks", USAGE_BLOCKS_IN, UNIT_COUNT},
    {"blocks_out", "Output blocks", USAGE_BLOCKS_OUT, UNIT_COUNT},
    {"chars_in", "Characters read", USAGE_CHARS_IN, UNIT_BYTES},
    {"chars_out", "Characters written", USAGE_CHARS_OUT, UNIT_BYTES},
    {"read_calls", "Read system calls", USAGE_READ_CALLS, UNIT_COUNT},
    {"write_calls", "Write system calls", USAGE_WRITE_CALLS, UNIT_COUNT},
    {"messages_sent", "Messages sent", USAGE_UNAVAILABLE, UNIT_COUNT},
    {"messages_received", "Messages received", USAGE_UNAVAILABLE, UNIT_COUNT},
    {"signals", "Signals handled", USAGE_SIGNALS, UNIT_COUNT},
    {"voluntary_switches", "Voluntary context switches", USAGE_VOLUNTARY_SWITCHES, UNIT_COUNT},
    {"involuntary_switches", "Involuntary context switches", USAGE_INVOLUNTARY_SWITCHES,
     UNIT_COUNT},
    {"resident", "Largest resident size, bytes", USAGE_RESIDENT, UNIT_BYTES, .is_gauge = true},
    {"working_set", "Largest working set, bytes", USAGE_WORKING_SET, UNIT_BYTES, .is_gauge = true},
};

static bool is_finer_than_sample_intervals(const Filter *filter) {
    return filter->selectors[SELECT_THREADS] || filter->selectors[SELECT_LWPS] ||
           filter->selectors[SELECT_CPUS] || filter->focused_function_names->len ||
           filter->ignored_function_names->len || filter_has_time_window(filter);
}

bool report_statistics(Analyzer *analyzer, char *const *, GError **error) {
    constexpr int MIN_SCALED_BYTES = 1 << 14;
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    g_autoptr(Table) table = table_new("statistics", LAYOUT_GRID);
    table_set_title(table, "Statistics over %s", format_duration(view_get_duration(view)).text);
    table_add_property(table, "duration", cell_new_time(view_get_duration(view)));
    TABLE_ADD_COLUMNS(table, {"name", nullptr, COLUMN_KEY}, {nullptr, ""}, {"value", ""},
                      {nullptr, ""});
    Usage usage = usage_sum_selection(view);
    for (size_t i = 0; i < G_N_ELEMENTS(statistics); i++) {
        UsageKind usage_kind = statistics[i].kind;
        bool is_measured = usage_kind != USAGE_UNAVAILABLE && usage.is_measured[usage_kind];
        Amount value = is_measured ? usage.values[usage_kind] : 0;
        bool shows_scaled_size = statistics[i].unit == UNIT_BYTES && value >= MIN_SCALED_BYTES;
        Cell cell = cell_new_if_measured(is_measured, cell_new_amount(value, statistics[i].unit));
        TABLE_ADD_CELLS(table, cell_new_text(statistics[i].name),
                        cell_new_text(statistics[i].title), cell,
                        cell_new_text(shows_scaled_size ? format_size(value).text : nullptr));
        if (statistics[i].is_gauge)
            table_mark_gauge_row(table);
        table_add_property(table, statistics[i].name, cell);
    }
    if (is_finer_than_sample_intervals(analyzer->selection.filter))
        table_add_note(
            table,
            "Statistics are recorded per process and per sample, so finer filters do not apply.");
    return analyzer_print_filtered_table(analyzer, table);
}
