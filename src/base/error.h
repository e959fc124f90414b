/* The GError domain of failures that callers do not need to distinguish. A message is one line for
 * the user that names the object, the value and the remedy. */
#pragma once

#include <glib.h>

#define PERFDBG_ERROR (g_quark_from_static_string("perfdbg-error"))

/* Sets `error` from a printf format and its arguments, and evaluates to false. FAIL is a macro so
 * that static analysis can determine the value. */
#define FAIL(error, ...)                                   \
    ({                                                     \
        g_set_error(error, PERFDBG_ERROR, 0, __VA_ARGS__); \
        false;                                             \
    })
