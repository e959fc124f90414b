/* Metric keywords, such as "e.%totalcpu". Each consists of flavor letters, visibility characters
 * and a metric name. */
#pragma once

#include <glib.h>

#include "analysis/model/view.h"

/* Which value of a metric is shown for a function: without its callees, with them, or the part that
 * is attributed to one call. */
typedef enum { FLAVOR_EXCLUSIVE, FLAVOR_INCLUSIVE, FLAVOR_ATTRIBUTED, FLAVOR_COUNT } Flavor;

typedef struct {
    Flavor flavor; /* ignored for a static metric */
    Metric metric;
    bool shows_value;
    bool shows_percent;
} MetricSpec;

/* Parses `keyword_list`, "keyword:keyword...", into one MetricSpec for each flavor of each
 * keyword. Returns null on failure. The caller frees the array. */
GArray *metric_spec_parse_list(const char *keyword_list, GError **error);

/* Returns the default MetricSpecs for the data that `view` has. The caller frees the array. */
GArray *metric_spec_get_default_list(View *view);

/* Appends `spec`, or merges its visibility into an element with the same flavor and metric. */
void metric_spec_add_to_list(GArray *metric_specs, MetricSpec spec);

/* Formats `metric_specs` as a keyword list. Free the result with g_free(). */
char *metric_spec_format_list(const MetricSpec *metric_specs, size_t spec_count);

/* Returns the keyword letter of `flavor`: 'e', 'i' or 'a'. */
char flavor_get_letter(Flavor flavor);

/* Returns the column title of `metric`, with one word on each line. Free it with g_free(). */
char *metric_format_title(Metric metric);
