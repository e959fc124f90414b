/* Parses shell input and executes its statements on a Session. */
#pragma once

#include "cli/session/session.h"

/* Returns a session that executes `when` bodies with this interpreter. Copies `frontend`.
 * `inherited_state` must outlive the session. */
Session *interpreter_new_session(const Frontend *frontend, InheritedState *inherited_state);

/* Executes the statements in `text` until the first error or `quit`. Handles queued events before
 * each statement and after the last. */
bool interpreter_execute_text(Session *session, const char *text, GError **error);
