/* Serializes the state of a Session for the Collector panel. */
#pragma once

#include "cli/session/session.h"
#include "report/table/json_writer.h"

/* Adds members for the program, the collector settings, the process and the open experiment to the
 * current object of `writer`. */
void gui_status_write_members(Session *session, JsonWriter *writer);
