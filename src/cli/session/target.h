/* Control of the session's target process, from launch or attach to exit or detach. */
#pragma once

#include "cli/session/session.h"

constexpr uint64_t NO_DEADLINE = UINT64_MAX;

/* Sets the program that `run` launches. Searches for `program_name` in PATH, then in the current
 * directory. */
bool target_set_program(Session *session, const char *program_name, GError **error);

/* Kills any previously launched target, launches the program, and calls target_continue(). Fails if
 * the session is attached to a process. */
bool target_launch_program(Session *session, bool is_background, GError **error);

/* Attaches to `pids` without halting them, and with `includes_descendants` to their existing
 * descendants. Fails if the session already has a target. */
bool target_attach(Session *session, const pid_t *pids, size_t pid_count, bool includes_descendants,
                   GError **error);

/* Fails if the session has no target. */
bool target_check_exists(const Session *session, GError **error);

/* Resumes the target from a halt or a group-stop. Unless `is_background`, then calls
 * target_wait_until() with no deadline. */
bool target_continue(Session *session, bool is_background, GError **error);

/* Handles events until the target stops or exits, an event sets `should_end_wait`, or
 * CLOCK_MONOTONIC reaches `deadline_ns`. A launched target is the terminal's foreground process
 * group meanwhile. Fails with CLI_ERROR_INTERRUPTED if the user interrupts the wait. */
bool target_wait_until(Session *session, uint64_t deadline_ns, GError **error);

/* Calls Frontend.wait_for_input once, to wait at most `timeout_ms` (-1 for no timeout) for an event
 * or for `input_fd` (-1 for none) to become readable. Fails with CLI_ERROR_INTERRUPTED if the user
 * interrupts the wait. */
bool target_wait_once(Session *session, int input_fd, int timeout_ms, GError **error);

/* Closes the experiment, restores and detaches from the process, and resets `session->target`. */
void target_release_client(Session *session);

/* Calls target_release_client() and prints a message. */
void target_detach(Session *session);

/* Closes the experiment, kills the target and its traced descendants, and prints a message. */
bool target_kill(Session *session, GError **error);

/* Kills a launched target, or detaches from an attached one. Does nothing if there is no target. */
void target_kill_or_detach(Session *session);

/* Reaps the launched children that have exited after being detached. */
void target_reap_children(Session *session);
