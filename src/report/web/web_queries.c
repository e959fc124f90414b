#include "report/web/web_queries.h"

#include <stdlib.h>
#include <string.h>

#include "report/core/commands.h"
#include "report/table/json_writer.h"
#include "report/web/web_metric_vectors.h"

static const WebQuerySpec queries[] = {
    {"run", GRANULARITY_RUN, web_write_run},
    {"timeline", GRANULARITY_RUN, web_write_timeline},
    {"code", GRANULARITY_RUN, web_write_code},
    {"tree", GRANULARITY_RUN, web_write_tree},
    {"calls", GRANULARITY_RUN, web_write_calls},
    {"instructions", GRANULARITY_RUN, web_write_instructions},
    {"totals", GRANULARITY_EVENT, web_write_totals},
    {"header", GRANULARITY_RUN},
    {"processes", GRANULARITY_RUN},
    {"samples", GRANULARITY_RUN},
    {"advice", GRANULARITY_RUN},
    {"heapstat", GRANULARITY_RUN},
    {"statistics", GRANULARITY_SAMPLE},
    {"address_space", GRANULARITY_SAMPLE},
    {"threads", GRANULARITY_EVENT},
    {"overview", GRANULARITY_EVENT},
    {"locks", GRANULARITY_EVENT},
    {"types", GRANULARITY_EVENT},
    {"blame by class", GRANULARITY_EVENT},
    {"blame by file", GRANULARITY_EVENT},
    {"blame by object", GRANULARITY_EVENT},
    {"source", GRANULARITY_LISTING},
    {"disasm", GRANULARITY_LISTING},
};

const WebQuerySpec *web_get_query_specs(size_t *query_count) {
    *query_count = G_N_ELEMENTS(queries);
    return queries;
}

void web_write_uint32_array(JsonWriter *writer, const char *key, const GArray *numbers) {
    json_writer_begin_array(json_writer_add_key(writer, key));
    FOR_EACH (const uint32_t, number, numbers)
        json_writer_add_unsigned(writer, *number);
    json_writer_end_array(writer);
}

static bool execute_report(WebScope *scope, const WebQuerySpec *query, char **tokens,
                           GError **error) {
    /* A listing needs no metric columns, because its values come from metric vectors. Other
     * reports, such as `threads`, use their default metrics. */
    g_autoptr(GArray) metric_specs = query->granularity == GRANULARITY_LISTING
                                         ? metric_spec_parse_list("name", nullptr)
                                         : nullptr;
    GArray *saved_metric_specs = scope->options.metric_specs;
    scope->options.metric_specs = metric_specs;
    /* The web UI draws only the histograms of `heapstat`, so its stack lists are limited to one
     * row. */
    scope->options.rows.has_limit = g_str_equal(query->name, "heapstat");
    scope->options.rows.limit = 1;
    bool succeeded =
        report_command_execute(report_command_find(tokens[0]), scope, tokens + 1, error);
    scope->options.metric_specs = saved_metric_specs;
    return succeeded;
}

static bool write_response(WebScope *scope, const char *query_name, GError **error) {
    g_auto(GStrv) tokens = g_strsplit(query_name, " ", 2);
    if (g_strcmp0(tokens[0], "vector") == 0 && tokens[1])
        return web_write_metric_vector(scope, tokens[1], error);
    for (const WebQuerySpec *query = queries; tokens[0] && query < queries + G_N_ELEMENTS(queries);
         query++) {
        if (strcmp(query->name,
                   query->granularity == GRANULARITY_LISTING ? tokens[0] : query_name) != 0)
            continue;
        if (!query->write_function)
            return execute_report(scope, query, tokens, error);
        query->write_function(scope);
        return true;
    }
    return FAIL(error, "unknown query '%s'", query_name);
}

char *web_execute_query(WebScope *scope, const char *query_name, GError **error) {
    char *json = nullptr;
    size_t length;
    FILE *stream = open_memstream(&json, &length);
    if (!stream) {
        FAIL(error, "cannot execute query '%s': out of memory", query_name);
        return nullptr;
    }
    analyzer_set_output(scope, stream);
    bool succeeded = write_response(scope, query_name, error);
    analyzer_set_output(scope, nullptr);
    fclose(stream);
    if (!succeeded)
        g_clear_pointer(&json, free);
    return json;
}
