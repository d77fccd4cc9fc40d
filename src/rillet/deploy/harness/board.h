/* What the harness needs from an emulated board. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

/* From the linker script. */
extern uint32_t board_stack_end[], board_stack_start[], board_free_memory[];

/* The program, which the board starts. Its result is the emulator's exit status. */
int harness(void);

/* Stop the emulator. A processor fault does so with FAULT. */
#define FAULT 3
void harness_exit(int status);

/* A semihosting call. */
intptr_t board_ask_host(uintptr_t operation, const void *arguments);

/* A clock that the emulator advances by a fixed amount for each instruction. It wraps. */
uint32_t board_ticks(void);
uint32_t board_instructions(uint32_t ticks);

/* Must be inlined, so that it is the caller's. */
static inline __attribute__((always_inline)) uint32_t *board_stack_pointer(void)
{
    uint32_t *pointer;
#ifdef __riscv
    __asm__ volatile("mv %0, sp" : "=r"(pointer));
#else
    __asm__ volatile("mov %0, sp" : "=r"(pointer));
#endif
    return pointer;
}

#endif
