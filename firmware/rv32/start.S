  .section .text.start
  .globl _start
_start:
  la sp, weft_stack_top
  call weft_main
halted:
  wfi
  j halted
