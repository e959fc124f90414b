/* The commands that inspect the threads of the live target. */
#include <inttypes.h>

#include "base/for_each.h"
#include "cli/commands/commands.h"
#include "cli/options/value.h"
#include "cli/session/session_experiment.h"
#include "symbols/dwarf/lines.h"
#include "tracer/proc/module_map.h"

static const ClientThread *find_thread(const GArray *threads, pid_t tid) {
    FOR_EACH (const ClientThread, thread, threads)
        if (thread->tid == tid)
            return thread;
    return nullptr;
}

/* Returns the target's threads, or null on failure. If the current thread has exited, makes the
 * first thread current. */
static GArray *list_threads(Target *target, GError **error) {
    g_autoptr(GArray) threads = client_list_threads(target->client, error);
    if (!threads)
        return nullptr;
    if (!threads->len) {
        (void)FAIL(error, "all threads of process %d have exited", target->pid);
        return nullptr;
    }
    if (!find_thread(threads, target->current_tid))
        target->current_tid = g_array_index(threads, ClientThread, 0).tid;
    return g_steal_pointer(&threads);
}

static void print_thread(FILE *output, const ClientThread *thread) {
    message_print_unprefixed(output, "Thread %d (%s) of process %d, %s", thread->tid, thread->name,
                             thread->pid, thread->state);
}

bool command_handle_threads(Session *session, const Statement *, GError **error) {
    if (!session->target.client)
        return session_experiment_execute_report(session, report_command_find("threads"), nullptr,
                                                 error);
    g_autoptr(GArray) threads = list_threads(&session->target, error);
    if (!threads)
        return false;
    fprintf(session->output_stream, "  %8s  %8s  %-8s  %s\n", "Thread", "Process", "State", "Name");
    FOR_EACH (const ClientThread, thread, threads) {
        message_print_unprefixed(session->output_stream, "%c %8d  %8d  %-8s  %s",
                                 thread->tid == session->target.current_tid ? '>' : ' ',
                                 thread->tid, thread->pid, thread->state, thread->name);
    }
    return true;
}

bool command_handle_thread(Session *session, const Statement *statement, GError **error) {
    g_autoptr(GArray) threads = list_threads(&session->target, error);
    if (!threads)
        return false;
    uint64_t tid = session->target.current_tid;
    const char *tid_text = statement->words[1];
    if (tid_text && !value_parse_number(tid_text, "a thread id", 1, INT32_MAX, &tid, error))
        return false;
    const ClientThread *thread = find_thread(threads, (pid_t)tid);
    if (!thread)
        return FAIL(error, "there is no thread %" PRIu64 "; `threads` lists them", tid);
    session->target.current_tid = thread->tid;
    print_thread(session->output_stream, thread);
    return true;
}

static void print_frame(FILE *output, unsigned frame_number, const SourceFrame *frame, Address pc,
                        const LoadObject *object) {
    g_autoptr(GString) text = g_string_new(frame->function_name);
    if (!frame->function_name)
        g_string_append_printf(text, "0x%" PRIx64, pc);
    if (frame->is_inlined)
        g_string_append(text, " (inlined)");
    const char *path =
        frame->file_path || !object ? frame->file_path : module_get_path(object->module);
    if (path) {
        g_autofree char *name = g_path_get_basename(path);
        g_string_append_printf(text, frame->file_path ? " at %s" : " in %s", name);
    }
    if (frame->file_path && frame->line)
        g_string_append_printf(text, ":%u", frame->line);
    message_print_unprefixed(output, "%4u  %s", frame_number, text->str);
}

static void print_stack(FILE *output, const GArray *stack, const ModuleMap *module_map) {
    unsigned frame_number = 0;
    FOR_EACH (const ClientFrame, frame, stack) {
        Address address = frame->pc - frame->is_return_address;
        const LoadObject *object =
            module_map ? module_map_find_object(module_map, address) : nullptr;
        g_autoptr(GArray) source_frames = g_array_new(false, true, sizeof(SourceFrame));
        if (object)
            lines_get_frames(object->module, address - object->bias, source_frames);
        else
            g_array_set_size(source_frames, 1);
        FOR_EACH (const SourceFrame, source_frame, source_frames)
            print_frame(output, ++frame_number, source_frame, frame->pc, object);
    }
}

bool command_handle_where(Session *session, const Statement *, GError **error) {
    Target *target = &session->target;
    g_autoptr(GArray) threads = list_threads(target, error);
    if (!threads)
        return false;
    bool is_truncated = false;
    g_autoptr(GArray) stack =
        client_get_stack(target->client, target->current_tid, &is_truncated, error);
    if (!stack)
        return false;
    g_autoptr(ModuleMap) module_map = module_map_read(target->current_tid);
    print_thread(session->output_stream, find_thread(threads, target->current_tid));
    print_stack(session->output_stream, stack, module_map);
    if (is_truncated)
        fputs("      (stack truncated: the remaining callers are unknown)\n",
              session->output_stream);
    return true;
}
