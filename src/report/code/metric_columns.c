#include "report/code/metric_columns.h"

#include <string.h>

#include "analysis/model/ranking.h"
#include "report/table/table_notes.h"

constexpr size_t NO_SERIES = SIZE_MAX;

static bool is_static_metric(Metric metric) {
    return metric_get_info(metric)->source == SOURCE_STATIC;
}

static MetricSpec adapt_flavor(MetricSpec spec, MetricColumnMode mode) {
    if (mode == COLUMN_MODE_ATTRIBUTED)
        spec.flavor = FLAVOR_ATTRIBUTED;
    else if (spec.flavor == FLAVOR_ATTRIBUTED)
        spec.flavor = FLAVOR_INCLUSIVE;
    return spec;
}

/* Removes columns to leave space for names and source text in a narrow terminal: first the columns
 * whose total is 0, then the counts. */
static void fit_columns_to_terminal(const Analyzer *analyzer, View *view, GArray *metric_specs) {
    constexpr int COLUMN_WIDTH = 8;
    constexpr int MIN_TEXT_WIDTH = 40;
    unsigned terminal_width = report_output_get_terminal_width(&analyzer->output);
    if (!terminal_width || analyzer->options.metric_specs ||
        analyzer->output.display.mode != PRINT_TEXT)
        return;
    for (int removes_counts = 0; removes_counts < 2; removes_counts++)
        for (unsigned i = metric_specs->len;
             i-- > 1 && metric_specs->len * COLUMN_WIDTH + MIN_TEXT_WIDTH > terminal_width;) {
            Metric metric = g_array_index(metric_specs, MetricSpec, i).metric;
            if (!view_get_total(view, metric) ||
                (removes_counts && metric_get_info(metric)->unit == UNIT_COUNT))
                g_array_remove_index(metric_specs, i);
        }
}

static GArray *choose_columns(Analyzer *analyzer, View *view, MetricColumnMode mode) {
    GArray *metric_specs = g_array_new(false, false, sizeof(MetricSpec));
    if (mode == COLUMN_MODE_ALL_METRICS) {
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            if (view_has_metric(view, metric)) {
                metric_spec_add_to_list(metric_specs,
                                        (MetricSpec){FLAVOR_EXCLUSIVE, metric, true, true});
                metric_spec_add_to_list(metric_specs,
                                        (MetricSpec){FLAVOR_INCLUSIVE, metric, true, true});
            }
        return metric_specs;
    }
    g_autoptr(GArray) requested_specs = analyzer_get_metric_specs(analyzer, view);
    FOR_EACH (const MetricSpec, spec, requested_specs)
        if (spec->metric != METRIC_NAME && (spec->shows_value || spec->shows_percent))
            metric_spec_add_to_list(metric_specs, adapt_flavor(*spec, mode));
    fit_columns_to_terminal(analyzer, view, metric_specs);
    return metric_specs;
}

static View *get_group_view(const MetricColumns *columns, unsigned group_index) {
    return analyzer_get_group_view(columns->analyzer, columns->compare_mode ? group_index + 1 : 0);
}

static void add_series(MetricColumns *columns, Metric metric) {
    if (is_static_metric(metric) || columns->first_series_index[metric] != NO_SERIES)
        return;
    columns->first_series_index[metric] = columns->amounts->len;
    for (unsigned group_index = 0; group_index < columns->group_count; group_index++) {
        View *view = get_group_view(columns, group_index);
        Amount total = view_get_total(view, metric);
        g_ptr_array_add(columns->amounts, (void *)view_get_amounts(view, metric));
        g_array_append_val(columns->totals, total);
    }
}

MetricColumns *metric_columns_new(Analyzer *analyzer, MetricColumnMode mode, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return nullptr;
    bool is_comparing = analyzer->options.rows.compare_mode && view->profile->group_count > 1 &&
                        mode != COLUMN_MODE_ALL_METRICS;
    MetricColumns *columns = g_new(MetricColumns, 1);
    *columns = (MetricColumns){
        .analyzer = analyzer,
        .view = view,
        .metric_specs = choose_columns(analyzer, view, mode),
        .sort_spec = adapt_flavor(analyzer_get_sort_spec(analyzer, view), mode),
        .compare_mode = is_comparing ? analyzer->options.rows.compare_mode : COMPARE_OFF,
        .group_count = is_comparing ? view->profile->group_count : 1,
        .amounts = g_ptr_array_new(),
        .totals = g_array_new(false, false, sizeof(Amount)),
    };
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        columns->first_series_index[metric] = NO_SERIES;
    FOR_EACH (const MetricSpec, spec, columns->metric_specs)
        add_series(columns, spec->metric);
    add_series(columns, columns->sort_spec.metric);
    /* If all metrics are static, the rows are those with a nonzero METRIC_ALLOC or METRIC_TOTAL. */
    if (columns->amounts->len == 0)
        add_series(columns,
                   view_has_source(view, SOURCE_ALLOCATIONS) ? METRIC_ALLOC : METRIC_TOTAL);
    columns->series =
        (Series){(const Amount *const *)columns->amounts->pdata, columns->amounts->len};
    return columns;
}

void metric_columns_free(MetricColumns *columns) {
    g_array_unref(columns->metric_specs);
    g_ptr_array_unref(columns->amounts);
    g_array_unref(columns->totals);
    g_free(columns);
}

FrameKeyFunction *metric_columns_select_key_function(const MetricColumns *columns) {
    return columns->compare_mode ? rollup_get_name_key : rollup_get_function_key;
}

Rollup *metric_columns_get_rollup(const MetricColumns *columns, FrameKeyFunction *get_key) {
    const Series *series = &columns->series;
    GByteArray *cache_key_bytes = g_byte_array_new();
    g_byte_array_append(cache_key_bytes, (const guint8 *)&get_key, sizeof get_key);
    g_byte_array_append(cache_key_bytes, (const guint8 *)series->amounts,
                        series->column_count * sizeof *series->amounts);
    g_autoptr(GBytes) cache_key = g_byte_array_free_to_bytes(cache_key_bytes);
    Rollup *rollup = g_hash_table_lookup(columns->analyzer->selection.rollups, cache_key);
    if (!rollup) {
        rollup = rollup_new(columns->view->profile, series, get_key, nullptr);
        g_hash_table_insert(columns->analyzer->selection.rollups, g_bytes_ref(cache_key), rollup);
    }
    return rollup_ref(rollup);
}

MetricRow metric_row_create_from_rollup(const Rollup *rollup, uint32_t key, const char *name) {
    return (MetricRow){
        key,
        name,
        {rollup_get_exclusive_sums(rollup, key), rollup_get_inclusive_sums(rollup, key)}};
}

Amount metric_columns_get_value(const MetricColumns *columns, const MetricRow *row,
                                const MetricSpec *spec, unsigned group_index) {
    if (is_static_metric(spec->metric))
        return spec->metric == METRIC_SIZE ? row->size : 0;
    const Amount *values = row->values[spec->flavor];
    return values ? values[columns->first_series_index[spec->metric] + group_index] : 0;
}

bool metric_columns_has_changes(const MetricColumns *columns) {
    switch (columns->compare_mode) {
    case COMPARE_DELTA:
    case COMPARE_RATIO:
        return true;
    case COMPARE_OFF:
    case COMPARE_ON:
        break;
    }
    return false;
}

static Amount get_column_weight(const MetricColumns *columns, const MetricRow *row,
                                const MetricSpec *spec) {
    Amount baseline = metric_columns_get_value(columns, row, spec, 0);
    bool uses_change = metric_columns_has_changes(columns) && !is_static_metric(spec->metric);
    Amount weight = uses_change ? 0 : baseline;
    for (unsigned group_index = 1; group_index < columns->group_count; group_index++) {
        Amount value = metric_columns_get_value(columns, row, spec, group_index);
        weight = MAX(weight, uses_change ? MAX(value, baseline) - MIN(value, baseline) : value);
    }
    return weight;
}

Amount metric_columns_get_weight(const MetricColumns *columns, const MetricRow *row) {
    return get_column_weight(columns, row, &columns->sort_spec);
}

bool metric_columns_has_values(const MetricColumns *columns, const MetricRow *row) {
    for (Flavor flavor = 0; flavor < FLAVOR_COUNT; flavor++)
        if (row->values[flavor] && series_has_nonzero_sum(&columns->series, row->values[flavor]))
            return true;
    return false;
}

static int compare_rows_by_sort_metric(const MetricColumns *columns, const MetricRow *a,
                                       const MetricRow *b) {
    if (columns->sort_spec.metric == METRIC_NAME)
        return strcmp(a->name, b->name);
    if (columns->sort_spec.metric == METRIC_ADDRESS)
        return ranking_compare_descending(b->address, a->address);
    return ranking_compare_descending(metric_columns_get_weight(columns, a),
                                      metric_columns_get_weight(columns, b));
}

static int compare_rows(const void *left, const void *right, void *data) {
    const MetricColumns *columns = data;
    const MetricRow *a = left, *b = right;
    int order = compare_rows_by_sort_metric(columns, a, b);
    if (order)
        return columns->analyzer->options.rows.is_sort_reversed ? -order : order;
    FOR_EACH (const MetricSpec, spec, columns->metric_specs) {
        order = ranking_compare_descending(get_column_weight(columns, a, spec),
                                           get_column_weight(columns, b, spec));
        if (order)
            return order;
    }
    return strcmp(a->name, b->name);
}

void metric_columns_sort_rows(const MetricColumns *columns, GArray *rows, unsigned first_index) {
    if (rows->len > first_index)
        g_qsort_with_data(&g_array_index(rows, MetricRow, first_index),
                          (int)(rows->len - first_index), sizeof(MetricRow), compare_rows,
                          (void *)columns);
}

const char *metric_columns_describe_sort(const MetricColumns *columns, Table *table) {
    static const char *const flavor_names[] = {"exclusive", "inclusive", "attributed"};
    const char *name = metric_get_info(columns->sort_spec.metric)->name;
    if (is_static_metric(columns->sort_spec.metric))
        return name;
    return table_printf(table, "%s%s %s", metric_columns_has_changes(columns) ? "change in " : "",
                        flavor_names[columns->sort_spec.flavor], name);
}

static void add_comparison_notes(const MetricColumns *columns, Table *table) {
    const Analyzer *analyzer = columns->analyzer;
    if (analyzer->options.rows.compare_mode && columns->view->profile->group_count < 2)
        table_add_note(table,
                       "There is nothing to compare with; 'add_exp' loads another experiment.");
    if (!columns->compare_mode)
        return;
    g_autoptr(GString) legend = g_string_new(nullptr);
    uint32_t listed_group_count = 0;
    for (unsigned i = 0; i < analyzer->experiments->entries->len; i++)
        if (profile_get_experiment(analyzer->experiments->profile, i + 1)->group_id >
            listed_group_count)
            g_string_append_printf(
                legend, "%s#%u is %s", i ? ", " : "", ++listed_group_count,
                g_array_index(analyzer->experiments->entries, ExperimentEntry, i).origin_path);
    table_add_note(table, "%s.", legend->str);
}

bool metric_columns_print_table(const MetricColumns *columns, Table *table) {
    FOR_EACH (const MetricSpec, spec, columns->metric_specs)
        table_add_source_notes(table, columns->view, metric_get_info(spec->metric)->source);
    table_add_truncation_note(table, columns->view, columns->sort_spec.metric);
    add_comparison_notes(columns, table);
    return analyzer_print_filtered_table(columns->analyzer, table);
}
