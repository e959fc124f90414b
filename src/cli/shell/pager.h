/* Paging of long output on a terminal. */
#pragma once

#include "cli/inherited_state.h"

/* Writes `text` to stdout. If it has more lines than the terminal, it is displayed by $PAGER, less
 * or more. An empty $PAGER disables paging. */
void pager_show_text(const char *text, size_t length, InheritedState *inherited_state);
