#include "cli/session/events.h"

#include <sys/wait.h>

#include "base/for_each.h"
#include "base/time.h"
#include "cli/options/value.h"
#include "cli/session/session_experiment.h"
#include "cli/session/target.h"

static void handle_exit(Session *session, int wait_status) {
    session->target.has_exited = true;
    session->target.is_halted = false;
    if (WIFSIGNALED(wait_status)) {
        g_autofree char *signal_name = value_format_signal(WTERMSIG(wait_status));
        session_print_message(session, "process %d was terminated by %s", session->target.pid,
                              signal_name);
    } else {
        session_print_message(session, "process %d exited with status %d", session->target.pid,
                              WEXITSTATUS(wait_status));
    }
}

static bool is_group_stopped(const Target *target) {
    g_autoptr(GArray) threads = client_list_threads(target->client, nullptr);
    if (!threads)
        return false;
    FOR_EACH (const ClientThread, thread, threads)
        if (thread->pid == target->pid && thread->is_group_stopped)
            return true;
    return false;
}

static void handle_job_stop(Session *session, int stop_signal) {
    const Target *target = &session->target;
    /* The event is stale if `cont` has run since, or if the target was stopped and continued
     * together with perfdbg. */
    if (!is_group_stopped(target))
        return;
    bool needs_terminal = stop_signal == SIGTTIN || stop_signal == SIGTTOU;
    /* The target accessed the terminal just before it became the foreground process group. */
    if (needs_terminal && target->is_foreground && !target->is_halted &&
        client_continue_target(target->client, nullptr))
        return;
    g_autofree char *signal_name = value_format_signal(stop_signal);
    session_print_message(session, "process %d was stopped by %s; `cont` %s", session->target.pid,
                          signal_name,
                          needs_terminal ? "continues it in the foreground" : "continues it");
    session->should_end_wait = true;
}

static void handle_experiment_closed(Session *session, const ClientEvent *event) {
    /* `event->value` is not 0 if tracing ended. `event->text` is then empty, and EVENT_EXITED
     * follows. */
    bool has_exited = event->value;
    if (!has_exited)
        session_print_message(session, "%s", event->text);
    session_experiment_mark_closed(session);
    if (has_exited)
        return;
    uint64_t end_time_ns = session->experiment.end_time_ns;
    if (!session->target.is_launched && end_time_ns && time_get_monotonic_ns() >= end_time_ns)
        target_detach(session);
    session->should_end_wait = true;
}

static bool execute_when_body(Session *session, const UserBreakpoint *breakpoint, GError **error) {
    /* The commands may delete `breakpoint`. */
    g_autofree char *body = g_strdup(breakpoint->body);
    int breakpoint_id = breakpoint->id;
    session->is_in_when_body = true;
    bool has_succeeded = session->execute_commands(session, body, error);
    session->is_in_when_body = false;
    if (!has_succeeded) {
        session->target.should_auto_resume = false;
        g_prefix_error(error, "halted at breakpoint %d: ", breakpoint_id);
    }
    return has_succeeded;
}

static bool handle_breakpoint_hit(Session *session, int breakpoint_id, pid_t tid, GError **error) {
    Target *target = &session->target;
    if (!target->is_halted)
        target->is_halted = target->should_auto_resume = true;
    UserBreakpoint *breakpoint = user_breakpoint_find(session->breakpoints, breakpoint_id);
    if (!breakpoint) /* deleted while the event was queued */
        return true;
    target->current_tid = tid;
    breakpoint->hit_count++;
    if (breakpoint->body)
        return execute_when_body(session, breakpoint, error);
    target->should_auto_resume = false;
    g_autofree char *location = user_breakpoint_format_location(breakpoint);
    session_print_message(session, "thread %d stopped %s (breakpoint %d)", tid, location,
                          breakpoint_id);
    return true;
}

static bool handle_event(Session *session, const ClientEvent *event, GError **error) {
    switch (event->kind) {
    case EVENT_MESSAGE:
        session_print_message(session, "%s", event->text);
        break;
    case EVENT_INTERRUPT:
        g_set_error(error, CLI_ERROR, CLI_ERROR_INTERRUPTED, "interrupted");
        return false;
    case EVENT_JOB_STOP:
        handle_job_stop(session, event->value);
        break;
    case EVENT_BREAKPOINT:
        return handle_breakpoint_hit(session, event->value, event->tid, error);
    case EVENT_CLOSED:
        handle_experiment_closed(session, event);
        break;
    case EVENT_EXITED:
        handle_exit(session, event->value);
        break;
    case EVENT_DESCENDANTS_REMAIN:
        session_print_message(session,
                              "process %d has exited, and %d of its descendants are still running; "
                              "use `wait`, `detach` or `kill`",
                              session->target.pid, event->value);
        session->should_end_wait = true;
        break;
    case EVENT_FINISHED:
        if (event->value)
            session_print_message(
                session, "the recorder terminated unexpectedly; process %d is no longer traced",
                session->target.pid);
        target_release_client(session);
        break;
    }
    return true;
}

static bool drain_event_queue(Session *session, GError **error) {
    const Target *target = &session->target;
    ClientEvent event;
    while (target->client && !session->is_quitting && client_pop_event(target->client, &event))
        if (!handle_event(session, &event, error))
            return false;
    return true;
}

bool events_handle_pending(Session *session, GError **error) {
    Target *target = &session->target;
    /* The commands of a `when` must observe the target's state at their breakpoint. */
    if (session->is_in_when_body)
        return true;
    target_reap_children(session);
    session->may_have_queued_events = false;
    if (!drain_event_queue(session, error))
        return false;
    /* Resume only after all events, since one halt can be for a `when` and a `stop` at the same
     * address. */
    if (!target->should_auto_resume || session->is_quitting)
        return true;
    target->should_auto_resume = false;
    session->may_have_queued_events = true;
    return target_continue(session, true, error);
}
