/* Code that the tracer copies into the target; it never executes in perfdbg. See injected_code.h
 * and injected_abi.h. A later tracer recognizes a copy by its bytes. */
#include "arch/x86_64/tracer/injected_abi.h"

    .section .rodata
    .globl injected_code_start, injected_code_open_file, injected_code_syscall, injected_code_continue_syscall, injected_code_after_continuation
    .globl injected_code_gadget_return, injected_code_return, injected_code_end
injected_code_start:

/* Makes an injected system call. The tracer regains control at the syscall-exit stop. If it has
 * terminated, the following code closes the file descriptor in ebx and pops the RestoreFrame. No
 * instruction here changes the flags. */
injected_code_open_file:
    syscall
    mov %eax, %ebx
    jmp 1f
injected_code_syscall:
    syscall
1:  mov %ebx, %edi
    mov $3, %eax
    syscall
    .irp register, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    pop %\register
    .endr
    ret $128 + RESTORE_FRAME_SCRATCH_BYTES

/* Executes the remainder of an interrupted system call, with a ContinuationFrame on the stack. Adds
 * the bytes transferred earlier to the result, and restores the program's original arguments. After
 * `syscall`, rcx is free and r11 holds the flags. */
injected_code_continue_syscall:
    syscall
injected_code_after_continuation:
    pop %rcx
    jrcxz 3f
    test %rax, %rax
    jns 2f
    xor %eax, %eax
2:  add %rcx, %rax
    push %r11
    popf
3:  .irp register, rdi, rsi, rdx, r10, r8, r9
    pop %\register
    .endr
    lea CONTINUATION_DISCARDED_BYTES(%rsp), %rsp
    ret $128

/* The return address of a function whose result is reported by a trap. The trap replaces the nop. */
injected_code_gadget_return:
    lea 8(%rsp), %rsp
injected_code_return:
    nop
    mov SYNTHETIC_FRAME_BX_OFFSET(%rsp), %rbx
    mov SYNTHETIC_FRAME_BP_OFFSET(%rsp), %rbp
    mov SYNTHETIC_FRAME_SP_OFFSET(%rsp), %rsp
    ret
injected_code_end:

    .section .note.GNU-stack, "", @progbits
