/* The command line of the shell and of `perfdbg gui`, which runs the same shell with a web UI as
 * its front end. */
#pragma once

#include "cli/session/session.h"

typedef struct {
    bool is_gui; /* set by the caller for `gui`; enables --port and --no-open */
    unsigned port;
    bool skips_browser;

    GArray *batch_steps;           /* one entry for each -c and -x, in order */
    GPtrArray *experiment_paths;   /* paths, owned by the argument vector */
    CollectOptions attach_options; /* only `pids` and `pid_count` are used */
    char **operands;               /* the program and its arguments; may be empty */
    bool should_exit;              /* --help or --version was handled, so the caller should exit */
} Invocation;

typedef struct {
    const char *name;
    ValueKind value_kind;
    const char *value_syntax;  /* as in an Option */
    const char *shell_summary; /* null if only `gui` accepts the flag */
    const char *gui_summary;
    bool (*handler)(Invocation *invocation, const char *value, GError **error);
} InvocationFlag;

/* Returns the static table of all flags, and sets `flag_count` to its length. */
const InvocationFlag *invocation_get_flags(size_t *flag_count);

/* Returns the summary of `flag` for `gui` if `is_gui`, and otherwise for the shell. Returns null if
 * that subcommand does not accept `flag`. */
const char *invocation_get_flag_summary(const InvocationFlag *flag, bool is_gui);

/* Parses the null-terminated `arguments`, which must outlive `invocation`. Prints the output of
 * --help and --version. Clear `invocation` even after a failure. */
bool invocation_parse_arguments(Invocation *invocation, char **arguments, GError **error);
void invocation_clear(Invocation *invocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

/* Loads the experiments into `session`, then sets the program or attaches to the processes. */
bool invocation_initialize_session(const Invocation *invocation, Session *session, GError **error);

/* Executes each -c and -x in order, until the first error or `quit`. */
bool invocation_execute_batch(const Invocation *invocation, Session *session, GError **error);
