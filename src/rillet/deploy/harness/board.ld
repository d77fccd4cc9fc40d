/* The stack comes first in RAM, so that an overflow cannot pass for a result. */
ENTRY(board_reset)
SECTIONS
{
    .text BOARD_FLASH : { KEEP(*(.start)) *(.text* .rodata* .srodata*) }
    .stack BOARD_RAM (NOLOAD) : { board_stack_end = .; . += 8K; board_stack_start = .; }
    .data : { *(.data* .sdata*) }
    .bss (NOLOAD) : { *(.bss* .sbss* COMMON) . = ALIGN(8); board_free_memory = .; }
    /DISCARD/ : { *(.ARM.exidx* .eh_frame) }
}
