/* The table of the web UI's queries, other than metric vectors. web/data/responses.ts declares
 * their response types. */
#pragma once

#include "report/table/json_writer.h"
#include "report/web/web_scope.h"

/* The selections for which an HTML file stores a query's response. */
typedef enum {
    GRANULARITY_RUN,     /* the whole run only */
    GRANULARITY_SAMPLE,  /* also each period; the response does not depend on threads */
    GRANULARITY_EVENT,   /* also each period and thread group */
    GRANULARITY_LISTING, /* the whole run, with each top source file or function as the argument */
} WebGranularity;

/* Writes a JSON response to the output of `scope`. */
typedef void WebResponseWriter(WebScope *scope);

typedef struct {
    const char *name; /* if `write_function` is null, a report command and its optional argument */
    WebGranularity granularity;
    WebResponseWriter *write_function;
} WebQuerySpec;

/* Returns the static query table, and stores its length in `query_count`. */
const WebQuerySpec *web_get_query_specs(size_t *query_count);

/* Executes the query or metric vector `query_name` and returns its JSON response, or null on
 * failure. The caller frees the result with g_free(). */
char *web_execute_query(WebScope *scope, const char *query_name, GError **error);

/* The run's metrics and experiments; each metric's total; and thread states and heap size over
 * time. */
WebResponseWriter web_write_run, web_write_totals, web_write_timeline;

/* The tables that map the keys of metric vectors to functions and lines, stacks, calls and
 * instructions. */
WebResponseWriter web_write_code, web_write_tree, web_write_calls, web_write_instructions;

/* Adds the member `key`, an array of the uint32_t values in `numbers`. */
void web_write_uint32_array(JsonWriter *writer, const char *key, const GArray *numbers);
