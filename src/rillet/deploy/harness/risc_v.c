/* QEMU's virt board, in machine mode. */
#include "board.h"

/* The core is built without the extension that reads control registers. */
#define WITH_REGISTERS(code) ".option push\n.option arch, +zicsr\n" code "\n.option pop"

uint32_t board_ticks(void)
{
    uint32_t retired;
    __asm__ volatile(WITH_REGISTERS("csrr %0, minstret") : "=r"(retired));
    return retired;
}

uint32_t board_instructions(uint32_t ticks)
{
    return ticks;
}

intptr_t board_ask_host(uintptr_t operation, const void *arguments)
{
    register uintptr_t a0 __asm__("a0") = operation;
    register const void *a1 __asm__("a1") = arguments;
    /* The three must be uncompressed and in one page. */
    __asm__ volatile(".balign 16\n.option push\n.option norvc\n"
                     "slli x0, x0, 31\nebreak\nsrai x0, x0, 7\n.option pop"
                     : "+r"(a0)
                     : "r"(a1)
                     : "memory");
    return (intptr_t)a0;
}

__attribute__((aligned(4))) static void fault(void)
{
    harness_exit(FAULT);
}

void board_run(void)
{
    __asm__ volatile(WITH_REGISTERS("csrw mtvec, %0") : : "r"(fault));
    harness_exit(harness());
}

__attribute__((section(".start"), naked)) void board_reset(void)
{
    __asm__ volatile("la sp, board_stack_start\nj board_run");
}
