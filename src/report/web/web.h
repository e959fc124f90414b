/* The back end of the web UI, whose source is in web/. The web UI sends named queries that have
 * JSON responses: `gui` executes them on demand, and `html` embeds the responses in the document.
 */
#pragma once

#include "report/core/commands.h"

/* Writes the HTML document to `stream`. `responses` is a JSON object of embedded responses that
 * contains no '<', or null for a document that queries the server it was loaded from. */
void web_write_document(FILE *stream, const char *responses);

/* Returns a number that changes whenever new responses may be inconsistent with earlier ones. */
unsigned web_get_generation(const Analyzer *analyzer);

typedef struct {
    const char *name;        /* optionally followed by a space and an argument */
    const char *time_range;  /* as for `time_select`; null selects all times */
    const char *thread_list; /* as for `thread_select`; null selects all threads */
} WebQuery;

/* Executes queries on the experiments of an analyzer, within its filter and without modifying it.
 */
typedef struct WebQueryCache WebQueryCache;

/* Precondition: `analyzer` is freed after the result. */
WebQueryCache *web_query_cache_new(Analyzer *analyzer);
void web_query_cache_free(WebQueryCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebQueryCache, web_query_cache_free)

/* Returns the JSON response to `query`, or null on failure. The caller frees it with g_free(). */
char *web_query_cache_execute_query(WebQueryCache *cache, const WebQuery *query, GError **error);

/* The `html FILE` command. */
ReportFunction web_export_html;
