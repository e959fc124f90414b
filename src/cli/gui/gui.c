/* `perfdbg gui`: runs a Session whose front end is the web UI. */
#include <poll.h>
#include <unistd.h>

#include "cli/commands/interpreter.h"
#include "cli/gui/gui_api.h"
#include "cli/gui/gui_browser.h"
#include "cli/gui/gui_terminal.h"
#include "cli/session/events.h"
#include "cli/session/target.h"
#include "cli/shell/console.h"
#include "cli/shell/invocation.h"
#include "cli/subcommands.h"

typedef struct {
    Console console;
    GuiTerminal terminal;
    HttpServer *server;
    GuiApi api;
} Gui;

/* Returns the shorter of two poll() timeouts, where a negative value means no timeout. */
static int get_shorter_timeout(int first_ms, int second_ms) {
    return first_ms < 0 || second_ms < 0 ? MAX(first_ms, second_ms) : MIN(first_ms, second_ms);
}

/* The Frontend's wait callback. It serves HTTP requests during every wait of the session. A queued
 * command interrupts the wait, as Ctrl-C does at a prompt. */
static bool poll_and_serve_requests(void *data, const int fds[2], int timeout_ms) {
    Gui *gui = data;
    struct pollfd poll_fds[] = {
        {gui->console.signal_fd, POLLIN},
        {gui->terminal.master_fd, POLLIN},
        {http_server_get_fd(gui->server), POLLIN},
        {fds[0], POLLIN},
        {fds[1], POLLIN},
    };
    bool should_interrupt = gui->api.pending_commands.length || gui->console.termination_signal;
    poll(poll_fds, G_N_ELEMENTS(poll_fds),
         should_interrupt
             ? 0
             : get_shorter_timeout(timeout_ms, http_server_get_timeout_ms(gui->server)));
    while (console_read_signal(&gui->console))
        continue;
    gui_terminal_drain_output(&gui->terminal, gui->api.log);
    http_server_process_events(gui->server);
    return !gui->api.pending_commands.length && !gui->console.termination_signal;
}

static void prepare_target(void *data) {
    gui_terminal_redirect_stdio(&((Gui *)data)->terminal);
}

static void log_failure(GuiApi *api, const GError *error) {
    if (g_error_matches(error, CLI_ERROR, CLI_ERROR_INTERRUPTED))
        session_print_message(api->session, "wait interrupted to run the next command");
    else if (error)
        gui_api_log_error(api, error->message);
}

static void run_next_command(GuiApi *api) {
    g_autofree char *command = g_queue_pop_head(&api->pending_commands);
    g_autoptr(GError) error = nullptr;
    fprintf(gui_log_get_stream(api->log, LOG_COMMAND), "%s\n", command);
    interpreter_execute_text(api->session, command, &error);
    log_failure(api, error);
    api->completed_command_count++;
}

static void run_event_loop(Gui *gui) {
    GuiApi *api = &gui->api;
    while (!api->session->is_quitting && !gui->console.termination_signal) {
        g_autoptr(GError) error = nullptr;
        if (api->pending_commands.length)
            run_next_command(api);
        else if (events_handle_pending(api->session, &error))
            target_wait_once(api->session, -1, -1, nullptr);
        log_failure(api, error);
    }
}

static bool serve_session(Gui *gui, const Invocation *invocation, GError **error) {
    Session *session = gui->api.session;
    if (!invocation_initialize_session(invocation, session, error))
        return false;
    g_autofree char *url = http_server_format_url(gui->server);
    puts(url);
    fflush(stdout);
    message_print(stderr, "serving the web UI at that URL; press Ctrl-C to stop");
    g_autofree char *redirect_path =
        invocation->skips_browser ? nullptr : gui_browser_open(url, session->inherited_state);
    g_autoptr(GError) batch_error = nullptr;
    invocation_execute_batch(invocation, session, &batch_error);
    log_failure(&gui->api, batch_error);
    run_event_loop(gui);
    if (redirect_path)
        unlink(redirect_path);
    return true;
}

static bool run_session(Gui *gui, const Invocation *invocation, InheritedState *inherited_state,
                        GError **error) {
    GuiApi *api = &gui->api;
    api->log = gui_log_new();
    Frontend frontend = {gui_log_get_stream(api->log, LOG_OUTPUT),
                         gui_log_get_stream(api->log, LOG_MESSAGE), gui, poll_and_serve_requests,
                         .prepare_target = prepare_target};
    api->session = interpreter_new_session(&frontend, inherited_state);
    api->query_cache = web_query_cache_new(api->session->analyzer);
    bool has_succeeded = serve_session(gui, invocation, error);
    web_query_cache_free(api->query_cache);
    /* The web UI no longer polls the log, so shutdown messages go to the terminal. */
    api->session->frontend.message_stream = stderr;
    session_free(api->session);
    g_queue_clear_full(&api->pending_commands, g_free);
    gui_log_free(api->log);
    return has_succeeded;
}

static bool run_gui(const Invocation *invocation, InheritedState *inherited_state, GError **error) {
    Gui gui = {};
    if (!console_open(&gui.console, inherited_state, false, error) ||
        !gui_terminal_open(&gui.terminal, error))
        return false;
    gui.server = http_server_start(invocation->port, gui_api_handle_request, &gui.api, error);
    bool has_succeeded = gui.server && run_session(&gui, invocation, inherited_state, error);
    g_clear_pointer(&gui.server, http_server_stop);
    gui_terminal_close(&gui.terminal);
    return has_succeeded;
}

int gui_main(char **arguments, InheritedState *inherited_state) {
    g_autoptr(GError) error = nullptr;
    g_auto(Invocation) invocation = {.is_gui = true};
    bool is_parsed = invocation_parse_arguments(&invocation, arguments, &error);
    if (is_parsed && (invocation.should_exit || run_gui(&invocation, inherited_state, &error)))
        return 0;
    message_print(stderr, "%s", error->message);
    return is_parsed ? STATUS_FAILED : STATUS_USAGE;
}
