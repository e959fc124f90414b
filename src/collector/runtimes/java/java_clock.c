#include "collector/runtimes/java/java_clock.h"

#include <sys/ptrace.h>
#include <sys/socket.h>
#include <unistd.h>

#include "arch/x86_64/syscall_numbers.h"
#include "collector/recording/process_stacks.h"
#include "collector/runtimes/java/jvm.h"
#include "tracer/syscalls/syscall_traits.h"

/* The limits on the pending requests of a thread, and on the consecutive signals without a
 * response. */
constexpr int MAX_PENDING_REQUESTS = 8;
constexpr int MAX_UNANSWERED_SIGNALS = 1000;

/* A request for a Java stack whose response has not arrived. */
typedef struct {
    uint64_t request_id;
    TimeAccumulator *accumulator;
    SampleContext context; /* its stack has only the native frames */
    bool is_cpu_sample;
    size_t location_count;
    uint32_t location_ids[]; /* of the native frames that Java code called, outermost first */
} StackRequest;

static Jvm *find_connected_jvm(const RecordedThread *recorded_thread) {
    Jvm *jvm = java_find_jvm(recorded_thread->image);
    return jvm && jvm->is_handshake_done ? jvm : nullptr;
}

static const ModuleMap *get_modules(const RecordedThread *recorded_thread) {
    return recorded_thread->image->process->space->modules;
}

/* Returns the innermost frame outside all load objects if it is in JIT code, and otherwise null. */
static const Frame *find_java_frame(const RecordedThread *recorded_thread, const Stack *stack) {
    for (const Frame *frame = stack->frames; frame < stack->frames + stack->frame_count; frame++)
        if (!frame->is_overhead &&
            !module_map_find_object(get_modules(recorded_thread), frame->original_pc))
            return module_map_is_jit_code(get_modules(recorded_thread), frame->original_pc)
                       ? frame
                       : nullptr;
    return nullptr;
}

typedef bool ModulePredicate(const Module *module);

static bool is_agent_library(const Module *module) {
    return strstr(module_get_path(module), "/" AGENT_FILE_PREFIX);
}

static bool is_frame_in_module(const RecordedThread *recorded_thread, const Frame *frame,
                               ModulePredicate *predicate) {
    const LoadObject *object =
        module_map_find_object(get_modules(recorded_thread), frame->original_pc);
    return object && predicate(object->module);
}

static bool has_frame_in_module(const RecordedThread *recorded_thread, const Stack *stack,
                                ModulePredicate *predicate) {
    for (size_t i = 0; i < stack->frame_count; i++)
        if (is_frame_in_module(recorded_thread, &stack->frames[i], predicate))
            return true;
    return false;
}

/* Returns whether a signal handler would make the system call that the ptrace stop interrupted
 * return early or fail with EINTR. */
static bool is_syscall_signal_sensitive(Thread *thread) {
    enum { RESULT_ERESTARTNOINTR = -513, RESULT_ERESTART_RESTARTBLOCK = -516 };
    Registers *registers = &thread->registers;
    long syscall_number = registers_get_syscall_number(registers);
    int64_t result = registers_get_syscall_result(registers);
    /* All callers of futex() tolerate spurious wakeups. */
    if (syscall_number < 0 || syscall_number == SYSCALL_FUTEX)
        return false;
    if (!thread->is_syscall_unfinished)
        return result < RESULT_ERESTARTNOINTR && result >= RESULT_ERESTART_RESTARTBLOCK;
    const SyscallTraits *traits = syscall_find_traits(syscall_number);
    uint64_t arguments[SYSCALL_ARGUMENT_COUNT];
    registers_get_syscall_arguments(registers, arguments);
    if (result <= 0 || !traits)
        return true;
    bool is_transfer_complete = traits->transfer_kind == TRANSFER_NONE ||
                                (traits->transfer_kind == TRANSFER_BUFFER &&
                                 (uint64_t)result == arguments[traits->data_argument_index + 1]);
    return !is_transfer_complete && syscall_is_full_transfer(thread, syscall_number, arguments);
}

static bool is_signal_blocked(const Thread *thread, int signal_number) {
    uint64_t blocked_signals = UINT64_MAX;
    ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof blocked_signals, &blocked_signals);
    return blocked_signals >> (signal_number - 1) & 1;
}

/* The signal is delivered before the thread's next instruction, so the handler walks the stack at
 * the sampled pc. */
static void send_stack_signal(Jvm *jvm, JavaThread *java_thread, const Stack *stack) {
    Thread *thread = java_thread->recorded_thread->thread;
    const Frame *caller_frame = &stack->frames[stack->frame_count - 1];
    if (is_signal_blocked(thread, jvm->stack_signal)) {
        java_thread->is_in_signal_handler =
            has_frame_in_module(java_thread->recorded_thread, stack, is_agent_library);
        return;
    }
    if (is_syscall_signal_sensitive(thread))
        return;
    AgentSignal agent_signal = {
        .info = {.si_signo = jvm->stack_signal, .si_code = AGENT_SIGNAL_CODE}};
    agent_signal.request_id = ++jvm->last_request_id;
    if (caller_frame->is_return_address) {
        agent_signal.caller_pc = caller_frame->pc;
        agent_signal.caller_sp = caller_frame->sp;
        agent_signal.caller_bp = caller_frame->bp;
    }
    if (syscall(SYSCALL_RT_TGSIGQUEUEINFO, thread->process->pid, thread->tid, jvm->stack_signal,
                &agent_signal) != 0)
        return;
    thread->injected_signal = jvm->stack_signal;
    java_thread->cpu_request_id = agent_signal.request_id;
    if (++jvm->unanswered_signal_count < MAX_UNANSWERED_SIGNALS)
        return;
    jvm->stack_signal = 0;
    recorded_process_add_note(jvm->image, NOTE_WARNING,
                              "a JVM's later CPU time has no Java stacks: its program has replaced "
                              "the agent's signal handler");
}

void java_clock_adjust_stack(RecordedThread *recorded_thread, Stack *stack, bool is_cpu_sample) {
    Jvm *jvm = find_connected_jvm(recorded_thread);
    const Frame *frame = jvm ? find_java_frame(recorded_thread, stack) : nullptr;
    if (!frame)
        return;
    stack->frame_count = (size_t)(frame - stack->frames) + 1;
    stack->is_truncated = true;
    if (is_cpu_sample && jvm->stack_signal)
        send_stack_signal(jvm, java_get_thread(recorded_thread), stack);
}

/* The agent's frames and their callees are collapsed into one overhead frame. */
static StackRequest *stack_request_new(TimeAccumulator *accumulator, const Stack *stack,
                                       uint64_t request_id, SampleContext context) {
    RecordedThread *recorded_thread = accumulator->recorded_thread;
    const Frame *java_frame = find_java_frame(recorded_thread, stack);
    size_t native_frame_count =
        java_frame ? (size_t)(java_frame - stack->frames) : stack->frame_count;
    StackRequest *request = g_malloc(sizeof *request + (native_frame_count + 1) * sizeof(uint32_t));
    *request = (StackRequest){request_id, accumulator, context};
    bool is_in_agent = false;
    for (size_t i = native_frame_count; i-- > 0;) {
        is_in_agent = is_frame_in_module(recorded_thread, &stack->frames[i], is_agent_library);
        if (is_in_agent)
            break;
        uint32_t location_id =
            process_stacks_intern_frame(recorded_thread->image, &stack->frames[i]);
        if (location_id)
            request->location_ids[request->location_count++] = location_id;
    }
    if (is_in_agent || (native_frame_count && stack->frames[0].is_overhead))
        request->location_ids[request->location_count++] =
            recorded_thread->image->recording->interner->overhead_location_id;
    return request;
}

static void add_pending_request(JavaThread *java_thread, StackRequest *request) {
    g_queue_push_tail(&java_thread->pending_requests, request);
    if (java_thread->pending_requests.length > MAX_PENDING_REQUESTS)
        g_free(g_queue_pop_head(&java_thread->pending_requests));
}

bool java_clock_defer_cpu_sample(TimeAccumulator *accumulator, const Stack *stack,
                                 SampleContext context) {
    JavaThread *java_thread = java_find_thread(accumulator->recorded_thread);
    if (!java_thread || (!java_thread->cpu_request_id && !java_thread->is_in_signal_handler))
        return false;
    time_accumulator_end_sleep(accumulator);
    /* If this sample interrupted the signal handler of the previous sample, its time remains
     * pending until the next sample. */
    if (java_thread->cpu_request_id) {
        StackRequest *request =
            stack_request_new(accumulator, stack, java_thread->cpu_request_id, context);
        request->is_cpu_sample = true;
        add_pending_request(java_thread, request);
    }
    java_thread->cpu_request_id = 0;
    java_thread->is_in_signal_handler = false;
    return true;
}

void java_clock_refine_sleep_sample(TimeAccumulator *accumulator, const Stack *stack) {
    RecordedThread *recorded_thread = accumulator->recorded_thread;
    Jvm *jvm = java_find_jvm(recorded_thread->image);
    if (!jvm || !jvm->endpoint)
        return;
    SampleContext context = accumulator->sleep_context;
    /* The futexes of idle JVM workers and of monitors would displace the program's own locks in the
     * `locks` report. */
    if (has_frame_in_module(recorded_thread, stack, java_is_jvm_library))
        accumulator->sleep_context.lock_id = 0;
    JavaThread *java_thread = java_get_thread(recorded_thread);
    java_thread->sleep_request_id = 0;
    if (!jvm->is_handshake_done || !stack->is_truncated)
        return;
    AgentStackRequest message = {++jvm->last_request_id,
                                 recorded_thread->thread->activity.clocks.running_ns,
                                 java_thread->namespace_tid};
    if (send(jvm->connection_fd, &message, sizeof message, MSG_NOSIGNAL) != sizeof message)
        return;
    java_thread->sleep_request_id = message.request_id;
    add_pending_request(java_thread,
                        stack_request_new(accumulator, stack, message.request_id, context));
}

/* Returns the request `request_id`, which the caller must free, or null if it is not pending. */
static StackRequest *remove_pending_request(JavaThread *java_thread, uint64_t request_id) {
    for (GList *link = java_thread->pending_requests.head; link; link = link->next) {
        StackRequest *request = link->data;
        if (request->request_id == request_id) {
            g_queue_delete_link(&java_thread->pending_requests, link);
            return request;
        }
    }
    return nullptr;
}

/* The signals that were sent before that of `request_id` were coalesced with it or lost, so they
 * will have no response. */
static void discard_earlier_cpu_requests(JavaThread *java_thread, uint64_t request_id) {
    for (GList *link = java_thread->pending_requests.head, *next_link; link; link = next_link) {
        const StackRequest *request = link->data;
        next_link = link->next;
        if (request->is_cpu_sample && request->request_id <= request_id) {
            g_free(link->data);
            g_queue_delete_link(&java_thread->pending_requests, link);
        }
    }
}

void java_clock_handle_stack(JavaThread *java_thread, const JavaPacket *packet) {
    Jvm *jvm = java_find_jvm(java_thread->recorded_thread->image);
    g_autofree StackRequest *request = remove_pending_request(java_thread, packet->header.id);
    if (!request)
        return;
    SampleContext context = request->context;
    uint32_t stack_id = java_names_intern_stack(jvm->name_table, packet);
    for (size_t i = 0; stack_id && i < request->location_count; i++)
        stack_id = stack_interner_push_frame(jvm->image->recording->interner, stack_id,
                                             request->location_ids[i]);
    if (stack_id)
        context.stack_id = stack_id;
    if (request->is_cpu_sample) {
        jvm->unanswered_signal_count = 0;
        discard_earlier_cpu_requests(java_thread, request->request_id);
        time_accumulator_write_running_time(request->accumulator, context);
    } else if (stack_id && request->request_id == java_thread->sleep_request_id) {
        if (packet->header.flags & (AGENT_IN_MONITOR | AGENT_IN_SLEEP))
            context.lock_id = 0;
        if (packet->header.flags & AGENT_IN_SLEEP)
            context.state = STATE_SLEEP;
        request->accumulator->sleep_context = context;
    }
}
