/* An HTTP server on 127.0.0.1, with the access control of gui_auth.h. It has no thread, because
 * this process forks the recorder: the caller polls its file descriptor and calls
 * http_server_process_events(). */
#pragma once

#include "cli/message.h"

typedef struct HttpServer HttpServer;
typedef struct HttpRequest HttpRequest;

/* Called for each complete, authorized request. It must send a response. */
typedef void HttpHandler(HttpRequest *request, void *data);

/* Listens on `port`, or on an unused port if `port` is 0, and passes each request and `data` to
 * `handler`. Returns null on failure. */
HttpServer *http_server_start(unsigned port, HttpHandler *handler, void *data, GError **error);
void http_server_stop(HttpServer *server);

/* Returns the URL, including the token. The caller frees it with g_free(). */
char *http_server_format_url(const HttpServer *server);

/* Call http_server_process_events() when the file descriptor is readable, or when the timeout
 * expires. A timeout of -1 means none. */
int http_server_get_fd(const HttpServer *server);
int http_server_get_timeout_ms(const HttpServer *server);
void http_server_process_events(HttpServer *server);

/* Returns whether the method of `request` equals `http_method` and its path equals `path`. */
bool http_request_has_route(const HttpRequest *request, const char *http_method, const char *path);

/* Returns the query string parameter `name`, or null if it is absent. */
const char *http_request_get_parameter(const HttpRequest *request, const char *name);

/* Returns the NUL-terminated body, which `request` owns. */
const char *http_request_get_body(const HttpRequest *request);

/* Queues a response with the HTTP `status`. Takes ownership of `body`, which must come from
 * malloc(). */
void http_request_send_response(HttpRequest *request, unsigned status, const char *content_type,
                                char *body);

/* Responds with `reason` as one line of plain text. */
void http_request_send_error(HttpRequest *request, unsigned status, const char *reason);
