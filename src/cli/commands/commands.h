/* The shell's built-in commands and the report commands, as one list for dispatch, help and
 * completion. */
#pragma once

#include "cli/session/session.h"
#include "cli/syntax.h"
#include "report/core/commands.h"

typedef bool CommandHandler(Session *session, const Statement *statement, GError **error);

typedef enum {
    COMMAND_NO_FLAGS = 0,
    COMMAND_PAGED = 1 << 0,
    COMMAND_NEEDS_PROCESS = 1 << 1,
    COMMAND_WAITS = 1 << 2, /* waits for the target, so it is not allowed in the body of a `when` */
} CommandFlags;

/* Selects the completion candidates for the arguments of a built-in command. */
typedef enum {
    ARGUMENTS_OTHER,
    ARGUMENTS_PATH,
    ARGUMENTS_LOCATION,
    ARGUMENTS_COMMAND,
    ARGUMENTS_COLLECTOR,
} ArgumentKind;

constexpr unsigned UNLIMITED_WORDS = UINT_MAX;

typedef struct {
    const char *name;
    const char *group;
    const char *usage;
    const char *summary;
    const char *help;
    unsigned min_word_count; /* excluding the command name */
    unsigned max_word_count;
    CommandHandler *handler;
    CommandFlags flags;
    ArgumentKind argument_kind;
    const ReportCommand *report; /* the report command of this name, if there is one */
} Command;

/* Returns a new array of every Command, in the order of the help text. */
GArray *commands_list_all(void);

/* Finds the command whose name equals `word`, or else the only one that starts with it. */
bool command_find(const char *word, Command *command, GError **error);

/* Executes `statement` after checking its argument count and `command->flags`. */
bool command_execute(const Command *command, Session *session, const Statement *statement,
                     GError **error);

/* Sets `error` to the usage of the command of `statement`, and returns false. */
bool command_set_usage_error(const Statement *statement, GError **error);

/* Fails if `body` has a syntax error, an unknown command, or one with COMMAND_WAITS. */
bool commands_check_when_body(const char *body, GError **error);

/* The handlers of the built-in commands. */
CommandHandler command_handle_debug, command_handle_runargs, command_handle_run,
    command_handle_rerun, command_handle_attach, command_handle_detach, command_handle_cont,
    command_handle_halt, command_handle_wait, command_handle_kill, command_handle_stop,
    command_handle_when, command_handle_status, command_handle_delete, command_handle_where,
    command_handle_threads, command_handle_thread, command_handle_collector, command_handle_script,
    command_handle_help;
