/* The `html` command, which writes the web UI with every query response embedded. Responses are
 * compressed separately, so that the web UI decompresses only those that it displays. */
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "analysis/model/ranking.h"
#include "report/core/output_file.h"
#include "report/web/web.h"
#include "report/web/web_grid.h"
#include "report/web/web_metric_vectors.h"
#include "report/web/web_queries.h"

/* The following limits keep the file small enough for email, and the time to write it to a few
 * seconds. Cost is counted in stacks and events: each grid cell traverses both, and each listing
 * traverses the stacks. */
constexpr int MAX_METRIC_DATA_BYTES = 9 << 20;
constexpr int MAX_GRID_COST = 12 << 20;
constexpr int MAX_CELLS = 300;
constexpr int MAX_TOTAL_LISTING_BYTES = 2 << 20;
constexpr int MAX_LISTING_BYTES = MAX_TOTAL_LISTING_BYTES / 20;
constexpr int MAX_LISTING_COST = 30 << 20;
constexpr int MIN_LISTINGS = 20;
constexpr int MAX_LISTINGS = 1000;

typedef struct {
    Analyzer *analyzer;
    JsonWriter *writer;
    GString *buffer;        /* the buffer of `writer`; truncating it removes the last members */
    const char *key_suffix; /* "@PERIOD,THREAD_GROUP", or "" for the whole run */
    size_t fixed_bytes;     /* size of the responses that are not repeated for each cell */
} HtmlFile;

static void add_member(HtmlFile *file, const char *query_name, const char *value) {
    g_autofree char *key = g_strconcat(query_name, file->key_suffix, nullptr);
    json_writer_add_string(json_writer_add_key(file->writer, key), value);
}

static void add_response(const char *query_name, const char *json, void *file) {
    /* On arrays of numbers, levels above COMPRESSION_LEVEL take twice as long and save only 10%. */
    constexpr int COMPRESSION_LEVEL = 4;
    uLongf compressed_length = compressBound(strlen(json));
    g_autofree Bytef *compressed_data = g_malloc(compressed_length);
    compress2(compressed_data, &compressed_length, (const Bytef *)json, strlen(json),
              COMPRESSION_LEVEL);
    g_autofree char *base64 = g_base64_encode(compressed_data, compressed_length);
    add_member(file, query_name, base64);
}

typedef enum {
    GRID_CELL_WHOLE_RUN,
    /* All threads, in a period that is aligned with the sample intervals. */
    GRID_CELL_WITH_SAMPLE_INTERVALS,
    GRID_CELL_EVENTS_ONLY,
} GridCellKind;

static bool is_stored_in_cell(const WebQuerySpec *query, GridCellKind cell_kind) {
    switch (query->granularity) {
    case GRANULARITY_RUN:
        return cell_kind == GRID_CELL_WHOLE_RUN;
    case GRANULARITY_SAMPLE:
        return cell_kind != GRID_CELL_EVENTS_ONLY;
    case GRANULARITY_EVENT:
        return true;
    case GRANULARITY_LISTING:
        break;
    }
    return false;
}

/* Adds the metric vectors of `scope`, and the responses that a cell of `cell_kind` stores. */
static bool add_cell(HtmlFile *file, WebScope *scope, GridCellKind cell_kind, GError **error) {
    size_t query_count;
    const WebQuerySpec *queries = web_get_query_specs(&query_count);
    for (const WebQuerySpec *query = queries; query < queries + query_count; query++) {
        if (!is_stored_in_cell(query, cell_kind))
            continue;
        g_autofree char *json = web_execute_query(scope, query->name, error);
        if (!json)
            return false;
        size_t start_offset = file->buffer->len;
        add_response(query->name, json, file);
        if (query->granularity == GRANULARITY_RUN)
            file->fixed_bytes += file->buffer->len - start_offset;
    }
    web_for_each_metric_vector(scope, add_response, file);
    return true;
}

/* ---- The grid ---- */

static size_t get_max_cell_count(const Profile *profile) {
    size_t event_count =
        profile->clock_samples->len + profile->waits->len + profile_count_heap_changes(profile);
    /* An event costs less than a stack: it is only summed, while a stack is walked once for each
     * kind of metric vector. */
    size_t cost_per_cell = 1 + profile->stacks.pair_count + profile->sites->len + event_count / 8;
    return MIN(MAX_GRID_COST / cost_per_cell, MAX_CELLS);
}

static char *format_seconds(uint64_t time_ns) {
    return g_strdup_printf("%" PRIu64 ".%09" PRIu64, time_ns / 1000000000, time_ns % 1000000000);
}

/* `period_number` and `group_number` are 1-based; 0 selects all periods or all threads. */
static bool add_grid_cell(HtmlFile *file, const WebGrid *grid, unsigned period_number,
                          unsigned group_number, GError **error) {
    g_autofree char *time_range = nullptr;
    if (period_number) {
        const Period *period = &g_array_index(grid->periods, Period, period_number - 1);
        g_autofree char *start_text = format_seconds(period->start_ns);
        g_autofree char *end_text = format_seconds(period->end_ns);
        time_range = g_strconcat(start_text, "-",
                                 period_number < grid->periods->len ? end_text : "", nullptr);
    }
    g_autoptr(WebScope) scope =
        web_scope_new(file->analyzer, time_range,
                      group_number ? grid->thread_groups->pdata[group_number - 1] : nullptr, error);
    g_autofree char *key_suffix = g_strdup_printf("@%u,%u", period_number, group_number);
    file->key_suffix = key_suffix;
    /* Periods are aligned with the sample intervals of the first experiment only, so they would
     * split those of any other. */
    bool has_sample_intervals =
        !group_number && file->analyzer->experiments->profile->experiments->len == 2;
    bool succeeded = scope && add_cell(file, scope,
                                       has_sample_intervals ? GRID_CELL_WITH_SAMPLE_INTERVALS
                                                            : GRID_CELL_EVENTS_ONLY,
                                       error);
    file->key_suffix = "";
    return succeeded;
}

static void add_grid_layout(HtmlFile *file, const WebGrid *grid) {
    g_autoptr(JsonWriter) writer = json_writer_new(nullptr, JSON_ESCAPE_NON_ASCII);
    json_writer_begin_object(writer);
    json_writer_begin_array(json_writer_add_key(writer, "periods"));
    FOR_EACH (const Period, period, grid->periods) {
        json_writer_begin_object(writer);
        json_writer_add_real(json_writer_add_key(writer, "start"), (double)period->start_ns / 1e9);
        json_writer_add_real(json_writer_add_key(writer, "end"), (double)period->end_ns / 1e9);
        json_writer_add_unsigned(json_writer_add_key(writer, "sample"), period->sample_interval_id);
        json_writer_end_object(writer);
    }
    json_writer_end_array(writer);
    json_writer_begin_array(json_writer_add_key(writer, "thread_groups"));
    FOR_EACH_POINTER (const char, thread_group, grid->thread_groups)
        json_writer_add_string(writer, thread_group);
    json_writer_end_array(writer);
    json_writer_end_object(writer);
    add_response("grid", writer->buffer->str, file);
}

/* Adds a grid of about `target_cell_count` cells. Stops early once the data exceeds `max_bytes`. */
static bool fill_grid(HtmlFile *file, View *view, size_t target_cell_count, size_t max_bytes,
                      GError **error) {
    g_auto(WebGrid) grid = web_grid_choose_layout(view, target_cell_count);
    add_grid_layout(file, &grid);
    unsigned period_count = grid.periods->len > 1 ? grid.periods->len : 0;
    for (unsigned period_number = 0;
         period_number <= period_count && file->buffer->len <= max_bytes; period_number++)
        for (unsigned group_number = !period_number; group_number <= grid.thread_groups->len;
             group_number++)
            if (!add_grid_cell(file, &grid, period_number, group_number, error))
                return false;
    return true;
}

/* No cell is larger than the whole-run cell, which is already written, so `safe_cell_count` cells
 * always fit. Most cells are much smaller, so a grid with OVERCOMMIT_FACTOR times as many cells is
 * tried first. */
static bool add_grid(HtmlFile *file, View *view, GError **error) {
    constexpr int OVERCOMMIT_FACTOR = 4;
    size_t start_offset = file->buffer->len, max_cell_count = get_max_cell_count(view->profile);
    size_t safe_cell_count =
        (MAX_METRIC_DATA_BYTES - MIN(file->fixed_bytes, MAX_METRIC_DATA_BYTES)) /
        (start_offset - file->fixed_bytes);
    if (safe_cell_count < max_cell_count) {
        if (!fill_grid(file, view, MIN(OVERCOMMIT_FACTOR * safe_cell_count, max_cell_count),
                       MAX_METRIC_DATA_BYTES, error))
            return false;
        if (file->buffer->len <= MAX_METRIC_DATA_BYTES)
            return true;
        g_string_truncate(file->buffer, start_offset);
    }
    return fill_grid(file, view, MIN(safe_cell_count, max_cell_count), SIZE_MAX, error);
}

/* ---- Listings ---- */

/* Returns at most `limit` keys, ranked by their largest fraction of any metric, so that the file
 * has listings for the top code of every metric. */
static GArray *rank_keys_by_any_metric(WebScope *scope, FrameKeyFunction *get_key, size_t limit) {
    constexpr int SCORE_SCALE = 1000000000;
    View *view = web_scope_get_view(scope);
    const Amount *amounts[METRIC_COUNT];
    Series series = {amounts};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (view_get_total(view, metric))
            amounts[series.column_count++] = view_get_amounts(view, metric);
    g_autoptr(Rollup) rollup = rollup_new(scope->experiments->profile, &series, get_key, nullptr);
    g_autofree Amount *scores = g_new0(Amount, rollup->key_count);
    for (uint32_t key = 1; key < rollup->key_count; key++)
        for (size_t i = 0; i < series.column_count; i++) {
            /* Exclusive values count twice, because a listing is most useful for the code that has
             * them. */
            double amount = (double)rollup_get_inclusive_sums(rollup, key)[i] +
                            (double)rollup_get_exclusive_sums(rollup, key)[i];
            scores[key] =
                MAX(scores[key], (Amount)(SCORE_SCALE * amount /
                                          (double)rollup_get_inclusive_sums(rollup, 0)[i]));
        }
    return ranking_select_top_indices(scores, nullptr, rollup->key_count, limit, nullptr);
}

static const char *get_file_path(const Profile *profile, uint32_t key) {
    return catalog_get_file_path(profile, key - 1);
}

static const char *get_function_name(const Profile *profile, uint32_t key) {
    return catalog_get_function(profile, key)->name;
}

/* Adds the responses of `command_name` for the top keys. A listing that fails is omitted, which the
 * web UI reports when it is requested. */
static void add_listings(HtmlFile *file, WebScope *scope, const char *command_name,
                         FrameKeyFunction *get_key,
                         const char *(*get_argument)(const Profile *, uint32_t)) {
    size_t limit = CLAMP(MAX_LISTING_COST / (scope->experiments->profile->stacks.pair_count + 1),
                         MIN_LISTINGS, MAX_LISTINGS);
    g_autoptr(GArray) keys = rank_keys_by_any_metric(scope, get_key, limit);
    size_t end_offset = file->buffer->len + MAX_TOTAL_LISTING_BYTES;
    for (unsigned i = 0; i < keys->len && file->buffer->len < end_offset; i++) {
        const char *argument =
            get_argument(scope->experiments->profile, g_array_index(keys, uint32_t, i));
        g_autofree char *query_name =
            argument ? g_strjoin(" ", command_name, argument, nullptr) : nullptr;
        g_autofree char *json =
            query_name ? web_execute_query(scope, query_name, nullptr) : nullptr;
        size_t start_offset = file->buffer->len;
        if (json)
            add_response(query_name, json, file);
        /* Drop an oversized listing. The listing of an inlined function includes every function
         * that it is inlined into, and could exhaust MAX_TOTAL_LISTING_BYTES. */
        if (file->buffer->len - start_offset > MAX_LISTING_BYTES)
            g_string_truncate(file->buffer, start_offset);
    }
}

bool web_export_html(Analyzer *analyzer, char *const *arguments, GError **error) {
    g_autoptr(WebScope) whole_run_scope = web_scope_new(analyzer, nullptr, nullptr, error);
    g_autoptr(JsonWriter) writer = json_writer_new(nullptr, JSON_ESCAPE_HTML);
    json_writer_begin_object(writer);
    HtmlFile file = {analyzer, writer, writer->buffer, ""};
    if (!whole_run_scope || !add_cell(&file, whole_run_scope, GRID_CELL_WHOLE_RUN, error) ||
        !add_grid(&file, web_scope_get_view(whole_run_scope), error))
        return false;
    add_listings(&file, whole_run_scope, "source", rollup_get_file_key, get_file_path);
    add_listings(&file, whole_run_scope, "disasm", rollup_get_name_key, get_function_name);
    FILE *stream = output_file_open(arguments[0], error);
    if (!stream)
        return false;
    json_writer_end_object(writer);
    web_write_document(stream, writer->buffer->str);
    return output_file_close(stream, arguments[0], error);
}
