#include "collector/recorder/requests.h"

#include <signal.h>

#include "base/procfs.h"
#include "collector/hooks/probe.h"
#include "collector/recorder/event_loop.h"
#include "collector/recorder/open_close.h"
#include "collector/recorder/user_breakpoints.h"
#include "collector/recording/control.h"
#include "collector/recording/data_source.h"
#include "tracer/control/attach.h"
#include "tracer/control/suspend.h"
#include "tracer/proc/activity.h"
#include "tracer/syscalls/restart.h"

typedef struct {
    Recorder *recorder;
    Recording *recording;
    const ClientRequest *request;
    GByteArray *data; /* the data of the response */
    int value;        /* the value of the response */
} RequestContext;

/* Marks `process` as explicitly traced. The first registered process is the main one, whose pid
 * becomes the response's value. Returns false if `process` is null. */
static bool register_process(RequestContext *context, const Process *process) {
    Recorder *recorder = context->recorder;
    if (!process)
        return false;
    g_hash_table_add(recorder->followed_pids, GINT_TO_POINTER(process->pid));
    context->value = recorder->main_pid = recorder->main_pid ?: process->pid;
    return true;
}

static bool seize_child(RequestContext *context, GError **error) {
    Recorder *recorder = context->recorder;
    recorder->is_launched = recorder->is_awaiting_exec = true;
    return register_process(
        context, attach_process_before_exec(recorder->tracer, context->request->argument, error));
}

static bool await_exec(RequestContext *context, GError **error) {
    Recorder *recorder = context->recorder;
    while (recorder->is_awaiting_exec && recorder->tracer->processes->len && !recorder->should_exit)
        event_loop_run_iteration(recorder);
    return !recorder->is_awaiting_exec ||
           FAIL(error, "process %d terminated before its first instruction", recorder->main_pid);
}

static bool attach_to_process(RequestContext *context, GError **error) {
    return register_process(
        context, attach_process(context->recorder->tracer, context->request->argument, error));
}

static bool attach_to_descendants(RequestContext *context) {
    Recorder *recorder = context->recorder;
    g_autoptr(GPtrArray) failure_messages = g_ptr_array_new_with_free_func(g_free);
    attach_descendants(recorder->tracer, failure_messages);
    FOR_EACH_POINTER (const char, message, failure_messages) {
        send_queue_push_message(&recorder->send_queue, "%s", message);
    }
    FOR_EACH_POINTER (const Process, process, recorder->tracer->processes) {
        register_process(context, process);
    }
    return true;
}

static bool kill_target(RequestContext *context) {
    Tracer *tracer = context->recorder->tracer;
    FOR_EACH_POINTER (const Process, process, tracer->processes) {
        kill(process->pid, SIGKILL);
    }
    suspend_resume_all_threads(tracer);
    return true;
}

static bool halt_target(RequestContext *context) {
    user_breakpoints_halt_target(context->recorder);
    return true;
}

static bool continue_target(RequestContext *context) {
    Tracer *tracer = context->recorder->tracer;
    const Thread *main_thread = nullptr;
    FOR_EACH_POINTER (const Process, process, tracer->processes) {
        if (process->pid == context->recorder->main_pid)
            main_thread = tracer_find_thread(tracer, process_get_live_tid(process));
    }
    FOR_EACH_POINTER (const Process, process, tracer->processes) {
        const Thread *thread = tracer_find_thread(tracer, process_get_live_tid(process));
        if (main_thread && main_thread->is_group_stopped && thread && thread->is_group_stopped)
            kill(process->pid, SIGCONT);
    }
    suspend_resume_all_threads(tracer);
    return true;
}

static bool restart_syscalls(RequestContext *context) {
    Tracer *tracer = context->recorder->tracer;
    if (!tracer->is_suspended) {
        suspend_all_threads(tracer);
        suspend_resume_all_threads(tracer);
    }
    return true;
}

static bool list_threads(RequestContext *context) {
    const Tracer *tracer = context->recorder->tracer;
    FOR_EACH_POINTER (const Process, process, tracer->processes) {
        FOR_EACH_POINTER (const Thread, thread, process->threads) {
            ProcStat stat;
            if (!thread_is_live(thread) || !procfs_read_thread_stat(thread->tid, &stat))
                continue;
            ClientThread client_thread = {process->pid, thread->tid,
                                          .is_group_stopped = thread->is_group_stopped};
            g_strlcpy(client_thread.name, stat.name, sizeof client_thread.name);
            g_strlcpy(client_thread.state,
                      thread->is_group_stopped                 ? "stopped"
                      : tracer->is_suspended                   ? "halted"
                      : stat.state == 'R' || stat.state == 't' ? "running"
                                                               : "sleeping",
                      sizeof client_thread.state);
            g_byte_array_append(context->data, (const guint8 *)&client_thread,
                                sizeof client_thread);
        }
    }
    return true;
}

/* A blocked thread is not stopped if it can be unwound without a stop, or if a stop would change
 * the behavior of its system call. */
static void unwind_thread(Thread *thread, Stack *stack) {
    if (thread->phase == THREAD_RESUMED) {
        activity_update(thread);
        if (thread->activity.kind == ACTIVITY_BLOCKED &&
            (unwind_blocked_thread(thread, stack) || restart_is_stop_unsafe(thread)))
            return;
    }
    if (suspend_thread(thread))
        unwind_stack_from_registers(thread->process, &thread->registers, stack);
    else
        unwind_blocked_thread(thread, stack);
    suspend_resume_thread(thread);
}

static bool get_stack(RequestContext *context, GError **error) {
    Thread *thread = tracer_find_thread(context->recorder->tracer, context->request->argument);
    if (!thread)
        return FAIL(error, "there is no thread %d; `threads` lists them",
                    context->request->argument);
    g_auto(Stack) stack = {};
    process_refresh_modules(thread_ref(thread)->process);
    unwind_thread(thread, &stack);
    for (const Frame *frame = stack.frames; frame < stack.frames + stack.frame_count; frame++) {
        ClientFrame client_frame = {frame->original_pc,
                                    frame->is_return_address && frame->original_pc == frame->pc};
        if (probe_is_visible_frame(thread->process->space->user_data, frame))
            g_byte_array_append(context->data, (const guint8 *)&client_frame, sizeof client_frame);
    }
    context->value = stack.is_truncated;
    thread_unref(thread);
    return true;
}

static bool add_breakpoint(RequestContext *context, GError **error) {
    const ClientRequest *request = context->request;
    bool is_resolved = false;
    bool is_added = user_breakpoints_add_breakpoint(
        context->recorder, request->argument, request->text, request->line, &is_resolved, error);
    context->value = is_resolved;
    return is_added;
}

static bool delete_breakpoint(RequestContext *context) {
    user_breakpoints_delete_breakpoint(context->recorder, context->request->argument);
    return true;
}

static bool open_experiment(RequestContext *context, GError **error) {
    if (context->recording)
        return FAIL(error, "an experiment is already open, so '%s' cannot be opened",
                    context->request->text);
    return recorder_open_recording(context->recorder, context->request->text,
                                   &context->request->settings, error);
}

static bool close_experiment(RequestContext *context, GError **error) {
    return !context->recording || recorder_close_recording(context->recorder, error);
}

static bool set_paused(RequestContext *context, bool is_paused) {
    recording_set_pause(context->recording, PAUSE_REQUESTED, is_paused);
    return true;
}

static bool add_sample_point(RequestContext *context) {
    recording_add_sample_point(context->recording, POINT_MANUAL, context->request->text);
    return true;
}

static bool flush_experiment(RequestContext *context, GError **error) {
    return !context->recording || recording_flush(context->recording, error);
}

static bool scan_heap(RequestContext *context, GError **error) {
    if (!context->recording->settings.is_heap_enabled)
        return FAIL(error, "the heap is not being traced; use `collector heaptrace on` before "
                           "`collector enable`");
    CALL_DATA_SOURCES(context->recording, handle_scan_request, context->recording);
    return recording_flush(context->recording, error);
}

static bool get_status(RequestContext *context) {
    ClientStatus status =
        context->recording ? recording_get_status(context->recording) : (ClientStatus){};
    status.is_halted = context->recorder->tracer->is_suspended;
    g_byte_array_append(context->data, (const guint8 *)&status, sizeof status);
    return true;
}

static bool check_experiment_open(const RequestContext *context, GError **error) {
    return context->recording || FAIL(error, "the experiment has been closed");
}

static bool dispatch_request(RequestContext *context, GError **error) {
    switch (context->request->kind) {
    case CLIENT_REQUEST_SEIZE:
        return seize_child(context, error);
    case CLIENT_REQUEST_AWAIT_EXEC:
        return await_exec(context, error);
    case CLIENT_REQUEST_ATTACH:
        return attach_to_process(context, error);
    case CLIENT_REQUEST_ATTACH_DESCENDANTS:
        return attach_to_descendants(context);
    case CLIENT_REQUEST_KILL:
        return kill_target(context);
    case CLIENT_REQUEST_HALT:
        return halt_target(context);
    case CLIENT_REQUEST_CONTINUE:
        return continue_target(context);
    case CLIENT_REQUEST_RESTART_SYSCALLS:
        return restart_syscalls(context);
    case CLIENT_REQUEST_LIST_THREADS:
        return list_threads(context);
    case CLIENT_REQUEST_GET_STACK:
        return get_stack(context, error);
    case CLIENT_REQUEST_ADD_BREAKPOINT:
        return add_breakpoint(context, error);
    case CLIENT_REQUEST_DELETE_BREAKPOINT:
        return delete_breakpoint(context);
    case CLIENT_REQUEST_OPEN:
        return open_experiment(context, error);
    case CLIENT_REQUEST_CLOSE:
        return close_experiment(context, error);
    case CLIENT_REQUEST_PAUSE:
        return check_experiment_open(context, error) && set_paused(context, true);
    case CLIENT_REQUEST_RESUME:
        return check_experiment_open(context, error) && set_paused(context, false);
    case CLIENT_REQUEST_ADD_SAMPLE_POINT:
        return check_experiment_open(context, error) && add_sample_point(context);
    case CLIENT_REQUEST_FLUSH:
        return flush_experiment(context, error);
    case CLIENT_REQUEST_SCAN:
        return check_experiment_open(context, error) && scan_heap(context, error);
    case CLIENT_REQUEST_GET_STATUS:
        return get_status(context);
    case CLIENT_REQUEST_DETACH:
        break;
    }
    g_assert_not_reached();
}

void requests_execute_request(Recorder *recorder, const ClientRequest *request) {
    g_autoptr(GByteArray) data = g_byte_array_new();
    g_autoptr(GError) error = nullptr;
    RequestContext context = {recorder, recorder->recording, request, data};
    dispatch_request(&context, &error);
    send_queue_push_response(&recorder->send_queue, data, context.value, error);
}
