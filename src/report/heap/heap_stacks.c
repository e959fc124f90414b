/* `allocs`, `leaks`, `inuse`, `growth`, `showleaks` and `showmemuse`. */
#include "report/heap/heap_stacks.h"

#include "analysis/model/ranking.h"
#include "report/core/command_handlers.h"
#include "report/table/format.h"
#include "report/table/table_notes.h"

/* A subset of the blocks that each row also shows, if there is a leak scan. */
typedef struct {
    BlockCountKind count_kind;
    const char *blocks_key;
    const char *bytes_key;
    const char *description;
} BlockSubset;

static const BlockSubset *get_subset(const View *view, const StackListOptions *options) {
    static const BlockSubset indirect_subset = {BLOCKS_INDIRECT, "indirect_blocks",
                                                "indirect_bytes", "lost indirectly"};
    static const BlockSubset leaked_subset = {BLOCKS_LEAKED, "leaked_blocks", "leaked_bytes",
                                              "leaked"};
    if (options->site_kind != SITE_HEAP || !view_has_source(view, SOURCE_SCAN))
        return nullptr;
    if (options->count_kind == BLOCKS_LEAKED)
        return &indirect_subset;
    return options->count_kind == BLOCKS_LIVE ? &leaked_subset : nullptr;
}

typedef struct {
    const Amount *block_counts;
    const Amount *bytes;
    Amount *copies[2]; /* owned; used only if some traces are hidden */
} TraceAmounts;

static void clear_trace_amounts(TraceAmounts *amounts) {
    g_free(amounts->copies[0]);
    g_free(amounts->copies[1]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TraceAmounts, clear_trace_amounts)

static Amount *copy_visible_amounts(const Profile *profile, const Amount *amounts,
                                    const bool *is_hidden) {
    Amount *visible_amounts = g_new(Amount, profile_get_trace_count(profile));
    for (uint32_t trace_id = 0; trace_id < profile_get_trace_count(profile); trace_id++)
        visible_amounts[trace_id] = is_hidden[trace_id] ? 0 : amounts[trace_id];
    return visible_amounts;
}

static TraceAmounts get_trace_amounts(View *view, const StackListOptions *options,
                                      BlockCountKind count_kind) {
    TraceAmounts amounts = {
        heap_get_trace_amounts(view, count_kind, UNIT_COUNT, options->site_kind),
        heap_get_trace_amounts(view, count_kind, UNIT_BYTES, options->site_kind)};
    if (!options->is_hidden)
        return amounts;
    amounts.block_counts = amounts.copies[0] =
        copy_visible_amounts(view->profile, amounts.block_counts, options->is_hidden);
    amounts.bytes = amounts.copies[1] =
        copy_visible_amounts(view->profile, amounts.bytes, options->is_hidden);
    return amounts;
}

static const char *describe_subset(Table *table, const BlockSubset *subset,
                                   const TraceAmounts *subset_amounts,
                                   const TraceAmounts *all_amounts, uint32_t trace_id) {
    if (!subset || subset_amounts->block_counts[trace_id] == 0)
        return subset && subset->count_kind == BLOCKS_INDIRECT ? ", lost directly" : "";
    if (subset_amounts->block_counts[trace_id] == all_amounts->block_counts[trace_id])
        return table_printf(table, ", %s", subset->description);
    return table_printf(table, ", of which %s %s",
                        format_size(subset_amounts->bytes[trace_id]).text, subset->description);
}

StackTotals heap_stacks_fill_table(Table *table, View *view, const StackListOptions *options) {
    uint32_t trace_count = profile_get_trace_count(view->profile);
    const BlockSubset *subset = get_subset(view, options);
    g_auto(TraceAmounts) all_amounts = get_trace_amounts(view, options, options->count_kind);
    g_auto(TraceAmounts) subset_amounts =
        subset ? get_trace_amounts(view, options, subset->count_kind) : (TraceAmounts){};
    StackTotals totals = {};
    for (uint32_t trace_id = 0; trace_id < trace_count; trace_id++) {
        totals.block_count += all_amounts.block_counts[trace_id];
        totals.bytes += all_amounts.bytes[trace_id];
    }
    TABLE_ADD_COLUMNS(table, {nullptr, ""}, {"blocks", nullptr}, {"bytes", nullptr});
    if (subset)
        TABLE_ADD_COLUMNS(table, {subset->blocks_key, nullptr}, {subset->bytes_key, nullptr});
    TABLE_ADD_COLUMNS(table, {"stack", ""});

    g_autoptr(GArray) trace_ids = ranking_select_top_indices(
        options->sorts_by_blocks ? all_amounts.block_counts : all_amounts.bytes,
        options->sorts_by_blocks ? all_amounts.bytes : all_amounts.block_counts, trace_count,
        options->limit, &totals.stack_count);
    MetricSource source =
        options->count_kind == BLOCKS_ALLOCATED ? SOURCE_ALLOCATIONS : SOURCE_HEAP;
    const char *estimate_prefix =
        options->site_kind == SITE_HEAP && view_is_estimate(view, source) ? "about " : "";
    for (unsigned i = 0; i < trace_ids->len; i++) {
        uint32_t trace_id = g_array_index(trace_ids, uint32_t, i);
        const char *heading =
            table_printf(table, "%s #%u: %s%s in %s, %s%s", options->label, i + 1, estimate_prefix,
                         format_exact_size(all_amounts.bytes[trace_id]).text,
                         format_quantity(all_amounts.block_counts[trace_id],
                                         options->site_kind == SITE_HEAP ? "block" : "page")
                             .text,
                         format_percentage(all_amounts.bytes[trace_id], totals.bytes).text,
                         describe_subset(table, subset, &subset_amounts, &all_amounts, trace_id));
        TABLE_ADD_CELLS(table, cell_new_text(heading),
                        cell_new_count(all_amounts.block_counts[trace_id]),
                        cell_new_count(all_amounts.bytes[trace_id]));
        if (subset)
            TABLE_ADD_CELLS(table, cell_new_count(subset_amounts.block_counts[trace_id]),
                            cell_new_count(subset_amounts.bytes[trace_id]));
        TABLE_ADD_CELLS(table, cell_new_stack(trace_id));
    }
    return totals;
}

typedef struct {
    const char *name;
    const char *title;
    const char *item_name; /* the term for one block, such as "leak", in the title */
    Metric bytes_metric;
    const char *label;
    const bool *is_hidden;
} HeapReport;

static Table *build_report(Analyzer *analyzer, View *view, const HeapReport *report) {
    const MetricInfo *metric_info = metric_get_info(report->bytes_metric);
    Table *table = table_new(report->name, LAYOUT_PARAGRAPHS);
    bool is_measured = table_add_source_notes(table, view, metric_info->source);
    StackTotals totals = {};
    if (is_measured) {
        const MetricInfo *sort_metric_info = metric_get_info(analyzer->options.sort_spec.metric);
        StackListOptions options = {metric_info->count_kind,
                                    SITE_HEAP,
                                    report->label,
                                    analyzer_get_row_limit(analyzer, DEFAULT_STACK_LIMIT),
                                    analyzer->options.has_sort &&
                                        sort_metric_info->unit == UNIT_COUNT,
                                    report->is_hidden};
        totals = heap_stacks_fill_table(table, view, &options);
        table_set_title(table, "%s: %s%s in %s, from %s", report->title,
                        view_is_estimate(view, metric_info->source) ? "about " : "",
                        format_exact_size(totals.bytes).text,
                        format_quantity(totals.block_count, report->item_name).text,
                        format_quantity(totals.stack_count, "stack").text);
        if (totals.stack_count == 0)
            table_set_title(table, "%s: nothing", report->title);
        table_add_limit_note(table, table_get_row_count(table), totals.stack_count);
        table_add_truncation_note(table, view, report->bytes_metric);
    }
    table_add_property(table, "blocks",
                       cell_new_if_measured(is_measured, cell_new_count(totals.block_count)));
    table_add_property(table, "bytes",
                       cell_new_if_measured(is_measured, cell_new_count(totals.bytes)));
    return table;
}

Table *heap_stacks_build_leak_report(Analyzer *analyzer, View *view, const char *name,
                                     const bool *is_hidden) {
    return build_report(analyzer, view,
                        &(HeapReport){name, "Leaked", "leak", METRIC_BLEAK, "Leak", is_hidden});
}

static bool print_report(Analyzer *analyzer, const HeapReport *report, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    g_autoptr(Table) table = view ? build_report(analyzer, view, report) : nullptr;
    return table && analyzer_print_filtered_table(analyzer, table);
}

static bool print_leaks(Analyzer *analyzer, const char *name, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    g_autoptr(Table) table =
        view ? heap_stacks_build_leak_report(analyzer, view, name, nullptr) : nullptr;
    return table && analyzer_print_filtered_table(analyzer, table);
}

bool report_allocs(Analyzer *analyzer, char *const *, GError **error) {
    return print_report(analyzer,
                        &(HeapReport){"allocs", "Allocated", "allocation", METRIC_BALLOC, "Stack"},
                        error);
}

bool report_leaks(Analyzer *analyzer, char *const *, GError **error) {
    return print_leaks(analyzer, "leaks", error);
}

bool report_showleaks(Analyzer *analyzer, char *const *, GError **error) {
    return print_leaks(analyzer, "showleaks", error);
}

bool report_inuse(Analyzer *analyzer, char *const *, GError **error) {
    return print_report(
        analyzer, &(HeapReport){"inuse", "Not freed", "block", METRIC_BINUSE, "Stack"}, error);
}

bool report_showmemuse(Analyzer *analyzer, char *const *, GError **error) {
    return print_report(
        analyzer, &(HeapReport){"showmemuse", "In use", "block", METRIC_BINUSE, "Stack"}, error);
}

bool report_growth(Analyzer *analyzer, char *const *arguments, GError **error) {
    if (!analyzer_get_view(analyzer, error))
        return false;
    g_autoptr(View) view = view_new(analyzer->experiments->profile, analyzer->selection.filter, 0);
    if (!view_select_point_range(view, arguments[0], arguments[1], error))
        return false;
    g_autofree char *title =
        g_strdup_printf("Allocated after point %s and still in use at %s%s", arguments[0],
                        arguments[1] ? "point " : "the end", arguments[1] ? arguments[1] : "");
    g_autoptr(Table) table = build_report(
        analyzer, view, &(HeapReport){"growth", title, "block", METRIC_BINUSE, "Stack"});
    if (analyzer->selection.filter->selectors[SELECT_SAMPLES] ||
        filter_has_time_window(analyzer->selection.filter))
        table_add_note(table, "The two points replace the selection of samples and time.");
    return analyzer_print_filtered_table(analyzer, table);
}
