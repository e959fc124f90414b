/* Makes `collect` a transparent proxy for a launched target: forwards signals to the target, and
 * reports the target's stops and exit status to the parent of `collect`. */
#pragma once

#include <sys/signalfd.h>

#include "cli/collect/group_signal_monitor.h"

typedef struct {
    pid_t pid; /* 0 after the child has terminated */
    int wait_status;
    int stop_signal; /* 0 unless the child is stopped */
    GroupSignalMonitor *signal_monitor;
} Child;

/* The zero-terminated list of signals to block before the launch and then read from a signalfd. */
extern const int child_signals[];

/* Initializes `child` for the launched process `pid`, and forks its GroupSignalMonitor. */
void child_start_monitoring(Child *child, pid_t pid);

/* Handles `info`, which is one of child_signals. Precondition: `child->pid` is not 0. */
void child_handle_signal(Child *child, const struct signalfd_siginfo *info);
