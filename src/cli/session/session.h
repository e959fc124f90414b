/* The state of the shell: the program, the target process, the experiment and the breakpoints. It
 * does not depend on readline or a terminal; a Frontend supplies the input and implements waits. */
#pragma once

#include "cli/inherited_state.h"
#include "cli/options/options.h"
#include "cli/session/run_arguments.h"
#include "cli/session/user_breakpoint.h"
#include "collector/client/client.h"
#include "report/core/analyzer.h"

typedef struct {
    FILE *output_stream;
    FILE *message_stream;
    void *data; /* passed to each callback */

    /* Blocks until one of `fds` (-1 is ignored) is readable, or for at most `timeout_ms` (-1 for no
     * timeout). May return early. Returns false if the user interrupted the wait. */
    bool (*wait_for_input)(void *data, const int fds[2], int timeout_ms);

    /* Makes `process_group` the terminal's foreground process group; 0 means perfdbg's own. If the
     * callback is null, a launched target stays in perfdbg's process group. */
    void (*set_foreground_group)(void *data, pid_t process_group);

    /* Displays the complete output of an interactive command. If the callback is null, the output
     * is written to `output_stream`. */
    void (*page_output)(void *data, const char *text, size_t length);

    /* Called in the child process of a launch, before the redirections and exec. May be null. */
    void (*prepare_target)(void *data);
} Frontend;

/* The traced process. Valid while `client` is not null. */
typedef struct {
    Client *client;
    pid_t pid;
    pid_t current_tid; /* the thread whose stack `where` prints */
    bool is_launched;
    bool is_halted;
    bool is_foreground;
    bool has_exited;         /* the main process has exited; descendants may remain */
    bool should_auto_resume; /* halted only to execute `when` bodies */
} Target;

/* The experiment that the session is recording, or recorded last. */
typedef struct {
    char *path;
    uint64_t end_time_ns; /* CLOCK_MONOTONIC time at which `duration` expires; 0 for never */
    bool is_open;
    /* Reports use it: no `open_exp` or `drop_exp` has run since it was recorded. */
    bool is_selected;
    bool is_loaded; /* the analyzer has read it at least once */
    bool is_stale;  /* it was opened or closed after the analyzer last read it */
} SessionExperiment;

typedef struct Session Session;

/* Executes the shell commands in `text`. */
typedef bool CommandExecutor(Session *session, const char *text, GError **error);

struct Session {
    Frontend frontend;
    CommandExecutor *execute_commands; /* for the body of a `when` */
    InheritedState *inherited_state;
    Analyzer *analyzer;
    FILE *output_stream; /* of the current command */

    char *program_path;
    RunArguments run_arguments;
    Target target;
    bool had_target;           /* a process has been launched or attached at some time */
    GArray *detached_children; /* pid_t of each launched child that is neither traced nor reaped */

    CollectOptions options;
    bool is_collector_enabled; /* an experiment is opened for each new target */
    SessionExperiment experiment;

    GPtrArray *breakpoints; /* UserBreakpoint */
    int last_breakpoint_id;

    bool should_end_wait;        /* set by an event that ends the wait of `run`, `cont` or `wait` */
    bool may_have_queued_events; /* the client may have queued events during the last request */
    bool is_in_when_body;
    unsigned script_depth;
    bool is_quitting;
};

/* Copies `frontend`. `inherited_state` must outlive the session. `execute_commands` is called for
 * the body of each `when`. */
Session *session_new_with_executor(const Frontend *frontend, InheritedState *inherited_state,
                                   CommandExecutor *execute_commands);

/* Closes the experiment, detaches from an attached process, and kills a launched one. */
void session_free(Session *session);

/* Returns a descriptor that is readable when the recorder has sent an event, or -1 if there is no
 * target. */
int session_get_event_fd(const Session *session);

/* Calls message_print() on the message stream of `session`. */
#define session_print_message(session, ...) \
    message_print((session)->frontend.message_stream, __VA_ARGS__)
