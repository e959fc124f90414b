/* The tracer's model of its tracees: the set of process images, and the threads of each. */
#pragma once

#include "arch/x86_64/registers.h"
#include "base/procfs.h"
#include "tracer/control/address_space.h"
#include "tracer/control/wait.h"

typedef struct Tracer Tracer;

/* One process image: an exec ends a Process and starts another. */
typedef struct {
    Tracer *tracer;
    pid_t pid;
    pid_t parent_pid;
    AddressSpace *space;
    GPtrArray *threads; /* oldest first */
    bool shares_memory; /* with its parent */
    bool is_forked;     /* it started with its parent's memory, not from an exec */
    bool is_32_bit;     /* it does not execute 64-bit code */
    bool is_reported;   /* the client has its start event or attached to it; if false, no event is
                           queued */
    bool has_ended;
    uint64_t handled_signal_count;
    void *user_data; /* for the tracer's client */
} Process;

/* The state of a thread as read from /proc, without stopping it. */
typedef struct {
    enum { ACTIVITY_UNKNOWN, ACTIVITY_RUNNING, ACTIVITY_BLOCKED } kind;
    long syscall_number; /* -1 outside a system call */
    uint64_t arguments[SYSCALL_ARGUMENT_COUNT];
    Address sp, pc;
    uint64_t start_time_ns; /* when the thread blocked; an upper bound */
    ThreadClocks clocks;    /* at the time of the read */
} Activity;

typedef enum {
    THREAD_RESUMED,   /* running or blocked */
    THREAD_STOPPED,   /* in a ptrace stop; its registers can be read and set */
    THREAD_LISTENING, /* in a group stop, after PTRACE_LISTEN */
    THREAD_EXITING,   /* resumed from its exit stop */
    THREAD_REMOVED,   /* terminated or detached */
} ThreadPhase;

typedef struct {
    pid_t tid;
    Process *process;
    ThreadPhase phase;
    unsigned suspend_count;

    Registers registers;       /* read at its latest stop */
    bool has_dirty_registers;  /* `registers` must be written back before the thread resumes */
    bool is_reported;          /* like Process.is_reported */
    bool is_interrupt_pending; /* a requested stop has not been reported yet */
    bool is_snapshot_pending;  /* its next stop queues a TRACE_SNAPSHOT */
    bool is_group_stopped;     /* a stop signal is in effect */
    bool is_in_event_stop;     /* its latest stop is a PTRACE_EVENT_STOP */
    bool is_exiting;           /* it has reached its exit stop */
    int injected_signal;       /* a pending signal from perfdbg; not counted as the program's */
    Address trap_address;      /* the trap breakpoint that it is stopped at, or 0 */

    /* The system call that the stop interrupted; see restart.h. */
    bool is_syscall_unfinished;
    uint64_t syscall_start_ns;
    bool is_syscall_start_estimated;

    uint64_t stop_time_ns;
    uint64_t stopped_ns; /* the total of all earlier stops */

    Activity activity;
    int schedstat_fd, syscall_fd; /* cached descriptors of its /proc files, or -1 */
    void *user_data;              /* for the tracer's client */
} Thread;

/* The set of all tracees. tracer.h has the functions that update it. */
struct Tracer {
    GPtrArray *processes;
    GHashTable *threads; /* tid -> Thread */
    /* tid -> a first stop that arrived before the parent's clone event. */
    GHashTable *pending_stops;
    GQueue events;           /* TraceEvents, oldest first */
    ModuleMap *module_cache; /* an empty map whose file cache all address spaces share */
    int signal_fd;           /* readable when a wait status may be ready */
    bool is_suspended;       /* by suspend_all_threads() */
    GArray *snapshot_tids;   /* the tids that a snapshot was requested from; the client clears it */
    uint64_t caught_signals; /* signals to suppress and report; bit N - 1 is signal N */
    bool catches_interrupt;  /* also suppress and report a SIGINT from the terminal */

    /* The thread that executes an injected system call. Its next status is stored, not handled. */
    Thread *injection_thread;
    WaitStatus injection_status;
    bool has_injection_status;
};

/* Returns a process that `tracer` owns. Takes ownership of the reference to `space`. */
Process *process_new(Tracer *tracer, pid_t pid, pid_t parent_pid, AddressSpace *space);
Process *process_ref(Process *process);
void process_unref(Process *process);

/* Removes `process` and its threads from the tracer, and drops the tracer's references. */
void process_unregister(Process *process);

/* Returns the id of a thread that still has the address space. The thread group leader may have
 * exited. */
pid_t process_get_live_tid(const Process *process);

/* Returns whether the process image has ended or is ending, by an exit, a signal or an exec. */
bool process_is_exiting(const Process *process);

/* Returns whether `process` is valgrind, whose binary translation fails on a breakpoint. */
bool process_is_emulated(const Process *process);

/* Rereads the load objects of `process`, and drops the breakpoints of those that were unloaded. */
void process_refresh_modules(Process *process);

/* Duplicates the file descriptor `target_fd` of `process` into the tracer. Returns the duplicate,
 * which the caller closes, or minus an errno. */
[[nodiscard]] int process_duplicate_fd(const Process *process, int target_fd);

/* Returns a thread that the tracer of `process` owns. */
Thread *thread_new(Process *process, pid_t tid);
Thread *thread_ref(Thread *thread);
void thread_unref(Thread *thread);

/* Removes `thread` from its process and the tracer, and drops the tracer's reference. */
void thread_unregister(Thread *thread);

/* Returns whether `thread` can still execute the program's code. */
static inline bool thread_is_live(const Thread *thread) {
    return !thread->is_exiting && thread->phase != THREAD_REMOVED;
}

/* Returns all zeros unless `thread` is stopped. */
VectorRegisters thread_read_vector_registers(const Thread *thread);

/* Writes `thread->registers` to the stopped thread. Does not change `has_dirty_registers`. */
void thread_write_registers(const Thread *thread);
