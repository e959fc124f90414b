/* The state of the recorder: a process that traces one target and serves one client. */
#pragma once

#include "collector/recorder/send_queue.h"
#include "collector/recording/recording.h"
#include "tracer/control/tracer.h"

typedef struct {
    Tracer *tracer;
    SendQueue send_queue;
    int wakeup_fd; /* an eventfd, for the recorder's other threads */
    int signal_fd; /* a signalfd for the termination signals */
    pid_t main_pid;
    GHashTable *followed_pids; /* pids that remain traced after an exec, even if descendants are not
                                  followed */
    bool is_launched;          /* the target was started by the client, not attached to */
    bool
        is_awaiting_exec; /* the launched child has been seized, but has not executed the program */
    bool is_finished;     /* EVENT_FINISHED has been sent */
    bool should_exit;     /* a termination signal is pending */
    bool is_detaching;    /* no more hooks or breakpoints may be inserted */
    GPtrArray *user_breakpoints; /* BreakpointSpecs; see user_breakpoints.h */
    Recording *recording;        /* or null */
} Recorder;
