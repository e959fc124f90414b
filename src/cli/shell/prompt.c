#include "cli/shell/prompt.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#include <readline/history.h>
#include <readline/readline.h>

#include "cli/commands/completion.h"
#include "cli/commands/interpreter.h"
#include "cli/session/events.h"
#include "cli/signals.h"
#include "cli/syntax.h"

constexpr int MAX_HISTORY_LINES = 1000;

typedef struct {
    Session *session;
    Console *console;
    GString *pending_text; /* the lines of an incomplete statement */
    char *history_path;
    GPtrArray *candidates;
    bool has_line; /* readline has delivered `line`, which is null at end of input */
    char *line;
} Prompt;

/* readline's callbacks have no user data parameter. */
static Prompt *active_prompt;

static char *pop_candidate(const char *, int) {
    GPtrArray *candidates = active_prompt->candidates;
    return candidates->len ? g_ptr_array_steal_index_fast(candidates, 0) : nullptr;
}

static char **complete_word(const char *word, int word_offset, int) {
    /* Exclude the word's opening quote, which would make the preceding text unparsable. */
    g_autofree char *preceding_text =
        g_strndup(rl_line_buffer, word_offset - (word_offset > 0 && rl_completion_quote_character));
    g_autoptr(GPtrArray) candidates =
        completion_list_candidates(active_prompt->session, preceding_text, word);
    if (!candidates)
        return nullptr;
    active_prompt->candidates = candidates;
    rl_attempted_completion_over = true;
    return rl_completion_matches(word, pop_candidate);
}

/* Does not execute `line`: a command may make the target the foreground process group, and readline
 * must have restored the terminal before that. */
static void store_line(char *line) {
    rl_callback_handler_remove();
    active_prompt->line = line;
    active_prompt->has_line = true;
}

static void show_prompt(const Prompt *prompt) {
    rl_callback_handler_install(prompt->pending_text->len ? "> " : "(perfdbg) ", store_line);
}

static void initialize_readline(Prompt *prompt) {
    active_prompt = prompt;
    rl_readline_name = "perfdbg";
    rl_outstream = isatty(STDOUT_FILENO) ? stdout : stderr;
    rl_catch_signals = rl_catch_sigwinch = rl_change_environment = false;
    rl_attempted_completion_function = complete_word;
    rl_completer_word_break_characters = " \t;{<>";
    rl_completer_quote_characters = "'\"";
    rl_filename_quote_characters = " \t;#";
    rl_initialize();
    /* With bracketed paste, readline blocks until the paste ends, and the target would remain
     * halted at its breakpoints meanwhile. */
    rl_variable_bind("enable-bracketed-paste", "off");

    g_autofree char *state_directory = g_build_filename(g_get_user_state_dir(), "perfdbg", nullptr);
    g_mkdir_with_parents(state_directory, 0700);
    prompt->history_path = g_build_filename(state_directory, "history", nullptr);
    stifle_history(MAX_HISTORY_LINES);
    read_history(prompt->history_path);
}

/* Appends to the history file, so that concurrent shells do not overwrite each other's lines. */
static void add_history_line(const Prompt *prompt, const char *line) {
    const HIST_ENTRY *last_entry = history_get(history_base + history_length - 1);
    if (!line[strspn(line, " \t")] || (last_entry && g_str_equal(last_entry->line, line)))
        return;
    add_history(line);
    if (append_history(1, prompt->history_path) != 0)
        write_history(prompt->history_path);
}

static void print_error(const Prompt *prompt, const GError *error) {
    const Target *target = &prompt->session->target;
    if (!g_error_matches(error, CLI_ERROR, CLI_ERROR_INTERRUPTED)) {
        message_print(stderr, "%s", error->message);
    } else if (target->client && !prompt->console->termination_signal) {
        fputc('\n', stderr); /* after the terminal's ^C */
        message_print(stderr, "process %d keeps running; `halt` stops it and `wait` waits for it",
                      target->pid);
    }
}

static void execute_line(Prompt *prompt) {
    g_autofree char *line = g_steal_pointer(&prompt->line);
    prompt->has_line = false;
    if (!line) {
        fputs("quit\n", rl_outstream);
        prompt->session->is_quitting = true;
        return;
    }
    add_history_line(prompt, line);
    g_string_append_printf(prompt->pending_text, "%s\n", line);
    if (syntax_is_incomplete(prompt->pending_text->str))
        return;
    g_autoptr(GError) error = nullptr;
    if (!interpreter_execute_text(prompt->session, prompt->pending_text->str, &error))
        print_error(prompt, error);
    g_string_truncate(prompt->pending_text, 0);
}

/* Prints the events' messages above the line that is being edited. */
static void handle_events(const Prompt *prompt) {
    rl_clear_visible_line();
    fflush(rl_outstream);
    g_autoptr(GError) error = nullptr;
    if (!events_handle_pending(prompt->session, &error))
        print_error(prompt, error);
    rl_forced_update_display();
}

static void discard_line(Prompt *prompt) {
    rl_free_line_state();
    rl_callback_sigcleanup();
    rl_echo_signal_char(SIGINT);
    rl_crlf();
    rl_callback_handler_remove();
    g_string_truncate(prompt->pending_text, 0);
    show_prompt(prompt);
}

static void suspend_shell(void) {
    rl_cleanup_after_signal();
    signals_stop_self(SIGTSTP);
    rl_reset_after_signal();
    rl_forced_update_display();
}

static void handle_signals(Prompt *prompt) {
    for (int signal; (signal = console_read_signal(prompt->console));) {
        if (signal == SIGINT)
            discard_line(prompt);
        else if (signal == SIGTSTP)
            suspend_shell();
        else if (signal == SIGWINCH)
            rl_resize_terminal();
    }
}

static bool should_exit(const Prompt *prompt) {
    return prompt->session->is_quitting || prompt->console->termination_signal;
}

static void read_line(Prompt *prompt) {
    rl_reset_screen_size();
    show_prompt(prompt);
    while (!prompt->has_line && !should_exit(prompt)) {
        struct pollfd poll_fds[] = {{prompt->console->signal_fd, POLLIN},
                                    {session_get_event_fd(prompt->session), POLLIN},
                                    {STDIN_FILENO, POLLIN}};
        bool may_have_events = prompt->session->may_have_queued_events;
        poll(poll_fds, G_N_ELEMENTS(poll_fds), may_have_events ? 0 : -1);
        if (poll_fds[0].revents)
            handle_signals(prompt);
        if (poll_fds[1].revents || may_have_events)
            handle_events(prompt);
        /* Ctrl-C and Ctrl-Z flush the terminal's input queue, so poll again after a signal. */
        if (poll_fds[2].revents && !poll_fds[0].revents)
            rl_callback_read_char();
    }
    if (!prompt->has_line) {
        rl_crlf();
        rl_callback_handler_remove();
    }
}

void prompt_run_loop(Session *session, Console *console) {
    g_autoptr(GString) pending_text = g_string_new("");
    Prompt prompt = {session, console, pending_text};
    initialize_readline(&prompt);
    while (!should_exit(&prompt)) {
        read_line(&prompt);
        if (prompt.has_line)
            execute_line(&prompt);
    }
    history_truncate_file(prompt.history_path, MAX_HISTORY_LINES);
    g_free(prompt.history_path);
    active_prompt = nullptr;
}
