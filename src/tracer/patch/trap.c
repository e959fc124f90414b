#include "tracer/patch/trap.h"

#include <signal.h>
#include <sys/ptrace.h>

#include "arch/x86_64/opcodes.h"

bool trap_precedes_pc(const Thread *thread, Address pc) {
    const Breakpoint *breakpoint =
        address_space_find_breakpoint(thread->process->space, pc - BREAKPOINT_INSTRUCTION_BYTES);
    return breakpoint && breakpoint->was_trap;
}

bool trap_rewind_thread(Thread *thread) {
    Address pc = registers_get_pc(&thread->registers);
    if (!trap_precedes_pc(thread, pc))
        return false;
    thread->trap_address = pc - BREAKPOINT_INSTRUCTION_BYTES;
    registers_set_pc(&thread->registers, thread->trap_address);
    /* Write immediately: if the tracer terminated now, the thread would resume inside an
     * instruction. */
    thread_write_registers(thread);
    return true;
}

bool trap_is_signal_pending(const Thread *thread) {
    siginfo_t pending_signals[32];
    struct __ptrace_peeksiginfo_args request = {.nr = G_N_ELEMENTS(pending_signals)};
    long signal_count = trap_precedes_pc(thread, registers_get_pc(&thread->registers))
                            ? ptrace(PTRACE_PEEKSIGINFO, thread->tid, &request, pending_signals)
                            : 0;
    for (long i = 0; i < signal_count; i++)
        if (pending_signals[i].si_signo == SIGTRAP && pending_signals[i].si_code == SI_KERNEL)
            return true;
    return false;
}

void trap_step_over_breakpoint(Thread *thread) {
    const Breakpoint *breakpoint =
        thread->trap_address
            ? address_space_find_breakpoint(thread->process->space, thread->trap_address)
            : nullptr;
    thread->trap_address = 0;
    if (!breakpoint || !breakpoint_has_trap(breakpoint) ||
        registers_get_pc(&thread->registers) != breakpoint->address)
        return;
    const Trampoline *trampoline = &breakpoint->trampoline;
    registers_set_pc(&thread->registers, breakpoint->hook_kind && trampoline->thunk
                                             ? trampoline->thunk
                                             : trampoline->relocated_address);
    thread->has_dirty_registers = true;
}
