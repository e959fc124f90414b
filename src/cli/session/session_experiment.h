/* Opens and closes the session's experiment, and reloads it into the analyzer. */
#pragma once

#include "cli/session/session.h"
#include "report/core/commands.h"

/* Starts recording into a new experiment with `session->options`. Precondition: `session` has a
 * target and no open experiment. */
bool session_experiment_open(Session *session, GError **error);

/* Makes the recorder close the experiment. Precondition: `session` has an open experiment. */
bool session_experiment_close(Session *session, GError **error);

/* Updates the session after the recorder has closed the experiment. Does nothing if none is open.
 */
void session_experiment_mark_closed(Session *session);

/* Executes the report `command` on the data recorded so far. `words` may be null. */
bool session_experiment_execute_report(Session *session, const ReportCommand *command,
                                       char *const *words, GError **error);

/* Loads the experiment if it was opened or closed since it was last read, and with
 * `needs_latest_data` also if it is still open. Loading can be slow, so callers defer it until the
 * data is needed. */
bool session_experiment_load(Session *session, bool needs_latest_data, GError **error);
