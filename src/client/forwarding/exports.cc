// The instructions that stand for the driver's functions, and our dlsym. See entry.h.

// Leaves the Entry where wg_forwarded_call finds it, and every argument as it is.
asm(R"(
  .macro WG_ENTER entry
    leaq \entry(%rip), %r10
    movq wg_forwarded_entry@gottpoff(%rip), %r11
    movq %r10, %fs:(%r11)
    jmp wg_forwarded_call
  .endm

  .macro WG_EXPORT name
    .pushsection .rodata
    1: .asciz "\name"
    .popsection
    .pushsection .data
    .balign 8
    2: .quad 1b, 0, 0, 0
    .popsection
    .pushsection .text
    .globl \name
    .type \name, @function
    \name: WG_ENTER 2b
    .size \name, . - \name
    .popsection
  .endm

  .pushsection .text
  .balign 32
  .globl wg_spare_functions
  .hidden wg_spare_functions
  wg_spare_functions:
  .set wg_spare, 0
  .rept 4096
    WG_ENTER (wg_spare_entries+32*wg_spare)
    .balign 32
    .set wg_spare, wg_spare + 1
  .endr

  # The true dlsym has to see the program's return address, so all else is a jump to it.
  .globl dlsym
  .type dlsym, @function
  dlsym:
    .cfi_startproc
    pushq %rdi
    .cfi_adjust_cfa_offset 8
    pushq %rsi
    .cfi_adjust_cfa_offset 8
    pushq %rax
    .cfi_adjust_cfa_offset 8
    call wg_choose_dlsym
    popq %rsi
    .cfi_adjust_cfa_offset -8
    popq %rsi
    .cfi_adjust_cfa_offset -8
    popq %rdi
    .cfi_adjust_cfa_offset -8
    jmp *%rax
    .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");

#define WG_RUNTIME(...)
#define WG_PER_THREAD(...)
#define WG_DRIVER(name, release, symbol) asm("WG_EXPORT " #symbol);
#define WG_DRIVER_PER_THREAD(name, release, symbol, per_thread) \
  asm("WG_EXPORT " #symbol "\nWG_EXPORT " #per_thread);
#include "entry_points.inc"
