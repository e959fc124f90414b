/* Opens the web UI in the user's browser. */
#pragma once

#include "cli/inherited_state.h"

/* Runs xdg-open, unless neither DISPLAY nor WAYLAND_DISPLAY is set. `url` contains the token and
 * every user can read a command line, so the argument is a private file that redirects to `url`.
 * Returns that file's path, which the caller unlinks and frees, or null. */
char *gui_browser_open(const char *url, InheritedState *inherited_state);
