/* The HTTP routes of `gui`: the HTML document, the session's status, profile queries, and shell
 * commands. The client is web/collector/server.ts. */
#pragma once

#include "cli/gui/gui_log.h"
#include "cli/gui/http_server.h"
#include "cli/session/session.h"
#include "report/web/web.h"

typedef struct {
    Session *session;
    GuiLog *log;
    WebQueryCache *query_cache;
    /* Pending command lines. They run outside the request handler, because the server must keep
     * responding while a command runs. */
    GQueue pending_commands;
    unsigned received_command_count;
    unsigned completed_command_count;
    int64_t next_reload_us; /* earliest time of the next reload, by g_get_monotonic_time() */
} GuiApi;

/* Dispatches a request to its route. The handler's `data` argument is a GuiApi. */
HttpHandler gui_api_handle_request;

/* Appends `text` to `api->log` as a LOG_ERROR line. */
void gui_api_log_error(GuiApi *api, const char *text);
