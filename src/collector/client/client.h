/* The client interface of the recorder, a separate process that traces one target and its
 * descendants. If the client exits, the recorder closes the experiment and detaches from the
 * target.
 *
 * Every request blocks until the recorder responds. An error's message is one line for the user. */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "collector/client/settings.h"

typedef struct Client Client;

#define CLIENT_ERROR (client_error_quark())
GQuark client_error_quark(void);
typedef enum {
    CLIENT_ERROR_FAILED,
    CLIENT_ERROR_NOT_FOUND,
    CLIENT_ERROR_CANNOT_EXECUTE
} ClientError;

typedef struct {
    char *const *arguments;   /* argv; the first element is looked up in PATH */
    char *const *environment; /* envp of the target */
    /* Called with `data` in the child before exec, to set its file descriptors, signal dispositions
     * and process group. */
    void (*prepare_child)(void *data);
    void *data;
    /* If set, a SIGINT from the terminal is suppressed and reported as EVENT_INTERRUPT. */
    bool catches_interrupt;
} LaunchOptions;

/* Starts a program, halted at its first instruction. It is the caller's child, and the caller reaps
 * it. Returns null on failure. Precondition: the caller is single-threaded, since the recorder is a
 * fork of it. */
Client *client_launch_program(const LaunchOptions *options, GError **error);

/* Attaches to the running processes `pids`, and leaves them running. `pids[0]` is the main process.
 * With `includes_descendants`, also attaches to their existing descendants. Returns null on
 * failure. */
Client *client_attach_processes(const pid_t *pids, size_t pid_count, bool includes_descendants,
                                GError **error);

/* Closes any open experiment, removes all patches from the remaining processes, detaches from them
 * and frees `client`. */
void client_detach(Client *client);

/* Sends SIGKILL to all traced processes. Their termination is still reported by events. */
bool client_kill_target(Client *client, GError **error);

pid_t client_get_main_pid(const Client *client);

/* ---- Events ---- */

typedef enum {
    EVENT_MESSAGE,    /* `text` is a line for the user */
    EVENT_INTERRUPT,  /* the terminal sent SIGINT to the target, which continues to run */
    EVENT_JOB_STOP,   /* the stop signal `value` has stopped the main process */
    EVENT_BREAKPOINT, /* thread `tid` hit the breakpoint with id `value`; the target is halted */
    /* The recorder closed the experiment without a request. `value` is 1 if tracing has ended.
     * Otherwise it is 0, and `text` is the reason. */
    EVENT_CLOSED,
    EVENT_EXITED,             /* the main process terminated with the wait status `value` */
    EVENT_DESCENDANTS_REMAIN, /* follows EVENT_EXITED if `value` processes are still traced */
    EVENT_FINISHED, /* no process is traced any more; `value` is 1 if the recorder terminated
                       abnormally */
} ClientEventKind;

typedef struct {
    ClientEventKind kind;
    int value;
    pid_t tid;
    const char *text; /* valid until the next call of client_pop_event() */
} ClientEvent;

/* Returns a file descriptor that is readable when an event is available. Events are also queued
 * during requests, so drain them with client_pop_event() before each poll(). */
int client_get_fd(const Client *client);

/* Removes the next event and stores it in `event`, without blocking. Returns false if there is
 * none. */
bool client_pop_event(Client *client, ClientEvent *event);

/* ---- Process control ---- */

/* Suspends all traced threads until client_continue_target(). */
bool client_halt_target(Client *client, GError **error);

/* Resumes a halted target. If a stop signal has stopped the main process, also sends SIGCONT to
 * each stopped process. */
bool client_continue_target(Client *client, GError **error);

/* Interrupts and restarts the target's blocked system calls, except those whose restart the program
 * could detect. */
void client_restart_syscalls(Client *client);

typedef struct {
    pid_t pid;
    pid_t tid;
    char name[16];
    char state[16];        /* "running", "sleeping", "halted" or "stopped" */
    bool is_group_stopped; /* by a stop signal; `state` is "stopped" */
} ClientThread;

/* Returns an array of ClientThread for all traced processes, or null on failure. The threads of a
 * process are ordered oldest first. The caller frees the array. */
GArray *client_list_threads(Client *client, GError **error);

typedef struct {
    uint64_t pc;
    bool
        is_return_address; /* `pc` is a return address, so the call instruction contains `pc` - 1 */
} ClientFrame;

/* Returns the stack of thread `tid` as an array of ClientFrame, innermost first, or null on
 * failure. For a running thread it is a snapshot. The caller frees the array. */
GArray *client_get_stack(Client *client, pid_t tid, bool *is_truncated, GError **error);

/* Inserts a breakpoint in the function `name` if `line` is 0, else at `line` of the file `name`. It
 * also applies to libraries that are loaded later. Sets `is_resolved` to whether a loaded object
 * matches it now. */
bool client_add_breakpoint(Client *client, int breakpoint_id, const char *name, unsigned line,
                           bool *is_resolved, GError **error);
bool client_delete_breakpoint(Client *client, int breakpoint_id, GError **error);

/* ---- Recording ---- */

/* Opens an experiment in `experiment_path`, an existing empty directory. On failure, the caller
 * removes the directory. */
bool client_open_experiment(Client *client, const char *experiment_path,
                            const CollectorSettings *settings, GError **error);

/* Closes the experiment, which cannot be reopened. The target remains traced. */
bool client_close_experiment(Client *client, GError **error);

bool client_pause_recording(Client *client, GError **error);
bool client_resume_recording(Client *client, GError **error);
bool client_add_sample_point(Client *client, const char *label, GError **error);

/* Writes all buffered data to disk, so that the experiment can be read while it is open. */
bool client_flush_experiment(Client *client, GError **error);

/* Suspends the target for a reachability scan of its heap, and flushes the result. */
bool client_scan_heap(Client *client, GError **error);

typedef struct {
    bool is_open;
    bool is_paused;
    bool is_halted;
    uint64_t elapsed_ns;            /* since the experiment was opened */
    uint64_t sample_interval_count; /* including the current one */
    uint64_t clock_sample_count;
    uint64_t allocation_count;
    uint64_t live_bytes;
    uint64_t lost_event_count;
    uint64_t written_bytes;
} ClientStatus;

bool client_get_status(Client *client, ClientStatus *status, GError **error);
