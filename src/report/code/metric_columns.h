/* The metric columns of a code report: the sums that they need, their cells, and the row order.
 * When experiments are compared, each metric has a column for each group. */
#pragma once

#include "analysis/code/rollup.h"
#include "report/core/analyzer_internal.h"

typedef enum {
    COLUMN_MODE_SELECTED,    /* exclusive and inclusive values, as selected by `metrics` */
    COLUMN_MODE_ATTRIBUTED,  /* one attributed value for each metric */
    COLUMN_MODE_ALL_METRICS, /* both values of every recorded metric; never compared */
} MetricColumnMode;

typedef struct {
    Analyzer *analyzer;
    View *view;
    GArray *metric_specs; /* MetricSpec */
    MetricSpec sort_spec;
    CompareMode compare_mode;
    unsigned group_count; /* 1 unless comparing */
    Series series;
    size_t first_series_index[METRIC_COUNT]; /* a metric's series index for group 1; the other
                                          groups follow */
    GPtrArray *amounts;                      /* the array that `series` refers to */
    GArray *totals;                          /* Amount, indexed by series */
} MetricColumns;

/* The metric values of one row. */
typedef struct {
    uint32_t key;
    const char *name;
    const Amount *values[FLAVOR_COUNT]; /* indexed by series; null if all are 0 */
    uint64_t size;                      /* 0 if unknown */
    uint64_t address;                   /* 0 if unknown */
    bool is_merged;                     /* represents every function called `name` */
} MetricRow;

/* Returns the columns for `mode` and the current settings of `analyzer`. Returns null and sets
 * `error` if no experiment is loaded. */
MetricColumns *metric_columns_new(Analyzer *analyzer, MetricColumnMode mode, GError **error);
void metric_columns_free(MetricColumns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetricColumns, metric_columns_free)

/* Returns the FrameKeyFunction that distinguishes functions by load object or, in a comparison,
 * which may span builds, only by name. */
FrameKeyFunction *metric_columns_select_key_function(const MetricColumns *columns);

/* Returns a new reference to the rollup by `get_key`, which must not use its data argument. The
 * rollup is cached until the selection changes, so a different `sort` or `limit` walks no stacks.
 */
Rollup *metric_columns_get_rollup(const MetricColumns *columns, FrameKeyFunction *get_key);

/* Returns the row for `key`. It does not copy `name` or the sums in `rollup`. */
MetricRow metric_row_create_from_rollup(const Rollup *rollup, uint32_t key, const char *name);

/* Returns the value of `row` for `spec`, which is one of the columns or the sort metric.
 * `group_index` starts at 0. */
Amount metric_columns_get_value(const MetricColumns *columns, const MetricRow *row,
                                const MetricSpec *spec, unsigned group_index);

/* Returns the sort weight of `row`: its value of the sort metric or, in a delta or ratio
 * comparison, the magnitude of its change. */
Amount metric_columns_get_weight(const MetricColumns *columns, const MetricRow *row);

/* Returns whether any value of `row` is nonzero. */
bool metric_columns_has_values(const MetricColumns *columns, const MetricRow *row);

/* Sorts the MetricRows in `rows` from `first_index` on. Ties are broken by the other columns, then
 * by name. */
void metric_columns_sort_rows(const MetricColumns *columns, GArray *rows, unsigned first_index);

/* Appends the metric columns to `table`. */
void metric_columns_add_to_table(const MetricColumns *columns, Table *table);

/* Appends the cells of `row` for the columns that metric_columns_add_to_table() added. */
void metric_columns_add_cells(const MetricColumns *columns, Table *table, const MetricRow *row);

/* Returns whether the columns show deltas or ratios between groups. */
bool metric_columns_has_changes(const MetricColumns *columns);

/* Returns text such as "exclusive totalcpu", which is valid until `table` is freed. */
const char *metric_columns_describe_sort(const MetricColumns *columns, Table *table);

/* Adds the notes about the metrics of `columns` to `table`, and prints it. Always returns true. */
bool metric_columns_print_table(const MetricColumns *columns, Table *table);
