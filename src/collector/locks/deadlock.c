#include "collector/locks/deadlock.h"

#include <linux/futex.h>

#include "arch/x86_64/syscall_numbers.h"
#include "collector/locks/locks_source.h"
#include "collector/recording/process_stacks.h"
#include "collector/recording/target_files.h"
#include "collector/shared/lock_table.h"
#include "tracer/control/suspend.h"
#include "tracer/proc/activity.h"

/* The first members of glibc's pthread_mutex_t. */
typedef struct {
    uint32_t futex_word, recursion_count, owner_tid, user_count;
} GlibcMutex;

constexpr int MUTEX_CONTENDED = 2;

typedef struct Waiter {
    Thread *thread;
    Address mutex_address;
    uint32_t owner_tid;
    struct Waiter *owner_waiter; /* the owner of the mutex, or null if it is not waiting */
    struct Waiter *search_root;  /* the start of the first traversal that visited this waiter */
} Waiter;

/* Returns the tid of the owner of the mutex for which the system call waits without a timeout, or 0
 * if `syscall_number` and `arguments` are not an untimed futex wait on a mutex. */
static uint32_t read_mutex_owner(const Process *process, long syscall_number,
                                 const uint64_t arguments[4]) {
    uint32_t operation = (uint32_t)arguments[1] & (uint32_t)FUTEX_CMD_MASK;
    GlibcMutex mutex;
    if (syscall_number != SYSCALL_FUTEX ||
        (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET) || arguments[3] ||
        !memory_read(&process->space->memory, arguments[0], &mutex, sizeof mutex))
        return 0;
    /* The futex word of a robust mutex also contains the owner's tid. */
    bool is_contended = mutex.futex_word == MUTEX_CONTENDED ||
                        mutex.futex_word == (mutex.owner_tid | FUTEX_WAITERS);
    return is_contended && mutex.user_count && mutex.futex_word == (uint32_t)arguments[2]
               ? mutex.owner_tid
               : 0;
}

static void waiter_free(void *data) {
    Waiter *waiter = data;
    thread_unref(waiter->thread);
    g_free(waiter);
}

static GPtrArray *find_waiters(const RecordedProcess *image) {
    GPtrArray *waiters = g_ptr_array_new_with_free_func(waiter_free);
    g_autoptr(GHashTable) waiters_by_tid = g_hash_table_new(nullptr, nullptr);
    FOR_EACH_RECORDED_THREAD(recorded_thread, image) {
        if (locks_source_get_thread(recorded_thread)->is_deadlocked ||
            !thread_is_live(recorded_thread->thread))
            continue;
        Activity activity = activity_read_current_state(recorded_thread->thread);
        uint32_t owner_tid =
            read_mutex_owner(image->process, activity.syscall_number, activity.arguments);
        if (!owner_tid)
            continue;
        Waiter *waiter = g_memdup2(
            &(Waiter){thread_ref(recorded_thread->thread), activity.arguments[0], owner_tid},
            sizeof(Waiter));
        g_ptr_array_add(waiters, waiter);
        /* A mutex stores the tid of its owner in the innermost pid namespace. */
        g_hash_table_insert(
            waiters_by_tid,
            GUINT_TO_POINTER(target_files_get_namespace_tid(recorded_thread->thread->tid)), waiter);
    }
    FOR_EACH_POINTER (Waiter, waiter, waiters) {
        waiter->owner_waiter =
            g_hash_table_lookup(waiters_by_tid, GUINT_TO_POINTER(waiter->owner_tid));
    }
    return waiters;
}

/* Precondition: the thread of `waiter` is stopped. */
static bool is_still_waiting(const Waiter *waiter) {
    const Registers *registers = &waiter->thread->registers;
    uint64_t arguments[SYSCALL_ARGUMENT_COUNT];
    registers_get_syscall_arguments(registers, arguments);
    return arguments[0] == waiter->mutex_address &&
           read_mutex_owner(waiter->thread->process, registers_get_syscall_number(registers),
                            arguments) == waiter->owner_tid;
}

/* Writes one edge of the wait-for graph. */
static void write_edge(RecordedProcess *image, const Waiter *waiter) {
    RecordedThread *recorded_thread = waiter->thread->user_data;
    const RecordedThread *owner = waiter->owner_waiter->thread->user_data;
    g_auto(Stack) stack = {};
    unwind_stack_from_registers(image->process, &waiter->thread->registers, &stack);
    uint32_t stack_id = process_stacks_intern_callers(image, &stack);
    uint32_t lock_id = lock_table_get_lock_id(
        image, lock_table_get_or_add_lock(image, waiter->mutex_address, LOCK_MUTEX));
    RECORD(image->recording, RECORD_DEADLOCK,
           .deadlock = {recording_get_elapsed_ns(image->recording), recorded_thread->id, stack_id,
                        lock_id, owner->id});
    locks_source_get_thread(recorded_thread)->is_deadlocked = true;
}

/* The waiters were read at different times. The cycle is a deadlock only if all of them are still
 * waiting while all are suspended. */
static void confirm_cycle(RecordedProcess *image, Waiter *first_waiter) {
    g_autoptr(GPtrArray) cycle = g_ptr_array_new();
    for (Waiter *waiter = first_waiter; !cycle->len || waiter != first_waiter;
         waiter = waiter->owner_waiter)
        g_ptr_array_add(cycle, waiter);
    bool is_confirmed = true;
    FOR_EACH_POINTER (Waiter, waiter, cycle) {
        is_confirmed = suspend_thread(waiter->thread) && is_confirmed;
    }
    FOR_EACH_POINTER (const Waiter, waiter, cycle) {
        is_confirmed = is_confirmed && is_still_waiting(waiter);
    }
    FOR_EACH_POINTER (Waiter, waiter, cycle) {
        if (is_confirmed)
            write_edge(image, waiter);
    }
    FOR_EACH_POINTER (Waiter, waiter, cycle) {
        suspend_resume_thread(waiter->thread);
    }
    if (is_confirmed)
        recording_send_message(image->recording,
                               "some threads are deadlocked; `locks` shows the cycle");
}

static void detect_process_cycles(RecordedProcess *image) {
    g_autoptr(GPtrArray) waiters = find_waiters(image);
    FOR_EACH_POINTER (Waiter, root, waiters) {
        Waiter *waiter = root->search_root ? nullptr : root;
        for (; waiter && !waiter->search_root; waiter = waiter->owner_waiter)
            waiter->search_root = root;
        if (waiter && waiter->search_root == root)
            confirm_cycle(image, waiter);
    }
}

void deadlock_detect_cycles(Recording *recording) {
    FOR_EACH_POINTER (RecordedProcess, image, recording->images) {
        if (!image->process->is_32_bit && !image->process->has_ended)
            detect_process_cycles(image);
    }
}
