/* Exports callgrind's text format, for callgrind_annotate and KCachegrind: each function's self
 * cost by line, and the inclusive cost of each of its calls. */
#include <inttypes.h>

#include "analysis/model/walk.h"
#include "base/safe_text.h"
#include "report/export/export.h"

/* A cost belongs to a line, and is either its self cost or the cost of its calls to one function.
 * Line 0 is in <Total>, which calls the outermost functions. */
typedef struct {
    const Series *series;
    PairSet keys;            /* (line id, callee id or 0) */
    GArray *sums;            /* indexed by key */
    uint32_t *active_counts; /* each function's number of frames on the current path */
    Amount running_sums[METRIC_COUNT];
} CostAccumulator;

static Amount *get_sums(CostAccumulator *costs, uint32_t line_id, uint32_t callee_id) {
    size_t width = costs->series->column_count,
           key = pair_set_intern(&costs->keys, line_id, callee_id);
    if (costs->sums->len <= key * width)
        g_array_set_size(costs->sums, (key + 1) * width);
    return &g_array_index(costs->sums, Amount, key * width);
}

static Amount *get_call_sums(const Walk *walk) {
    uint32_t line_id = walk->depth > 1 ? walk->path[walk->depth - 2]->line_id : 0;
    return get_sums(walk->data, line_id, walk_get_frame(walk)->function_id);
}

/* Consumers sum the calls to a function for its inclusive cost, so only the outermost call of a
 * recursion is counted. */
static void enter_frame(const Walk *walk) {
    CostAccumulator *costs = walk->data;
    if (costs->active_counts[walk_get_frame(walk)->function_id]++ == 0)
        series_subtract_sums(costs->series, costs->running_sums, get_call_sums(walk));
}

static void visit_trace(const Walk *walk, uint32_t trace_id) {
    CostAccumulator *costs = walk->data;
    series_add_trace(costs->series, trace_id, costs->running_sums);
    series_add_trace(costs->series, trace_id, get_sums(costs, walk_get_frame(walk)->line_id, 0));
}

static void leave_frame(const Walk *walk) {
    CostAccumulator *costs = walk->data;
    if (--costs->active_counts[walk_get_frame(walk)->function_id] == 0)
        series_add_sums(costs->series, costs->running_sums, get_call_sums(walk));
}

typedef struct {
    Line line;
    uint32_t callee_id;
    const Amount *sums;
} CostEntry;

static int compare_entries(const void *left, const void *right) {
    const Line *a = &((const CostEntry *)left)->line, *b = &((const CostEntry *)right)->line;
    if (a->function_id != b->function_id)
        return a->function_id < b->function_id ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

typedef struct {
    Export *export;
    GHashTable *name_ids; /* maps a kind letter and a name to the compressed name id */
} CallgrindWriter;

/* Name compression: the first use is "(7) name", and later uses are "(7)". */
static void write_name(CallgrindWriter *writer, const char *key, char kind_letter,
                       const char *name) {
    char *table_key = g_strdup_printf("%c%s", kind_letter, name);
    unsigned name_id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->name_ids, table_key));
    g_autofree char *escaped_name = name_id ? nullptr : safe_text_escape(name);
    if (!name_id)
        name_id = g_hash_table_size(writer->name_ids) + 1;
    g_hash_table_insert(writer->name_ids, table_key, GUINT_TO_POINTER(name_id));
    fprintf(writer->export->stream, "%s=(%u)%s%s\n", key, name_id, escaped_name ? " " : "",
            escaped_name ? escaped_name : "");
}

static void write_function(CallgrindWriter *writer, uint32_t function_id, bool is_callee) {
    const Profile *profile = writer->export->profile;
    const Function *function =
        function_id ? catalog_get_function(profile, function_id) : &(Function){};
    write_name(writer, is_callee ? "cob" : "ob", 'o',
               function->object_id ? profile_get_object(profile, function->object_id)->path
                                   : "???");
    write_name(writer, is_callee ? "cfi" : "fl", 'f',
               function->file_path ? function->file_path : "???");
    write_name(writer, is_callee ? "cfn" : "fn", 'n',
               function_id ? export_get_function_name(writer->export, function_id) : "<Total>");
}

static void write_amounts(const Export *export, const Amount *amounts) {
    for (size_t i = 0; i < export->series.column_count; i++)
        fprintf(export->stream, " %" PRIu64, amounts[i]);
    fputc('\n', export->stream);
}

static void write_header(const Export *export, const Amount *totals) {
    g_autofree char *title = export_get_title(export);
    fprintf(export->stream,
            "# callgrind format\nversion: 1\ncreator: perfdbg " PERFDBG_VERSION
            "\ncmd: %s\npositions: line\n",
            title);
    for (size_t i = 0; i < export->series.column_count; i++) {
        const MetricInfo *metric = metric_get_info(export->metrics[i]);
        fprintf(export->stream, "event: %s : %s%s\n", metric->name, metric->description,
                metric->unit == UNIT_NANOSECONDS ? " (ns)" : "");
    }
    fputs("events:", export->stream);
    for (size_t i = 0; i < export->series.column_count; i++)
        fprintf(export->stream, " %s", metric_get_info(export->metrics[i])->name);
    fputs("\nsummary:", export->stream);
    write_amounts(export, totals);
}

static void write_entries(Export *export, const GArray *entries) {
    g_autoptr(GHashTable) name_ids =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    CallgrindWriter writer = {export, name_ids};
    uint32_t function_id = UINT32_MAX;
    FOR_EACH (const CostEntry, entry, entries) {
        if (entry->line.function_id != function_id) {
            function_id = entry->line.function_id;
            fputc('\n', export->stream);
            write_function(&writer, function_id, false);
        }
        /* A consumer would split a function whose lines are in two files. */
        bool is_in_function_file =
            function_id &&
            g_strcmp0(catalog_get_file_path(export->profile, entry->line.file_id),
                      catalog_get_function(export->profile, function_id)->file_path) == 0;
        unsigned line_number = is_in_function_file ? entry->line.number : 0;
        if (entry->callee_id) {
            /* callgrind_annotate requires a self cost for the caller. Call counts are not recorded,
             * so each is 1. */
            fprintf(export->stream, "%u 0\n", line_number);
            write_function(&writer, entry->callee_id, true);
            fputs("calls=1 0\n", export->stream);
        }
        fprintf(export->stream, "%u", line_number);
        write_amounts(export, entry->sums);
    }
}

void export_write_callgrind(Export *export) {
    g_autoptr(GArray) sums = g_array_new(false, true, sizeof(Amount));
    g_autofree uint32_t *active_counts = g_new0(uint32_t, export->function_names->len);
    CostAccumulator costs = {&export->series, .sums = sums, .active_counts = active_counts};
    walk_stacks(export->profile, &(Walker){enter_frame, visit_trace, leave_frame}, &costs);

    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(CostEntry));
    for (uint32_t key = 1; key <= costs.keys.pair_count; key++) {
        Pair pair = costs.keys.pairs[key];
        CostEntry entry = {catalog_get_line(export->profile, pair.first), pair.second,
                           &g_array_index(sums, Amount, key * export->series.column_count)};
        if (series_has_nonzero_sum(&export->series, entry.sums))
            g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_entries);
    write_header(export, costs.running_sums);
    write_entries(export, entries);
    pair_set_clear(&costs.keys);
}
