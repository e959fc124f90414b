#include "arch/x86_64/tracer/injected_abi.h"

RestoreFrame injected_abi_make_restore_frame(const Registers *registers) {
    return (RestoreFrame){registers->rax, registers->rbx, registers->rcx, registers->rdx,
                          registers->rsi, registers->rdi, registers->r8,  registers->r9,
                          registers->r10, registers->r11, registers->rip};
}

void injected_abi_prepare_syscall(Registers *registers, Address entry_address,
                                  Address frame_address, long syscall_number, int cleanup_fd) {
    registers->rip = entry_address;
    registers->rsp = frame_address;
    registers->rax = (uint64_t)syscall_number;
    /* Prevents the kernel from restarting an interrupted call. */
    registers->orig_rax = (uint64_t)-1;
    registers->rbx = (uint64_t)cleanup_fd;
}

bool injected_abi_unwind_return(size_t pc_offset, FrameRegisters *frame, CallerSlots *slots,
                                StackReader *read_word, void *context) {
    if (pc_offset < injected_abi_get_label_offset(injected_code_gadget_return) ||
        pc_offset >= injected_abi_get_label_offset(injected_code_end))
        return false;
    /* The return address that the gadget's call pushed is on the stack until
     * injected_code_return. */
    Address synthetic_frame =
        frame->sp + (pc_offset < injected_abi_get_label_offset(injected_code_return) ? 8 : 0);
    bool is_at_final_ret = pc_offset + 1 == injected_abi_get_label_offset(injected_code_end);
    if (is_at_final_ret)
        slots->pc_address = frame->sp;
    else if (!read_word(context, synthetic_frame + SYNTHETIC_FRAME_BP_OFFSET, &frame->bp) ||
             !read_word(context, synthetic_frame + SYNTHETIC_FRAME_SP_OFFSET, &slots->pc_address))
        return false;
    frame->sp = slots->pc_address + 8;
    return read_word(context, slots->pc_address, &frame->pc);
}
