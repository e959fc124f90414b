#include "cli/commands/collector_actions.h"

#include <inttypes.h>
#include <string.h>

#include "base/time.h"
#include "cli/options/value.h"
#include "cli/session/session_experiment.h"

constexpr int MAX_LABEL_BYTES = 255;

bool collector_handle_enable(Session *session, const char *, GError **error) {
    if (session->experiment.is_open)
        session_print_message(session, "already recording into %s", session->experiment.path);
    else if (session->target.client && !session_experiment_open(session, error))
        return false;
    session->is_collector_enabled = true;
    return true;
}

bool collector_handle_disable(Session *session, const char *, GError **error) {
    session->is_collector_enabled = false;
    return !session->experiment.is_open || session_experiment_close(session, error);
}

bool collector_handle_pause(Session *session, const char *, GError **error) {
    if (session->experiment.is_open)
        return client_pause_recording(session->target.client, error);
    session->options.settings.starts_paused = true;
    session_print_message(session, "experiments will start paused, until `collector resume`");
    return true;
}

bool collector_handle_resume(Session *session, const char *, GError **error) {
    if (session->experiment.is_open)
        return client_resume_recording(session->target.client, error);
    if (!session->options.settings.starts_paused)
        return FAIL(error, "no experiment is open; use `collector enable`");
    session->options.settings.starts_paused = false;
    return true;
}

bool collector_handle_sample(Session *session, const char *text, GError **error) {
    if (!session->experiment.is_open)
        return FAIL(error, "no experiment is open; use `collector enable` on a process");
    if (text && strlen(text) > MAX_LABEL_BYTES)
        return FAIL(error, "the label has %zu bytes; a label may be at most %d bytes long",
                    strlen(text), MAX_LABEL_BYTES);
    return client_add_sample_point(session->target.client, text ? text : "", error);
}

/* Takes ownership of `value`. */
static void print_field(Session *session, const char *name, char *value) {
    message_print_unprefixed(session->output_stream, "%-21s%s", name, value);
    g_free(value);
}

bool collector_handle_show(Session *session, const char *, GError **) {
    print_field(session, "collector",
                g_strconcat(session->is_collector_enabled ? "enabled" : "disabled",
                            session->options.settings.starts_paused ? ", starts paused" : "",
                            nullptr));
    size_t option_count;
    const Option *option_table = options_get_table(&option_count);
    for (const Option *option = option_table; option < option_table + option_count; option++)
        if (option->format_value)
            print_field(session, option->command, option->format_value(&session->options));
    return true;
}

static char *format_count(uint64_t count) {
    return g_strdup_printf("%" PRIu64, count);
}

bool collector_handle_status(Session *session, const char *, GError **error) {
    if (!session->experiment.is_open) {
        fprintf(session->output_stream, "No experiment is open; %s.\n",
                session->is_collector_enabled && !session->target.client
                    ? "the next process will be recorded"
                    : "`collector enable` starts one");
        return true;
    }
    ClientStatus status;
    if (!client_get_status(session->target.client, &status, error))
        return false;
    print_field(session, "experiment", g_strdup(session->experiment.path));
    print_field(session, "state", g_strdup(status.is_paused ? "paused" : "recording"));
    print_field(
        session, "process",
        g_strdup_printf("%d, %s", session->target.pid, status.is_halted ? "halted" : "running"));
    print_field(session, "elapsed",
                value_format_time(status.elapsed_ns / MILLISECOND * MILLISECOND));
    print_field(session, "samples", format_count(status.sample_interval_count));
    print_field(session, "clock samples", format_count(status.clock_sample_count));
    print_field(session, "allocations", format_count(status.allocation_count));
    print_field(session, "bytes in use", format_count(status.live_bytes));
    print_field(session, "lost events", format_count(status.lost_event_count));
    print_field(session, "bytes written", format_count(status.written_bytes));
    return true;
}

bool collector_handle_version(Session *session, const char *, GError **) {
    fputs("perfdbg " PERFDBG_VERSION "\n", session->output_stream);
    return true;
}
