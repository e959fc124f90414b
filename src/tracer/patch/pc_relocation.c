#include "tracer/patch/pc_relocation.h"

#include <inttypes.h>

#include "tracer/control/suspend.h"
#include "tracer/proc/activity.h"
#include "tracer/syscalls/restart.h"
#include "tracer/unwind/unwind.h"

/* An address at which a thread will resume execution. */
typedef struct {
    Thread *thread;
    Address pc;
    Address pc_slot; /* the address of `pc` in a signal frame; 0 if it is in the pc register */
} ResumePoint;

struct PcRelocator {
    Process *process;
    GArray *resume_points;
    GPtrArray *blocked_threads;
};

static void add_resume_points(PcRelocator *relocator, Thread *thread, Stack *stack) {
    if (thread->phase == THREAD_STOPPED) {
        unwind_stack_from_registers(thread->process, &thread->registers, stack);
    } else {
        unwind_blocked_thread(thread, stack);
        if (!thread->is_interrupt_pending)
            g_ptr_array_add(relocator->blocked_threads, thread_ref(thread));
    }
    Registers resume_registers = restart_get_rewound_registers(&thread->registers);
    ResumePoint current_point = {thread, thread->phase == THREAD_STOPPED
                                             ? registers_get_pc(&resume_registers)
                                             : thread->activity.pc};
    g_array_append_val(relocator->resume_points, current_point);
    for (size_t i = 1; i < stack->frame_count; i++) {
        ResumePoint signal_point = {thread, stack->frames[i].pc, stack->frames[i].pc_slot};
        if (!stack->frames[i].is_return_address && signal_point.pc_slot)
            g_array_append_val(relocator->resume_points, signal_point);
    }
}

static void collect_resume_points(PcRelocator *relocator) {
    suspend_woken_threads(relocator->process);
    g_array_set_size(relocator->resume_points, 0);
    g_ptr_array_set_size(relocator->blocked_threads, 0);
    g_auto(Stack) stack = {};
    FOR_EACH_POINTER (const Process, process, relocator->process->tracer->processes) {
        FOR_EACH_POINTER (Thread, thread, process->threads) {
            if (process->space == relocator->process->space && thread_is_live(thread))
                add_resume_points(relocator, thread, &stack);
        }
    }
}

PcRelocator *pc_relocator_new(Process *process) {
    PcRelocator *relocator = g_new(PcRelocator, 1);
    *relocator = (PcRelocator){process, g_array_new(FALSE, FALSE, sizeof(ResumePoint)),
                               g_ptr_array_new_with_free_func((GDestroyNotify)thread_unref)};
    return relocator;
}

void pc_relocator_free(PcRelocator *relocator) {
    g_array_unref(relocator->resume_points);
    g_ptr_array_unref(relocator->blocked_threads);
    g_free(relocator);
}

static bool are_resume_points_stale(const PcRelocator *relocator) {
    FOR_EACH_POINTER (Thread, thread, relocator->blocked_threads) {
        if (thread->phase == THREAD_RESUMED && activity_update(thread) &&
            thread->activity.kind != ACTIVITY_UNKNOWN)
            return true;
    }
    return relocator->resume_points->len == 0;
}

static bool relocate_resume_point(ResumePoint *resume_point, Address new_pc) {
    Thread *thread = resume_point->thread;
    Address old_pc = resume_point->pc;
    resume_point->pc = new_pc;
    if (resume_point->pc_slot)
        return memory_write_forced(&thread->process->space->memory, resume_point->pc_slot, &new_pc,
                                   sizeof new_pc);
    if (thread->phase != THREAD_STOPPED)
        return false;
    registers_set_pc(&thread->registers, registers_get_pc(&thread->registers) + (new_pc - old_pc));
    thread_write_registers(thread);
    return true;
}

bool pc_relocator_relocate_threads(PcRelocator *relocator, const Trampoline *trampoline,
                                   GError **error) {
    if (are_resume_points_stale(relocator))
        collect_resume_points(relocator);
    const Relocation *relocation = &trampoline->relocation;
    for (guint i = 0; i < relocator->resume_points->len; i++) {
        ResumePoint *resume_point = &g_array_index(relocator->resume_points, ResumePoint, i);
        /* A thread at the entry can execute the jump, unless it will restart a system call
         * there. */
        bool is_restarting = !resume_point->pc_slot &&
                             resume_point->thread->phase == THREAD_STOPPED &&
                             registers_get_pc(&resume_point->thread->registers) != resume_point->pc;
        for (unsigned j = is_restarting ? 0 : 1; j < relocation->instruction_count; j++)
            if (resume_point->pc == trampoline->entry + relocation->original_offsets[j] &&
                !relocate_resume_point(resume_point, trampoline->relocated_address +
                                                         relocation->relocated_offsets[j]))
                return FAIL(error,
                            "thread %d is blocked at offset %u of the function at %#" PRIx64
                            ", which a jump would overwrite",
                            resume_point->thread->tid, relocation->original_offsets[j],
                            trampoline->entry);
    }
    return true;
}
