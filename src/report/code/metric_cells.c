/* The titles and cells of metric columns. */
#include <inttypes.h>
#include <math.h>

#include "report/code/metric_columns.h"

static char *format_column_title(const MetricSpec *spec) {
    static const char *const flavor_titles[] = {"Excl.", "Incl.", "Attr."};
    g_autofree char *title = metric_format_title(spec->metric);
    return g_strconcat(flavor_titles[spec->flavor], "\n", title, nullptr);
}

static void add_group_columns(const MetricColumns *columns, Table *table, const char *key,
                              const char *title) {
    for (unsigned group_id = 1; group_id <= columns->group_count; group_id++) {
        const char *group_key = group_id == 1 ? key : table_printf(table, "%s#%u", key, group_id);
        const char *group_title = table_printf(table, "%s\n#%u", title, group_id);
        if (group_id == 1 || columns->compare_mode == COMPARE_ON) {
            TABLE_ADD_COLUMNS(table, {group_key, group_title});
            continue;
        }
        const char *change_name = columns->compare_mode == COMPARE_DELTA ? "delta" : "ratio";
        TABLE_ADD_COLUMNS(table, {group_key, nullptr},
                          {table_printf(table, "%s.%s", group_key, change_name),
                           table_printf(table, "%s\n#%u", change_name, group_id)});
    }
}

static bool has_change_column(const MetricColumns *columns) {
    return metric_columns_has_changes(columns) &&
           metric_get_info(columns->sort_spec.metric)->source != SOURCE_STATIC;
}

void metric_columns_add_to_table(const MetricColumns *columns, Table *table) {
    FOR_EACH (const MetricSpec, spec, columns->metric_specs) {
        const MetricInfo *metric_info = metric_get_info(spec->metric);
        if (metric_info->source == SOURCE_STATIC) {
            TABLE_ADD_COLUMNS(table, {metric_info->name, metric_info->title});
            continue;
        }
        char flavor_letter = flavor_get_letter(spec->flavor);
        const char *key = table_printf(table, "%c.%s", flavor_letter, metric_info->name);
        const char *title = table_intern_owned_string(table, format_column_title(spec));
        if (columns->compare_mode) {
            add_group_columns(columns, table, key, title);
            continue;
        }
        TABLE_ADD_COLUMNS(table, {key, spec->shows_value ? title : nullptr});
        if (spec->shows_percent) {
            g_autoptr(GString) percent_title = g_string_new(title);
            g_string_replace(percent_title, "\nsec.", "", 0);
            TABLE_ADD_COLUMNS(
                table, {table_printf(table, "%c%%%s", flavor_letter, metric_info->name),
                        spec->shows_value ? "%" : g_string_append(percent_title, "\n%")->str});
        }
    }
    static const char *const change_titles[FLAVOR_COUNT] = {"Change\nin excl.", "Change\nin incl.",
                                                            "Change"};
    if (has_change_column(columns))
        TABLE_ADD_COLUMNS(table, {"change", change_titles[columns->sort_spec.flavor]});
}

static bool is_metric_measured(const MetricColumns *columns, Metric metric, unsigned group_index) {
    return columns->series.amounts[columns->first_series_index[metric] + group_index] != nullptr;
}

static Cell make_change_cell(const MetricColumns *columns, Amount baseline, Amount value,
                             Unit unit) {
    if (columns->compare_mode == COMPARE_DELTA)
        return cell_add_style(cell_new_amount(value - baseline, unit), STYLE_SIGNED);
    if (baseline == 0)
        return value ? cell_new_missing() : cell_new_empty();
    return (Cell){CELL_RATIO, .real = (double)value / (double)baseline};
}

static void add_metric_cells(const MetricColumns *columns, Table *table, const MetricRow *row,
                             const MetricSpec *spec) {
    Unit unit = metric_get_info(spec->metric)->unit;
    CellStyle style = row->values[spec->flavor] ? 0 : STYLE_BLANK;
    Amount baseline = metric_columns_get_value(columns, row, spec, 0);
    bool has_baseline = is_metric_measured(columns, spec->metric, 0);
    TABLE_ADD_CELLS(
        table,
        cell_add_style(cell_new_if_measured(has_baseline, cell_new_amount(baseline, unit)), style));
    if (!columns->compare_mode && spec->shows_percent) {
        Amount total =
            g_array_index(columns->totals, Amount, columns->first_series_index[spec->metric]);
        TABLE_ADD_CELLS(table, cell_add_style(cell_new_if_measured(
                                                  has_baseline, cell_new_percent(baseline, total)),
                                              style));
    }
    for (unsigned group_index = 1; group_index < columns->group_count; group_index++) {
        Amount value = metric_columns_get_value(columns, row, spec, group_index);
        bool has_value = is_metric_measured(columns, spec->metric, group_index);
        TABLE_ADD_CELLS(
            table,
            cell_add_style(cell_new_if_measured(has_value, cell_new_amount(value, unit)), style));
        if (columns->compare_mode != COMPARE_ON)
            TABLE_ADD_CELLS(
                table, cell_add_style(
                           cell_new_if_measured(has_baseline && has_value,
                                                make_change_cell(columns, baseline, value, unit)),
                           style));
    }
}

/* Returns the variance of `value`, which is sampled once per `sampling_interval`. The kernel
 * measures the total time exactly and clock samples only apportion it, so the variance is binomial:
 * it decreases as `value` approaches the total. */
static double estimate_variance(const MetricColumns *columns, Amount value, unsigned group_index,
                                double sampling_interval) {
    Metric metric = columns->sort_spec.metric;
    Amount total =
        g_array_index(columns->totals, Amount, columns->first_series_index[metric] + group_index);
    bool is_total_exact =
        metric_get_info(metric)->source == SOURCE_CLOCK && value <= total && total;
    return (double)value * sampling_interval *
           (is_total_exact ? 1 - (double)value / (double)total : 1);
}

/* Returns the largest difference that is expected between two runs of the same code. Counts are
 * exact. Times vary by 10%, and sampled values by one sampling interval or 2.5 standard deviations,
 * whichever is larger. */
static double estimate_noise(const MetricColumns *columns, Amount baseline, Amount value) {
    const MetricInfo *metric_info = metric_get_info(columns->sort_spec.metric);
    double sampling_interval =
        metric_info->source == SOURCE_CLOCK ? view_get_mean_clock_sample_ns(columns->view) : 0;
    FOR_EACH (const Experiment, experiment, columns->view->profile->experiments) {
        const Manifest *manifest = experiment->manifest;
        if (manifest && metric_info->source == SOURCE_CLOCK)
            sampling_interval = fmax(sampling_interval, (double)manifest->clock_interval_ns);
        else if (manifest && metric_info->unit == UNIT_BYTES)
            sampling_interval = fmax(sampling_interval, (double)manifest->heap_sample_bytes);
    }
    double timing_tolerance =
        metric_info->unit == UNIT_NANOSECONDS ? 0.1 * (double)MAX(baseline, value) : 0;
    double variance =
        estimate_variance(columns, baseline, 0, sampling_interval) +
        estimate_variance(columns, value, columns->group_count - 1, sampling_interval);
    return fmax(fmax(timing_tolerance, sampling_interval), 2.5 * sqrt(variance));
}

/* Compares the last group with the first. */
static Cell classify_change(const MetricColumns *columns, const MetricRow *row) {
    const MetricSpec *sort_spec = &columns->sort_spec;
    unsigned last_index = columns->group_count - 1;
    if (!row->values[sort_spec->flavor])
        return cell_new_empty();
    if (!is_metric_measured(columns, sort_spec->metric, 0) ||
        !is_metric_measured(columns, sort_spec->metric, last_index))
        return cell_new_missing();
    Amount baseline = metric_columns_get_value(columns, row, sort_spec, 0);
    Amount value = metric_columns_get_value(columns, row, sort_spec, last_index);
    if (fabs((double)value - (double)baseline) <= estimate_noise(columns, baseline, value))
        return cell_new_text("unchanged");
    return value > baseline ? cell_add_style(cell_new_text("more"), STYLE_HIGHLIGHT)
                            : cell_new_text("less");
}

void metric_columns_add_cells(const MetricColumns *columns, Table *table, const MetricRow *row) {
    FOR_EACH (const MetricSpec, spec, columns->metric_specs) {
        if (spec->metric == METRIC_SIZE)
            TABLE_ADD_CELLS(table, cell_new_ordinal(row->size));
        else if (spec->metric != METRIC_ADDRESS)
            add_metric_cells(columns, table, row, spec);
        else if (row->address)
            TABLE_ADD_CELLS(table, cell_new_text(table_printf(table, "0x%" PRIx64, row->address)));
        else
            TABLE_ADD_CELLS(table, cell_new_empty());
    }
    if (has_change_column(columns))
        TABLE_ADD_CELLS(table, classify_change(columns, row));
}
