/* Runs a long task on its own thread, so that the recorder continues to handle tracee events. */
#pragma once

#include <glib.h>

typedef struct Job Job;

/* Calls `function` with `data`, and then writes to the eventfd `wakeup_fd`. If no thread can be
 * created, does both before returning. */
Job *job_start(void (*function)(void *data), void *data, int wakeup_fd);
bool job_is_done(const Job *job);

/* Joins the thread, and frees `job`. */
void job_finish(Job *job);
