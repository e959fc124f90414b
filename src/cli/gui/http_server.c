#include "cli/gui/http_server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <string.h>
#include <unistd.h>

#include "cli/gui/gui_auth.h"

constexpr int MAX_HEADER_BYTES = 32 << 10;
constexpr int MAX_BODY_BYTES = 64 << 10;
constexpr int MAX_CONNECTIONS = 256;
constexpr int IDLE_TIMEOUT_SECONDS = 30;

struct HttpServer {
    struct MHD_Daemon *daemon;
    unsigned port;
    GuiAuth auth;
    HttpHandler *handler;
    void *data;
};

struct HttpRequest {
    struct MHD_Connection *connection;
    const char *http_method;
    const char *path;
    GString *body;
    bool is_too_large;
    enum MHD_Result result;
};

bool http_request_has_route(const HttpRequest *request, const char *http_method, const char *path) {
    return g_str_equal(request->http_method, http_method) && g_str_equal(request->path, path);
}

const char *http_request_get_parameter(const HttpRequest *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

const char *http_request_get_body(const HttpRequest *request) {
    return request->body->str;
}

static const char *get_header(const HttpRequest *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

void http_request_send_response(HttpRequest *request, unsigned status, const char *content_type,
                                char *body) {
    const char *headers[][2] = {
        {"Content-Type", content_type},     {"Cache-Control", "no-store"},
        {"Referrer-Policy", "same-origin"}, {"X-Content-Type-Options", "nosniff"},
        {"X-Frame-Options", "DENY"},        {"Cross-Origin-Resource-Policy", "same-origin"},
    };
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(body), body, MHD_RESPMEM_MUST_FREE);
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    request->result = MHD_queue_response(request->connection, status, response);
    MHD_destroy_response(response);
}

void http_request_send_error(HttpRequest *request, unsigned status, const char *reason) {
    http_request_send_response(request, status, "text/plain; charset=utf-8",
                               g_strconcat(reason, "\n", nullptr));
}

static void reject_oversized_request(HttpRequest *request) {
    g_autofree char *reason = g_strdup_printf(
        "the request body exceeds %d bytes; put the commands in a file and run it with `script`",
        MAX_BODY_BYTES);
    http_request_send_error(request, MHD_HTTP_CONTENT_TOO_LARGE, reason);
}

/* Rejects an unauthorized or oversized `request` before any of its body is read. */
static void validate_headers(const HttpServer *server, HttpRequest *request) {
    const char *rejection_reason =
        gui_auth_get_rejection_reason(&server->auth, http_request_get_parameter(request, "token"),
                                      get_header(request, "Host"), get_header(request, "Origin"));
    const char *content_length = get_header(request, "Content-Length");
    if (rejection_reason)
        http_request_send_error(request, MHD_HTTP_FORBIDDEN, rejection_reason);
    else if (content_length && g_ascii_strtoull(content_length, nullptr, 10) > MAX_BODY_BYTES)
        reject_oversized_request(request);
}

/* libmicrohttpd calls process_request() once for the headers, once for each chunk of the body, and
 * once at the end. It makes no further call after a response is queued. */
static enum MHD_Result process_request(void *data, struct MHD_Connection *connection,
                                       const char *path, const char *http_method, const char *,
                                       const char *chunk, size_t *chunk_length, void **state) {
    HttpServer *server = data;
    HttpRequest *request = *state;
    if (!request) {
        HttpRequest new_request = {connection, http_method, path, g_string_new(nullptr),
                                   .result = MHD_YES};
        *state = request = g_memdup2(&new_request, sizeof new_request);
        validate_headers(server, request);
    } else if (*chunk_length) {
        /* A chunked body has no Content-Length, and no response can be queued during the upload, so
         * the rejection is deferred. */
        request->is_too_large |= request->body->len + *chunk_length > MAX_BODY_BYTES;
        if (!request->is_too_large)
            g_string_append_len(request->body, chunk, (gssize)*chunk_length);
        *chunk_length = 0;
    } else if (request->is_too_large) {
        reject_oversized_request(request);
    } else {
        server->handler(request, server->data);
    }
    return request->result;
}

static void free_request(void *, struct MHD_Connection *, void **state,
                         enum MHD_RequestTerminationCode) {
    HttpRequest *request = *state;
    if (request)
        g_string_free(request->body, true);
    g_clear_pointer(state, g_free);
}

/* libmicrohttpd could create the socket, but does not report why that fails. Stores the bound port
 * in `*port`. Returns the socket, or -1. */
static int open_listen_socket(unsigned *port, GError **error) {
    struct sockaddr_in address = {AF_INET, htons(*port), {htonl(INADDR_LOOPBACK)}};
    socklen_t address_length = sizeof address;
    int listen_fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listen_fd < 0 ||
        setsockopt(listen_fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(listen_fd, (struct sockaddr *)&address, address_length) < 0 ||
        listen(listen_fd, SOMAXCONN) < 0 ||
        getsockname(listen_fd, (struct sockaddr *)&address, &address_length) < 0) {
        (void)FAIL(error, "cannot listen on 127.0.0.1:%u: %s; --port 0 selects a free port", *port,
                   g_strerror(errno));
        if (listen_fd >= 0)
            close(listen_fd);
        return -1;
    }
    *port = ntohs(address.sin_port);
    return listen_fd;
}

HttpServer *http_server_start(unsigned port, HttpHandler *handler, void *data, GError **error) {
    g_autofree HttpServer *server = g_new(HttpServer, 1);
    *server = (HttpServer){.port = port, .handler = handler, .data = data};
    int listen_fd =
        gui_auth_init(&server->auth, error) ? open_listen_socket(&server->port, error) : -1;
    if (listen_fd < 0)
        return nullptr;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listen_fd},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, MAX_HEADER_BYTES},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS},
        {MHD_OPTION_END},
    };
    server->daemon = MHD_start_daemon(MHD_USE_EPOLL, 0, nullptr, nullptr, process_request, server,
                                      MHD_OPTION_NOTIFY_COMPLETED, free_request, nullptr,
                                      MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!server->daemon) {
        (void)FAIL(error, "cannot start the HTTP server on port %u: %s", server->port,
                   g_strerror(errno));
        return nullptr;
    }
    return g_steal_pointer(&server);
}

void http_server_stop(HttpServer *server) {
    MHD_stop_daemon(server->daemon);
    g_free(server);
}

char *http_server_format_url(const HttpServer *server) {
    return g_strdup_printf("http://127.0.0.1:%u/?token=%s", server->port, server->auth.token);
}

int http_server_get_fd(const HttpServer *server) {
    return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

int http_server_get_timeout_ms(const HttpServer *server) {
    MHD_UNSIGNED_LONG_LONG timeout_ms;
    return MHD_get_timeout(server->daemon, &timeout_ms) ? (int)MIN(timeout_ms, INT_MAX) : -1;
}

void http_server_process_events(HttpServer *server) {
    MHD_run(server->daemon);
}
