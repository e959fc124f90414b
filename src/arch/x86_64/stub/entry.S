/* The stub's entry points, which a trampoline calls. Unless the hook has `saves_minimal_registers`,
 * every register is saved, even the caller-saved ones: a compiler that has analyzed the callee's
 * body may rely on its not changing them.
 *
 * The stub stays mapped after a detach, and a later recorder looks up its five entry points by name.
 * Their names are therefore part of the ABI, like the layout in stub/abi.h. The flags of a Hook
 * select one of them:
 *
 *     stub_plain               no flag
 *     stub_light               `saves_minimal_registers`
 *     stub_light_screened      `saves_minimal_registers` and `has_fast_path`
 *     stub_borrowing           `may_unwind`
 *     stub_borrowing_screened  `may_unwind` and `has_fast_path` */
#include "arch/x86_64/trampoline_layout.h"

.macro push_word operand
    push \operand
    .cfi_adjust_cfa_offset 8
.endm

.macro move_sp bytes
    lea \bytes(%rsp), %rsp
    .cfi_adjust_cfa_offset -(\bytes)
.endm

/* Calls `function` with a StubCall that is built below `reserved_bytes` of free stack. Sets the zero
 * flag if it returns false. Leaves rsp at the StubCall's saved r12. */
.macro call_with_registers function, reserved_bytes
    move_sp -(\reserved_bytes + 8)
    .irp register, r15, r14, r13, r12, rbp, rbx
    push_word %\register
    .cfi_rel_offset \register, 0
    .endr
    .irp register, r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi
    push_word %\register
    .endr
    lea 128 + \reserved_bytes(%rsp), %rax
    mov %rax, 120(%rsp)
    mov %rsp, %rdi
    call \function
    test %al, %al
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11, rbx, rbp
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    .irp register, r15, r14, r13, r12, rbp, rbx
    .cfi_restore \register
    .endr
.endm

.macro begin_function name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
.endm

/* Defines the entry point `name`, which returns if stub_try_fast_path() has handled the call and
 * otherwise falls through to the next entry point. Only for hooks with `saves_minimal_registers`. */
.macro fast_path_entry name
begin_function \name
    .irp register, rdi, rsi, rdx
    push_word %\register
    .endr
    lea 24(%rsp), %rdx
    call stub_try_fast_path
    test %al, %al
    .irp register, rdx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jz 1f
    ret
1:  .p2align 4
    .cfi_endproc
.endm

    .text
/* For a function that always returns normally, so that the stub can call it. */
begin_function stub_plain
    cmpl $1, stub_state(%rip)
    jb 1f
    call_with_registers stub_handle_call, 0
    move_sp 40
1:  ret
    .cfi_endproc

/* The same for a hook with `saves_minimal_registers`. The stub's C code preserves the callee-saved
 * registers; they are stored only for the stack walk. */
fast_path_entry stub_light_screened
begin_function stub_light
    cmpl $1, stub_state(%rip)
    jb 1f
    push_word %rsp
    .irp register, r15, r14, r13, r12, rbp, rbx
    push_word %\register
    .endr
    move_sp -48
    .irp register, rdx, rsi, rdi
    push_word %\register
    .endr
    mov %rsp, %rdi
    call stub_handle_minimal_call
    test %al, %al
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    mov 48(%rsp), %rax
    move_sp 128
1:  ret
    .cfi_endproc

/* For a function that may be unwound, and so runs under a synthetic frame; see synthetic_frame.h. */
fast_path_entry stub_borrowing_screened
begin_function stub_borrowing
    cmpl $1, stub_state(%rip)
    jb 1f
    call_with_registers stub_handle_unwindable_call, 400
    mov 32(%rsp), %rsp
    .cfi_def_cfa_offset 8
1:  ret
    .cfi_endproc

/* The return handlers of a synthetic frame. Both leave the gadget's address on the stack as their
 * return address, so that an unwinder can pass through them. */
begin_function stub_return_from_call
    subq $2, (%rsp)
    jmp 1f
    .globl stub_return_from_jump
    .hidden stub_return_from_jump
stub_return_from_jump:
    .cfi_def_cfa_offset 0
    move_sp -8
1:  call_with_registers stub_handle_return, 8
    move_sp 48
    mov 8 + SYNTHETIC_FRAME_BX_OFFSET(%rsp), %rbx
    mov 8 + SYNTHETIC_FRAME_BP_OFFSET(%rsp), %rbp
    mov 8 + SYNTHETIC_FRAME_SP_OFFSET(%rsp), %rsp
    ret
    .cfi_endproc

    .section .note.GNU-stack, "", @progbits
