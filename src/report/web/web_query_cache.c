/* Executes the queries of `gui`, and caches the scope of the most recent selection. */
#include "report/web/web.h"
#include "report/web/web_queries.h"

/* A view sends several queries for one selection. They reuse the sums cached in `scope`. */
struct WebQueryCache {
    Analyzer *analyzer;
    WebScope *scope;
    char *scope_key; /* the generation and selection of `scope` */
};

unsigned web_get_generation(const Analyzer *analyzer) {
    return analyzer->selection.generation;
}

WebQueryCache *web_query_cache_new(Analyzer *analyzer) {
    return g_memdup2(&(WebQueryCache){analyzer}, sizeof(WebQueryCache));
}

void web_query_cache_free(WebQueryCache *cache) {
    if (!cache)
        return;
    web_scope_free(cache->scope);
    g_free(cache->scope_key);
    g_free(cache);
}

char *web_query_cache_execute_query(WebQueryCache *cache, const WebQuery *query, GError **error) {
    g_autofree char *scope_key =
        g_strdup_printf("%u\n%s\n%s", cache->analyzer->selection.generation,
                        query->time_range ? query->time_range : "all",
                        query->thread_list ? query->thread_list : "all");
    if (!cache->scope || !g_str_equal(scope_key, cache->scope_key)) {
        web_scope_free(cache->scope);
        g_free(cache->scope_key);
        cache->scope_key = g_steal_pointer(&scope_key);
        cache->scope = web_scope_new(cache->analyzer, query->time_range, query->thread_list, error);
    }
    return cache->scope ? web_execute_query(cache->scope, query->name, error) : nullptr;
}
