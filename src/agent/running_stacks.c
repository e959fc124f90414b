#include "agent/running_stacks.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "agent/caller_frame.h"
#include "agent/connection.h"
#include "agent/stack_trace.h"

/* HotSpot exports AsyncGetCallTrace, but no header for it. */
typedef struct {
    jint bytecode_index;
    jmethodID method_id;
} CallFrame;

typedef struct {
    JNIEnv *jni;
    jint frame_count; /* or a negative error code */
    CallFrame *frames;
} CallTrace;

enum { UNKNOWN_JAVA_FRAME = -5, UNWALKABLE_JAVA_FRAME = -6 };

static void (*get_call_trace)(CallTrace *trace, jint max_frame_count, void *context);

typedef enum { SLOT_FREE, SLOT_FILLING, SLOT_FULL } SlotState;

/* A signal handler may not call JVMTI to resolve methods, so it stores its stack in a slot for the
 * agent's thread. */
typedef struct {
    _Atomic SlotState state;
    jint frame_count;
    AgentMessage message;
    CallFrame frames[AGENT_MAX_FRAMES];
} StackSlot;

static StackSlot stack_slots[128];
static int handled_signal;

static StackSlot *acquire_slot(void) {
    for (size_t i = 0; i < ARRAY_LENGTH(stack_slots); i++)
        if (atomic_compare_exchange_strong(&stack_slots[i].state, &(SlotState){SLOT_FREE},
                                           SLOT_FILLING))
            return &stack_slots[i];
    return nullptr;
}

static jint capture_stack(CallFrame *frames, const AgentSignal *agent_signal,
                          const ucontext_t *context) {
    CallTrace trace = {.frames = frames};
    if ((*jvm)->GetEnv(jvm, (void **)&trace.jni, JNI_VERSION_1_8) != JNI_OK)
        return 0;
    ucontext_t start_context = *context;
    for (unsigned candidate_index = 0;; candidate_index++) {
        get_call_trace(&trace, AGENT_MAX_FRAMES, &start_context);
        if (trace.frame_count != UNKNOWN_JAVA_FRAME && trace.frame_count != UNWALKABLE_JAVA_FRAME)
            return trace.frame_count > 0 ? trace.frame_count : 0;
        if (!caller_frame_get_candidate(agent_signal, context, candidate_index, &start_context))
            return 0;
    }
}

static void handle_signal(int, siginfo_t *info, void *context) {
    int saved_errno = errno;
    const AgentSignal *agent_signal = (const AgentSignal *)info;
    StackSlot *slot = info->si_code == AGENT_SIGNAL_CODE ? acquire_slot() : nullptr;
    if (slot) {
        slot->message =
            (AgentMessage){AGENT_STACK, .tid = gettid(), .id = agent_signal->request_id};
        slot->frame_count = capture_stack(slot->frames, agent_signal, context);
        slot->state = SLOT_FULL;
        connection_wake_agent_thread();
    }
    errno = saved_errno;
}

void running_stacks_send_pending_stacks(JNIEnv *jni) {
    static jvmtiFrameInfo frames[AGENT_MAX_FRAMES];
    for (StackSlot *slot = stack_slots; slot < stack_slots + ARRAY_LENGTH(stack_slots); slot++) {
        if (slot->state != SLOT_FULL)
            continue;
        for (jint i = 0; i < slot->frame_count; i++)
            frames[i] = (jvmtiFrameInfo){slot->frames[i].method_id, slot->frames[i].bytecode_index};
        stack_trace_send(jni, slot->message, frames, slot->frame_count);
        slot->state = SLOT_FREE;
    }
}

/* AsyncGetCallTrace reports only methods whose jmethodID already exists. GetClassMethods creates
 * them. */
static void JNICALL create_method_ids(jvmtiEnv *, JNIEnv *, jthread, jclass java_class) {
    jint method_count;
    jmethodID *method_ids;
    if (CALL_JVMTI(GetClassMethods, java_class, &method_count, &method_ids))
        jvm_free(method_ids);
}

/* AsyncGetCallTrace fails unless the ClassLoad event is enabled. */
static void JNICALL ignore_class_load(jvmtiEnv *, JNIEnv *, jthread, jclass) {}

/* While the CompiledMethodLoad event is enabled, the JIT compilers record inlining information for
 * every instruction, not only for safepoints. */
static void JNICALL ignore_compiled_method(jvmtiEnv *, jmethodID, jint, const void *, jint,
                                           const jvmtiAddrLocationMap *, const void *) {}

void running_stacks_add_callbacks(jvmtiEventCallbacks *callbacks) {
    callbacks->ClassPrepare = create_method_ids;
    callbacks->ClassLoad = ignore_class_load;
    callbacks->CompiledMethodLoad = ignore_compiled_method;
}

static void prepare_loaded_classes(JNIEnv *jni) {
    jint class_count;
    jclass *classes;
    if ((*jni)->PushLocalFrame(jni, 1) != JNI_OK)
        return;
    if (CALL_JVMTI(GetLoadedClasses, &class_count, &classes)) {
        for (jint i = 0; i < class_count; i++)
            create_method_ids(jvmti, jni, nullptr, classes[i]);
        jvm_free(classes);
    }
    (*jni)->PopLocalFrame(jni, nullptr);
}

/* A program that embeds the JVM may have loaded it with RTLD_LOCAL. */
static void *find_jvm_symbol(const char *name) {
    Dl_info library_info;
    void *library = dladdr((void *)(*jvm)->GetEnv, &library_info)
                        ? dlopen(library_info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : nullptr;
    void *symbol = library ? dlsym(library, name) : nullptr;
    if (library)
        dlclose(library);
    return symbol;
}

int running_stacks_install_handler(JNIEnv *jni) {
    /* SIGURG and SIGWINCH are ignored by default, so one that arrives after the handler is removed
     * has no effect. */
    static const int candidate_signals[] = {SIGURG, SIGWINCH};
    get_call_trace = find_jvm_symbol("AsyncGetCallTrace");
    if (!get_call_trace)
        return 0;
    prepare_loaded_classes(jni);
    for (size_t i = 0; i < ARRAY_LENGTH(stack_slots);
         i++) /* discard responses to an earlier recorder */
        if (stack_slots[i].state == SLOT_FULL)
            stack_slots[i].state = SLOT_FREE;
    struct sigaction old_action,
        new_action = {.sa_sigaction = handle_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < ARRAY_LENGTH(candidate_signals) && !handled_signal; i++)
        if (sigaction(candidate_signals[i], nullptr, &old_action) == 0 &&
            old_action.sa_handler == SIG_DFL &&
            sigaction(candidate_signals[i], &new_action, nullptr) == 0)
            handled_signal = candidate_signals[i];
    return handled_signal;
}

void running_stacks_remove_handler(void) {
    struct sigaction current_action;
    if (handled_signal && sigaction(handled_signal, nullptr, &current_action) == 0 &&
        current_action.sa_sigaction == handle_signal)
        signal(handled_signal, SIG_DFL);
    handled_signal = 0;
}
