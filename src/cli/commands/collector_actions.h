/* The `collector` commands that perform an action, as opposed to changing a setting. */
#pragma once

#include "cli/session/session.h"

/* `text` is the arguments joined by spaces, or null if there are none. */
typedef bool CollectorAction(Session *session, const char *text, GError **error);
CollectorAction collector_handle_enable, collector_handle_disable, collector_handle_pause,
    collector_handle_resume, collector_handle_sample, collector_handle_show,
    collector_handle_status, collector_handle_version;
