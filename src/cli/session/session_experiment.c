#include "cli/session/session_experiment.h"

#include "base/time.h"
#include "cli/recording.h"

bool session_experiment_open(Session *session, GError **error) {
    uint64_t duration_ns = session->options.settings.end_ns;
    uint64_t end_time_ns = duration_ns ? time_get_monotonic_ns() + duration_ns : 0;
    char *path = recording_open_experiment(session->target.client, &session->options, error);
    if (!path)
        return false;
    g_free(session->experiment.path);
    session->experiment = (SessionExperiment){path, end_time_ns, .is_open = true,
                                              .is_selected = true, .is_stale = true};
    session_print_message(session, "recording into %s%s", path,
                          session->options.settings.starts_paused ? ", paused" : "");
    return true;
}

bool session_experiment_close(Session *session, GError **error) {
    if (!client_close_experiment(session->target.client, error))
        return false;
    session_experiment_mark_closed(session);
    return true;
}

void session_experiment_mark_closed(Session *session) {
    SessionExperiment *experiment = &session->experiment;
    if (!experiment->is_open)
        return;
    experiment->is_open = false;
    experiment->is_stale = true;
    if (!experiment->is_selected) {
        experiment->is_selected = true;
        experiment->is_loaded = false;
    }
    session_print_message(session, "closed %s", experiment->path);
}

bool session_experiment_load(Session *session, bool needs_latest_data, GError **error) {
    SessionExperiment *experiment = &session->experiment;
    if (!experiment->is_selected ||
        !(experiment->is_stale || (needs_latest_data && experiment->is_open)))
        return true;
    if (experiment->is_open && !client_flush_experiment(session->target.client, error))
        return false;
    LoadFlags flags =
        (experiment->is_loaded ? LOAD_ADD : LOAD_REPLACE) | (experiment->is_open ? LOAD_LIVE : 0);
    if (!analyzer_load_experiment(session->analyzer, experiment->path, flags, error))
        return false;
    experiment->is_loaded = true;
    experiment->is_stale = false;
    return true;
}

static bool scan_for_leaks(Session *session, GError **error) {
    const SessionExperiment *experiment = &session->experiment;
    if (experiment->is_open && experiment->is_selected)
        return client_scan_heap(session->target.client, error);
    if (session->target.client && !experiment->path && !analyzer_has_experiment(session->analyzer))
        return FAIL(error, "the heap is not being traced; use `collector heaptrace on` and "
                           "`collector enable` first");
    return true;
}

bool session_experiment_execute_report(Session *session, const ReportCommand *command,
                                       char *const *words, GError **error) {
    bool replaces_experiments = command->flags & REPORT_REPLACES_EXPERIMENTS;
    bool drops_experiment = command->flags & REPORT_DROPS_EXPERIMENT;
    if ((command->flags & REPORT_NEEDS_LEAK_SCAN) && !scan_for_leaks(session, error))
        return false;
    bool needs_latest_data = command->flags & (REPORT_READS_EXPERIMENTS | REPORT_NEEDS_LEAK_SCAN);
    if (!replaces_experiments && !session_experiment_load(session, needs_latest_data, error))
        return false;
    analyzer_set_output(session->analyzer, session->output_stream);
    bool has_succeeded = report_command_execute(command, session->analyzer, words, error);
    analyzer_set_output(session->analyzer, nullptr);
    if (has_succeeded && (replaces_experiments || drops_experiment))
        session->experiment.is_selected = false;
    return has_succeeded;
}
