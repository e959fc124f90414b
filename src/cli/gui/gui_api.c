#include "cli/gui/gui_api.h"

#include <microhttpd.h>
#include <string.h>

#include "cli/gui/gui_status.h"
#include "cli/session/session_experiment.h"

/* An open experiment is reloaded at most once per MIN_RELOAD_INTERVAL_US. The delay is also at
 * least RELOAD_BACKOFF_FACTOR times the duration of the last reload, so reloading uses at most 20%
 * of the time. */
constexpr int MIN_RELOAD_INTERVAL_US = G_USEC_PER_SEC;
constexpr int RELOAD_BACKOFF_FACTOR = 4;

static const char JSON_CONTENT_TYPE[] = "application/json";

void gui_api_log_error(GuiApi *api, const char *text) {
    message_print_unprefixed(gui_log_get_stream(api->log, LOG_ERROR), "%s", text);
}

/* Returns a writer with an open top-level object, for send_json_response(). */
static JsonWriter *begin_json_response(void) {
    JsonWriter *writer = json_writer_new(nullptr, JSON_ESCAPE_MINIMAL);
    json_writer_begin_object(writer);
    return writer;
}

/* Closes the top-level object, sends it, and frees `writer`. */
static void send_json_response(HttpRequest *request, JsonWriter *writer) {
    json_writer_end_object(writer);
    http_request_send_response(request, MHD_HTTP_OK, JSON_CONTENT_TYPE,
                               json_writer_free_to_string(writer));
}

static void serve_document(GuiApi *, HttpRequest *request) {
    char *text = nullptr;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream) {
        http_request_send_error(request, MHD_HTTP_INTERNAL_SERVER_ERROR,
                                "cannot create the HTML document: open_memstream: out of memory");
        return;
    }
    web_write_document(stream, nullptr);
    fclose(stream);
    http_request_send_response(request, MHD_HTTP_OK, "text/html; charset=utf-8", text);
}

static uint64_t parse_number_parameter(const HttpRequest *request, const char *name) {
    const char *text = http_request_get_parameter(request, name);
    return text ? g_ascii_strtoull(text, nullptr, 10) : 0;
}

static void reload_experiment_if_due(GuiApi *api, bool is_reload_requested) {
    SessionExperiment *experiment = &api->session->experiment;
    int64_t start_us = g_get_monotonic_time();
    if (experiment->is_open ? !is_reload_requested || start_us < api->next_reload_us
                            : !experiment->is_stale)
        return;
    g_autoptr(GError) error = nullptr;
    /* Loading an open experiment can fail while its process exits. It is reloaded after it closes,
     * so that error is not logged. */
    if (!session_experiment_load(api->session, true, &error) && !experiment->is_open) {
        gui_api_log_error(api, error->message);
        experiment->is_stale = false;
    }
    int64_t end_us = g_get_monotonic_time();
    api->next_reload_us =
        end_us + MAX(MIN_RELOAD_INTERVAL_US, RELOAD_BACKOFF_FACTOR * (end_us - start_us));
}

static void serve_status(GuiApi *api, HttpRequest *request) {
    reload_experiment_if_due(api, parse_number_parameter(request, "latest"));
    const Analyzer *analyzer = api->session->analyzer;
    JsonWriter *writer = begin_json_response();
    gui_status_write_members(api->session, writer);
    json_writer_add_boolean(json_writer_add_key(writer, "loaded"),
                            analyzer_has_experiment(analyzer));
    json_writer_add_unsigned(json_writer_add_key(writer, "generation"),
                             web_get_generation(analyzer));
    json_writer_add_unsigned(json_writer_add_key(writer, "done"), api->completed_command_count);
    json_writer_add_boolean(json_writer_add_key(writer, "busy"),
                            api->completed_command_count < api->received_command_count);
    gui_log_write_json(api->log, parse_number_parameter(request, "since"),
                       json_writer_add_key(writer, "log"));
    send_json_response(request, writer);
}

/* A failed query has HTTP status 200 and an "error" member, which the web UI displays instead of
 * the view. */
static void serve_query(GuiApi *api, HttpRequest *request) {
    WebQuery query = {http_request_get_parameter(request, "name"),
                      http_request_get_parameter(request, "time"),
                      http_request_get_parameter(request, "threads")};
    if (!query.name) {
        http_request_send_error(request, MHD_HTTP_BAD_REQUEST,
                                "the 'name' parameter is missing; use for example name=totals");
        return;
    }
    if (http_request_get_parameter(request, "generation") &&
        parse_number_parameter(request, "generation") !=
            web_get_generation(api->session->analyzer)) {
        JsonWriter *writer = begin_json_response();
        json_writer_add_boolean(json_writer_add_key(writer, "stale"), true);
        send_json_response(request, writer);
        return;
    }
    g_autoptr(GError) error = nullptr;
    char *response = web_query_cache_execute_query(api->query_cache, &query, &error);
    if (response) {
        http_request_send_response(request, MHD_HTTP_OK, JSON_CONTENT_TYPE, response);
        return;
    }
    JsonWriter *writer = begin_json_response();
    json_writer_add_string(json_writer_add_key(writer, "error"), error->message);
    send_json_response(request, writer);
}

static void enqueue_command(GuiApi *api, HttpRequest *request) {
    g_queue_push_tail(&api->pending_commands, g_strdup(http_request_get_body(request)));
    JsonWriter *writer = begin_json_response();
    json_writer_add_unsigned(json_writer_add_key(writer, "number"), ++api->received_command_count);
    send_json_response(request, writer);
}

void gui_api_handle_request(HttpRequest *request, void *api) {
    static const struct {
        const char *http_method;
        const char *path;
        void (*handler)(GuiApi *api, HttpRequest *request);
    } routes[] = {
        {"GET", "/", serve_document},
        {"GET", "/status", serve_status},
        {"GET", "/query", serve_query},
        {"POST", "/command", enqueue_command},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
        if (http_request_has_route(request, routes[i].http_method, routes[i].path)) {
            routes[i].handler(api, request);
            return;
        }
    http_request_send_error(
        request, MHD_HTTP_NOT_FOUND,
        "unknown method or path; expected GET /, GET /status, GET /query or POST /command");
}
