/* Tab completion of shell commands and their arguments. */
#pragma once

#include "cli/session/session.h"

/* Returns a new array of the completions of `prefix`, where `preceding_text` is the input line up
 * to `prefix`. Returns null if `prefix` is a file path, which the front end completes itself. */
GPtrArray *completion_list_candidates(Session *session, const char *preceding_text,
                                      const char *prefix);
