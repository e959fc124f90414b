/* The session's handling of the events that the recorder sends. */
#pragma once

#include "cli/session/session.h"

/* Handles all queued events without blocking: prints their messages and executes `when` bodies.
 * Does nothing inside a `when` body. Fails if a body fails, or with CLI_ERROR_INTERRUPTED after
 * Ctrl-C. */
bool events_handle_pending(Session *session, GError **error);
