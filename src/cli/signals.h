/* Signal delivery through a signalfd. Signals are blocked and no handler is installed, so a child
 * only needs its signal mask restored. */
#pragma once

#include <sys/signalfd.h>

#include "cli/message.h"

/* A shell reports termination by signal N as the exit status STATUS_SIGNAL_BASE + N. */
constexpr int STATUS_SIGNAL_BASE = 128;

/* Blocks the zero-terminated list `signals` and returns a signalfd for it, or -1 on failure. Also
 * blocks SIGPIPE and SIGXFSZ, so that a failed write returns an error instead of terminating the
 * process. */
int signals_open_fd(const int *signals, GError **error);

/* Reads the next signal from `signal_fd` without blocking. Returns false if none is pending. */
bool signals_read_next(int signal_fd, struct signalfd_siginfo *info);

/* Returns whether the disposition of `signal` is SIG_IGN, as that of SIGHUP is under nohup. */
bool signals_is_ignored(int signal);

/* Dequeues the blocked `signal`. Returns whether it was pending. */
bool signals_consume_pending(int signal);

/* Blocks or unblocks `signal`. Returns whether it was blocked before. */
bool signals_set_blocked(int signal, bool is_blocked);

/* Raises the stop signal `signal`, even if it is blocked, and returns after SIGCONT. */
void signals_stop_self(int signal);
