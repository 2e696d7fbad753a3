/* The two trampolines of thunks.hpp and stack.cpp's change of stack, for x86-64. */

.macro begin_trampoline name
  hidden \name
  .balign 16
  .cfi_startproc
  begin_function \name
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
.endm

.macro leave_frame
  leave
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
.endm

.macro end_trampoline name
  .cfi_endproc
  end_function \name
.endm

.macro call_handler
  mov 16(%r10), %rdi
  mov %r11, %rsi
  call *8(%r10)
.endm

/* XSAVE's components for %xmm, and for the upper halves of %ymm and %zmm. They end at byte 1664 or
 * before. Unlike plain moves, XRSTOR does not slow later SSE code when those halves were unused. */
#define VECTOR_STATE 0x46
#define VECTOR_BYTES 2048
#define XSAVE_HEADER 512
#define OSXSAVE (1 << 27)

/* CPUID's answer, which is slow to get in a virtual machine. 0 until it is known. */
  .local cpu_features
  .comm cpu_features, 4, 4

begin_trampoline latebind_redirect
  push %rbx
  .cfi_offset %rbx, -24
  /* %al counts the vector registers of a variadic call. */
  .irp register, rax, rdi, rsi, rdx, rcx, r8, r9
    push %\register
  .endr
  sub $VECTOR_BYTES, %rsp
  and $-64, %rsp

  mov cpu_features(%rip), %ecx
  test %ecx, %ecx
  jnz 1f
  mov $1, %eax
  cpuid
  or $1, %ecx
  mov %ecx, cpu_features(%rip)
1:
  test $OSXSAVE, %ecx
  jz 2f

  xor %edx, %edx
  .irp offset, 0, 8, 16, 24, 32, 40, 48, 56
    mov %rdx, XSAVE_HEADER + \offset(%rsp)
  .endr
  mov $VECTOR_STATE, %eax
  xsave (%rsp)
  call_handler
  mov %rax, %r11
  xor %edx, %edx
  mov $VECTOR_STATE, %eax
  xrstor (%rsp)
  jmp 3f
2:
  fxsave (%rsp)
  call_handler
  mov %rax, %r11
  fxrstor (%rsp)
3:
  lea -64(%rbp), %rsp
  .irp register, r9, r8, rcx, rdx, rsi, rdi, rax, rbx
    pop %\register
  .endr
  .cfi_restore %rbx
  leave_frame
  jmp *%r11
end_trampoline latebind_redirect

/* The offsets are those of Frame's members. */
begin_trampoline latebind_serve
  sub $144, %rsp
  lea 16(%rbp), %rax
  mov %rax, 24(%rsp)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movsd %xmm\n, 32 + 8 * \n(%rsp)
  .endr
  mov %rdi, 96(%rsp)
  mov %rsi, 104(%rsp)
  mov %rdx, 112(%rsp)
  mov %rcx, 120(%rsp)
  mov %r8, 128(%rsp)
  mov %r9, 136(%rsp)

  mov %rsp, %rdx
  call_handler

  movsd 0(%rsp), %xmm0
  movsd 8(%rsp), %xmm1
  mov 16(%rsp), %rax
  leave_frame
  ret
end_trampoline latebind_serve

begin_trampoline latebind_call_on_stack
  mov %rdx, %rsp
  call *%rsi
  leave_frame
  ret
end_trampoline latebind_call_on_stack
