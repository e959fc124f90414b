/* The settings that determine the columns, rows and source files of a report. */
#pragma once

#include "report/core/metric_spec.h"

#define COMPARE_MODES "off|on|delta|ratio"
typedef enum { COMPARE_OFF, COMPARE_ON, COMPARE_DELTA, COMPARE_RATIO } CompareMode;

/* How rows are ordered, limited, highlighted and compared. */
typedef struct {
    bool is_sort_reversed;
    bool has_limit;
    size_t limit;       /* 0 for all rows */
    double hot_percent; /* the `sthresh` setting */
    CompareMode compare_mode;
} RowOptions;

constexpr RowOptions DEFAULT_ROW_OPTIONS = {.hot_percent = 75};

typedef struct {
    GArray *metric_specs; /* MetricSpec; null for the default */
    bool has_sort;
    MetricSpec sort_spec;
    RowOptions rows;
    GPtrArray *path_maps;          /* alternating old prefixes and their replacements */
    GPtrArray *source_directories; /* additional directories to search for source files */
} ReportOptions;

/* Returns the default options. */
ReportOptions report_options_new(void);

/* The copy shares `path_maps` and `source_directories` with `original`, so entries that are added
 * later apply to both. */
ReportOptions report_options_copy(const ReportOptions *original);
void report_options_clear(ReportOptions *options);
