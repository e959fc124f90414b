/* A child process in the process group that `collect` shares with its target. It detects two
 * conditions that Linux does not report to `collect`: whether a signal was sent to the whole group,
 * and so was already delivered to the target; and whether the target was continued while `collect`
 * is stopped. */
#pragma once

#include <sys/types.h>

#include "cli/message.h"

typedef struct GroupSignalMonitor GroupSignalMonitor;

/* Forks the monitor process. Returns null on failure. The other functions accept null, and treat it
 * as a monitor that has received no signal. */
GroupSignalMonitor *group_signal_monitor_new(pid_t target_pid);

/* Kills and reaps the monitor process. */
void group_signal_monitor_free(GroupSignalMonitor *monitor);

/* Dequeues `signal` in the monitor process. Returns whether it was pending there. */
bool group_signal_monitor_consume_signal(GroupSignalMonitor *monitor, int signal);

/* Stops the calling process with `signal` until it or the target is continued. */
void group_signal_monitor_stop_caller(GroupSignalMonitor *monitor, int signal);
