/* One memory that the bitstream or a debugger loads. Change these two addresses for your core. */
MEMORY { ram (rwx) : ORIGIN = 0x00000000, LENGTH = 32K }
weft_registers = 0x40000000;

ENTRY(_start)

SECTIONS {
  .text : { KEEP(*(.text.start)) *(.text*) *(.rodata*) *(.srodata*) } > ram
  .data : { *(.data*) *(.sdata*) } > ram
  .bss : { weft_bss_start = .; *(.sbss*) *(.bss*) weft_bss_end = .; } > ram
  .stack (NOLOAD) : ALIGN(16) { . += 4K; weft_stack_top = .; } > ram
  .init_array : { KEEP(*(.init_array*)) } > ram
  /DISCARD/ : { *(.eh_frame*) *(.note*) }
}

ASSERT(SIZEOF(.init_array) == 0, "nothing runs the constructors of globals")
