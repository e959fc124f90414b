/* `heapstat`: the heap over time, its peak, its sizes and lifetimes, and resident memory. */
#include <inttypes.h>

#include "analysis/heap/heap_distribution.h"
#include "analysis/run/usage.h"
#include "base/time.h"
#include "report/core/command_handlers.h"
#include "report/heap/heap_stacks.h"
#include "report/table/format.h"
#include "report/table/table_notes.h"

constexpr int PERIOD_COUNT = 20;
constexpr int DEFAULT_STACKS_PER_SECTION = 3;
constexpr int BAR_WIDTH = 24;
constexpr int MIN_SIZE_BIN = 3;

static void add_periods(Table *table, const View *view) {
    TABLE_ADD_COLUMNS(table, {"start", nullptr}, {"end", "End\nsec."},
                      {"peak", "Heap bytes\nmaximum"}, {"heap", "Heap bytes\nat the end"},
                      {"resident", "Resident\nbytes"}, {nullptr, "Heap"});
    g_autoptr(GArray) periods = heap_distribution_list_periods(view, PERIOD_COUNT);
    Amount max_bytes = 0;
    FOR_EACH (const HeapPeriod, period, periods)
        max_bytes = MAX(max_bytes, period->peak_bytes);
    FOR_EACH (const HeapPeriod, period, periods)
        TABLE_ADD_CELLS(
            table, cell_new_time(period->start_ns), cell_new_time(period->end_ns),
            cell_new_count(period->peak_bytes), cell_new_count(period->end_bytes),
            cell_new_ordinal(period->resident_bytes),
            cell_new_text(format_bar(period->peak_bytes, max_bytes, BAR_WIDTH, '#').text));
}

static void add_stacks(Table *report, View *view, const char *section_name, const char *title,
                       StackListOptions options) {
    Table *table = table_add_section(report, section_name, LAYOUT_PARAGRAPHS, title);
    options.label = "Stack";
    heap_stacks_fill_table(table, view, &options);
}

static Table *add_histogram(Table *report, const char *section_name, const char *title) {
    Table *table = table_add_section(report, section_name, LAYOUT_GRID, title);
    TABLE_ADD_COLUMNS(table, {"up_to", nullptr}, {"name", ""}, {"blocks", "Blocks"}, {nullptr, "%"},
                      {"bytes", "Bytes"}, {nullptr, ""});
    return table;
}

static void add_bin(Table *table, Cell upper_bound, const char *name, HistogramBin bin,
                    Amount total_blocks) {
    if (bin.block_count)
        TABLE_ADD_CELLS(
            table, upper_bound, cell_new_text(name), cell_new_count(bin.block_count),
            cell_new_percent(bin.block_count, total_blocks), cell_new_count(bin.bytes),
            cell_new_text(format_bar(bin.block_count, total_blocks, BAR_WIDTH, '#').text));
}

static void add_sizes(Table *report, View *view) {
    Table *table = add_histogram(report, "sizes", "Sizes:");
    HistogramBin bins[SIZE_BIN_COUNT];
    heap_distribution_bin_sizes(view, bins);
    Amount total_blocks = heap_get_native_total(view, UNIT_COUNT);
    for (unsigned i = 0; i < SIZE_BIN_COUNT; i++) {
        if (i < MIN_SIZE_BIN) {
            bins[MIN_SIZE_BIN].block_count += bins[i].block_count;
            bins[MIN_SIZE_BIN].bytes += bins[i].bytes;
            continue;
        }
        Amount upper_bound = i < 63 ? (Amount)1 << i : G_MAXINT64;
        add_bin(table, cell_new_count(upper_bound),
                table_printf(table, "up to %s", format_size(upper_bound).text), bins[i],
                total_blocks);
    }
}

/* Formats a bin's upper bound, in the largest unit that divides it: "under 10 ms", "under 1 s". */
static const char *format_lifetime_bound(Table *table, uint64_t bound_ns) {
    if (bound_ns % SECOND == 0)
        return table_printf(table, "under %" PRIu64 " s", bound_ns / SECOND);
    return table_printf(table, "under %g ms", (double)bound_ns / MILLISECOND);
}

static void add_lifetimes(Table *report, View *view) {
    Table *table = add_histogram(report, "lifetimes", "Lifetimes:");
    HistogramBin bins[LIFETIME_BIN_COUNT];
    heap_distribution_bin_lifetimes(view, bins);
    Amount total_blocks = heap_get_native_total(view, UNIT_COUNT);
    uint64_t bound_ns = profile_get_slice_ns(view->profile);
    for (unsigned i = 0; i < LIFETIME_BIN_COUNT - 2; i++, bound_ns *= 10)
        add_bin(table, cell_new_time(bound_ns), format_lifetime_bound(table, bound_ns), bins[i],
                total_blocks);
    add_bin(table, cell_new_empty(), "longer", bins[LIFETIME_BIN_COUNT - 2], total_blocks);
    add_bin(table, cell_new_empty(), "not freed", bins[LIFETIME_BIN_COUNT - 1], total_blocks);
}

static Amount get_live_heap_bytes(const Profile *profile, uint32_t image_id,
                                  uint32_t sample_interval_id) {
    Amount live_bytes = 0;
    FOR_EACH (const Slice, slice, profile->slices)
        if (slice->image_id == image_id && slice->sample_interval_id <= sample_interval_id)
            live_bytes = slice->end_bytes;
    return live_bytes;
}

static Amount get_mapped_bytes(View *view, uint32_t image_id) {
    const Amount *block_counts = heap_get_block_counts(view, BLOCKS_LIVE);
    Amount live_bytes = 0;
    for (uint32_t site_id = 1; site_id < view->profile->sites->len; site_id++)
        if (profile_get_thread(view->profile, profile_get_site(view->profile, site_id)->thread_id)
                ->image_id == image_id)
            live_bytes += heap_get_site_amount(view->profile, block_counts, site_id, UNIT_BYTES,
                                               SITE_MAPPING);
    return live_bytes;
}

static void add_resident_memory(Table *report, View *view) {
    const Profile *profile = view->profile;
    uint32_t image_id, sample_interval_id;
    Usage usage = usage_find_largest_process(view, &image_id, &sample_interval_id);
    const Amount *values = usage.values;
    const char *title = table_printf(
        report, "Resident memory of %s (pid %" PRIu64 ") at the end of sample %u, %s:",
        profile_get_program_name(profile, image_id), profile_get_image(profile, image_id)->pid,
        profile_get_sample_interval(profile, sample_interval_id)->number,
        format_size(values[USAGE_RESIDENT]).text);
    Table *table = table_add_section(report, "resident", LAYOUT_GRID, title);
    TABLE_ADD_COLUMNS(table, {"name", nullptr}, {"bytes", "Bytes"}, {nullptr, "%"}, {nullptr, ""});
    if (image_id == 0)
        return;
    /* perfdbg's own mappings are mostly shared memory. */
    Amount shared_bytes = values[USAGE_RESIDENT_SHARED];
    struct {
        const char *name, *description;
        bool is_measured;
        Amount bytes;
    } components[] = {
        {"heap", "heap blocks", true, get_live_heap_bytes(profile, image_id, sample_interval_id)},
        {"mappings", "the program's own anonymous mappings", true,
         get_mapped_bytes(view, image_id)},
        {"files", "file-backed pages", usage.is_measured[USAGE_RESIDENT_FILE],
         values[USAGE_RESIDENT_FILE]},
        {"shared", "shared memory", usage.is_measured[USAGE_RESIDENT_SHARED],
         shared_bytes - MIN(shared_bytes, values[USAGE_RESIDENT_OVERHEAD])},
        {"stacks", "stacks", usage.is_measured[USAGE_RESIDENT_STACKS],
         values[USAGE_RESIDENT_STACKS]},
        {"perfdbg", "perfdbg's own mappings", usage.is_measured[USAGE_RESIDENT_OVERHEAD],
         values[USAGE_RESIDENT_OVERHEAD]},
        {"allocator",
         "the remainder: the allocator's free memory and headers, globals, and untraced blocks"},
    };
    Amount attributed_bytes = 0, resident_bytes = values[USAGE_RESIDENT];
    for (size_t i = 0; i < G_N_ELEMENTS(components); i++) {
        if (i == G_N_ELEMENTS(components) - 1) {
            components[i].is_measured = attributed_bytes <= resident_bytes;
            components[i].bytes = resident_bytes - attributed_bytes;
        }
        attributed_bytes += components[i].bytes;
        TABLE_ADD_CELLS(
            table, cell_new_text(components[i].name),
            cell_new_if_measured(components[i].is_measured, cell_new_count(components[i].bytes)),
            cell_new_if_measured(components[i].is_measured,
                                 cell_new_percent(components[i].bytes, resident_bytes)),
            cell_add_style(cell_new_text(components[i].description), STYLE_TRUNCATE_END));
    }
    if (!components[G_N_ELEMENTS(components) - 1].is_measured)
        table_add_note(report, "Blocks and mappings exceed the resident size: pages that were "
                               "never accessed are not resident.");
}

static void add_totals(Table *table, View *view) {
    const Profile *profile = view->profile;
    uint32_t peak_slice_id = profile->experiments->len == 2 ? heap_find_peak_slice(view, 1) : 0;
    uint64_t peak_time_ns = profile_get_slice(profile, peak_slice_id)->time_ns;
    Amount block_count = heap_get_native_total(view, UNIT_COUNT),
           temporary_count = view_get_total(view, METRIC_TEMP);
    table_set_title(table, "Heap: %s%s at the peak%s%s; %s allocated in %s, %s of them temporary",
                    view_is_estimate(view, SOURCE_HEAP) ? "about " : "",
                    format_exact_size(view_get_total(view, METRIC_BPEAK)).text,
                    peak_slice_id ? ", after " : "",
                    peak_slice_id ? format_duration(peak_time_ns).text : "",
                    format_size(heap_get_native_total(view, UNIT_BYTES)).text,
                    format_quantity(block_count, "block").text,
                    format_percentage(temporary_count, block_count).text);
    table_add_property(table, "peak_time",
                       cell_new_if_measured(peak_slice_id, cell_new_time(peak_time_ns)));
}

bool report_heapstat(Analyzer *analyzer, char *const *, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    g_autoptr(Table) table = table_new("heapstat", LAYOUT_GRID);
    table_add_totals(table, view, METRIC_ALLOC, METRIC_TEMP);
    if (!table_add_source_notes(table, view, SOURCE_HEAP))
        return analyzer_print_filtered_table(analyzer, table);
    add_totals(table, view);
    add_periods(table, view);
    size_t limit = analyzer_get_row_limit(analyzer, DEFAULT_STACKS_PER_SECTION);
    add_stacks(table, view, "peak",
               "In use at the peak:", (StackListOptions){BLOCKS_AT_PEAK, .limit = limit});
    add_stacks(table, view, "temporary", "Freed before their thread's next allocation:",
               (StackListOptions){BLOCKS_TEMPORARY, .limit = limit, .sorts_by_blocks = true});
    add_sizes(table, view);
    add_lifetimes(table, view);
    add_resident_memory(table, view);
    add_stacks(table, view, "mappings", "The program's own anonymous mappings, still mapped:",
               (StackListOptions){BLOCKS_LIVE, SITE_MAPPING, .limit = limit});
    return analyzer_print_filtered_table(analyzer, table);
}
