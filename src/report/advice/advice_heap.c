/* Findings about the heap, each attributed to a line of user code. */
#include "analysis/code/user_code.h"
#include "analysis/heap/heap_distribution.h"
#include "analysis/model/ranking.h"
#include "report/advice/advice.h"
#include "report/table/format.h"

constexpr int MAX_FINDINGS_PER_KIND = 3;

static Amount *sum_amounts_by_line(const AdviceContext *context, const Amount *amounts) {
    return user_code_sum_by_line(context->view->profile, context->user_frames, amounts);
}

static Amount *sum_metric_by_line(const AdviceContext *context, Metric metric) {
    return sum_amounts_by_line(context, view_get_amounts(context->view, metric));
}

static GArray *rank_lines(const AdviceContext *context, const Amount *amounts) {
    return ranking_select_top_indices(amounts, nullptr, context->view->profile->catalog->lines->len,
                                      MAX_FINDINGS_PER_KIND, nullptr);
}

static double get_heap_fraction(const AdviceContext *context, Amount bytes) {
    Amount peak_bytes = view_get_total(context->view, METRIC_BPEAK);
    return (double)bytes / (double)MAX(MAX(peak_bytes, bytes), 1);
}

void advice_find_leaks(AdviceContext *context) {
    g_autofree Amount *leaked_bytes = sum_metric_by_line(context, METRIC_BLEAK);
    g_autofree Amount *leaked_blocks = sum_metric_by_line(context, METRIC_LEAK);
    g_autofree Amount *allocation_counts = sum_metric_by_line(context, METRIC_ALLOC);
    g_autoptr(GArray) line_ids = rank_lines(context, leaked_bytes);
    Table *table = context->table;
    FOR_EACH (const uint32_t, line_id, line_ids)
        advice_add_finding(
            context,
            &(Finding){
                "leak", get_heap_fraction(context, leaked_bytes[*line_id]), leaked_bytes[*line_id],
                "bytes", *line_id,
                table_printf(table, "A leak of %s", format_size(leaked_bytes[*line_id]).text),
                table_printf(table,
                             "No pointer reaches %s, of %" G_GUINT64_FORMAT " allocated here.",
                             format_quantity(leaked_blocks[*line_id], "block").text,
                             allocation_counts[*line_id]),
                "Free each block before its last pointer is lost, or give it an owner that does. "
                "'leaks' shows the full stacks."});
}

constexpr int QUARTER_COUNT = 4;

/* Growth below MIN_GROWTH_BYTES is insignificant, and a run shorter than MIN_TREND_DURATION_NS has
 * no measurable trend. */
constexpr int MIN_GROWTH_BYTES = 256 << 10;
constexpr int MIN_TREND_DURATION_NS = 100000000;

/* Requires 10% of `live_bytes` from each quarter after the first. That excludes a bounded cache,
 * which has only recent blocks, and a table built at startup, which has only old ones. */
static bool has_steady_growth(const Amount *bytes_by_quarter, Amount live_bytes) {
    for (unsigned i = 1; i < QUARTER_COUNT; i++)
        if (bytes_by_quarter[i] < live_bytes / 10)
            return false;
    return true;
}

void advice_find_memory_growth(AdviceContext *context) {
    View *view = context->view;
    const Profile *profile = view->profile;
    if (view_get_total(view, METRIC_BINUSE) < MIN_GROWTH_BYTES ||
        context->duration_ns < MIN_TREND_DURATION_NS)
        return;
    uint32_t line_count = profile->catalog->lines->len;
    g_autofree Amount *bytes_by_quarter =
        heap_distribution_sum_by_allocation_time(view, context->user_frames, QUARTER_COUNT);
    g_autofree Amount *live_bytes = sum_metric_by_line(context, METRIC_BINUSE);
    g_autofree Amount *leaked_bytes = sum_metric_by_line(context, METRIC_BLEAK);
    Amount min_bytes = MAX(MIN_GROWTH_BYTES, view_get_total(view, METRIC_BINUSE) / 20);
    for (size_t line_id = 0; line_id < line_count; line_id++)
        if (live_bytes[line_id] < min_bytes || leaked_bytes[line_id] > live_bytes[line_id] / 2 ||
            !has_steady_growth(&bytes_by_quarter[line_id * QUARTER_COUNT], live_bytes[line_id]))
            live_bytes[line_id] = 0;

    g_autoptr(GArray) line_ids = rank_lines(context, live_bytes);
    Table *table = context->table;
    FOR_EACH (const uint32_t, line_id, line_ids) {
        const Amount *added_bytes = &bytes_by_quarter[(size_t)*line_id * QUARTER_COUNT];
        advice_add_finding(
            context,
            &(Finding){
                "growth", get_heap_fraction(context, live_bytes[*line_id]), live_bytes[*line_id],
                "bytes", *line_id,
                table_printf(table, "Steady growth to %s", format_size(live_bytes[*line_id]).text),
                table_printf(
                    table,
                    "The four quarters of the run added %s, %s, %s and %s, all still in use.",
                    format_size(added_bytes[0]).text, format_size(added_bytes[1]).text,
                    format_size(added_bytes[2]).text, format_size(added_bytes[3]).text),
                "If this is a cache or a queue, limit its size. 'growth A B' shows the stacks."});
    }
}

/* The approximate cost of a malloc() and its free() with a warm cache. The time that clock samples
 * attribute to an allocation cannot be used, because it includes tracing overhead. */
constexpr int ALLOCATION_COST_NS = 25;
constexpr int MIN_CALL_COUNT = 10000;
constexpr int MIN_CALLS_PER_SECOND = 5000;

static double estimate_time_fraction(const AdviceContext *context, Amount call_count) {
    return (double)call_count * ALLOCATION_COST_NS / (double)context->duration_ns;
}

static void find_small_reallocs(AdviceContext *context, const Amount *realloc_counts) {
    g_autofree Amount *allocated_bytes = sum_metric_by_line(context, METRIC_BALLOC);
    g_autoptr(GArray) line_ids = rank_lines(context, realloc_counts);
    Table *table = context->table;
    FOR_EACH (const uint32_t, line_id, line_ids)
        advice_add_finding(
            context,
            &(Finding){
                "realloc", estimate_time_fraction(context, realloc_counts[*line_id]),
                realloc_counts[*line_id], "calls", *line_id,
                table_printf(table, "A buffer grown by realloc in %s",
                             format_quantity(realloc_counts[*line_id], "small step").text),
                table_printf(table, "Each step may copy the whole buffer: up to %s in total.",
                             format_size(allocated_bytes[*line_id]).text),
                "Double the capacity when the buffer is full, or reserve the final size first."});
}

void advice_find_frequent_allocations(AdviceContext *context) {
    if (!view_has_source(context->view, SOURCE_HEAP))
        return;
    g_autofree Amount *reallocs_by_trace = heap_distribution_count_small_growths(context->view);
    g_autofree Amount *realloc_counts = sum_amounts_by_line(context, reallocs_by_trace);
    find_small_reallocs(context, realloc_counts);

    g_autofree Amount *temporary_counts = sum_metric_by_line(context, METRIC_TEMP);
    g_autofree Amount *allocation_counts = sum_metric_by_line(context, METRIC_ALLOC);
    double duration_seconds = (double)context->duration_ns / 1e9;
    for (uint32_t line_id = 0; line_id < context->view->profile->catalog->lines->len; line_id++)
        if (temporary_counts[line_id] < MIN_CALL_COUNT + realloc_counts[line_id] ||
            temporary_counts[line_id] < allocation_counts[line_id] / 4 ||
            (double)temporary_counts[line_id] < MIN_CALLS_PER_SECOND * duration_seconds)
            temporary_counts[line_id] = 0;
    g_autoptr(GArray) line_ids = rank_lines(context, temporary_counts);
    Table *table = context->table;
    FOR_EACH (const uint32_t, line_id, line_ids)
        advice_add_finding(
            context,
            &(Finding){
                "short-lived", estimate_time_fraction(context, temporary_counts[*line_id]),
                temporary_counts[*line_id], "calls", *line_id,
                table_printf(
                    table, "%s",
                    format_quantity(temporary_counts[*line_id], "short-lived allocation").text),
                table_printf(
                    table,
                    "%s of the blocks allocated here were freed before their thread's next "
                    "allocation, %.0f per second.",
                    format_percentage(temporary_counts[*line_id], allocation_counts[*line_id]).text,
                    (double)temporary_counts[*line_id] / duration_seconds),
                "Allocate one buffer outside the loop and reuse it, or put a small one on the "
                "stack."});
}
