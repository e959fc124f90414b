#include "agent/caller_frame.h"

typedef struct {
    uint64_t pc, sp, bp;
} FrameState;

/* MAX_STUB_FRAME_BYTES above sp are always readable in a thread that has Java frames, because the
 * JVM's own entry frames are larger. */
constexpr int MAX_STUB_FRAME_BYTES = 256;

static uint64_t read_word(uint64_t address) {
    return *(const uint64_t *)address;
}

/* Returns the caller of a frame in which bp is saved at `saved_bp_address`, one word below the
 * return address. */
static FrameState pop_frame(uint64_t saved_bp_address) {
    return (FrameState){read_word(saved_bp_address + 8), saved_bp_address + 16,
                        read_word(saved_bp_address)};
}

static bool find_candidate(const AgentSignal *agent_signal, FrameState current_frame,
                           unsigned candidate_index, FrameState *caller) {
    if (agent_signal->caller_sp) {
        *caller =
            (FrameState){agent_signal->caller_pc, agent_signal->caller_sp, agent_signal->caller_bp};
        /* Another signal handler may have run first and changed the thread's stack. */
        return candidate_index == 0 && caller->sp > current_frame.sp &&
               read_word(caller->sp - 8) == caller->pc;
    }
    switch (candidate_index) {
    case 0: /* before `push %rbp` or after `pop %rbp` */
        *caller = (FrameState){read_word(current_frame.sp), current_frame.sp + 8, current_frame.bp};
        return true;
    case 1: /* directly after `push %rbp` */
        *caller = pop_frame(current_frame.sp);
        return true;
    case 2: /* a complete frame with a frame pointer */
        if (current_frame.bp - current_frame.sp > MAX_STUB_FRAME_BYTES || current_frame.bp % 8)
            return false;
        *caller = pop_frame(current_frame.bp);
        return true;
    default:
        return false;
    }
}

bool caller_frame_get_candidate(const AgentSignal *agent_signal, const ucontext_t *context,
                                unsigned candidate_index, ucontext_t *caller) {
    const greg_t *source_registers = context->uc_mcontext.gregs;
    FrameState candidate;
    if (!find_candidate(agent_signal,
                        (FrameState){source_registers[REG_RIP], source_registers[REG_RSP],
                                     source_registers[REG_RBP]},
                        candidate_index, &candidate))
        return false;
    greg_t *destination_registers = caller->uc_mcontext.gregs;
    /* An address inside the call instruction has the line number of the call. */
    destination_registers[REG_RIP] = (greg_t)candidate.pc - 1;
    destination_registers[REG_RSP] = (greg_t)candidate.sp;
    destination_registers[REG_RBP] = (greg_t)candidate.bp;
    return true;
}
