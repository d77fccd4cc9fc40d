/* QEMU's MPS2 AN386 (Cortex-M4F) and micro:bit (Cortex-M0), at 128 ns an instruction. */
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

#ifdef __ARM_FP

#define COPROCESSOR_ACCESS REGISTER(0xE000ED88u)
#define TIMER_CONTROL REGISTER(0x40000000u)
#define TIMER_VALUE REGISTER(0x40000004u)
#define TIMER_RELOAD REGISTER(0x40000008u)
#define TICKS_PER_MICROSECOND 25u

static void start_devices(void)
{
    COPROCESSOR_ACCESS |= 15u << 20;
    __asm__ volatile("dsb; isb" ::: "memory");
    TIMER_RELOAD = TIMER_VALUE = UINT32_MAX;
    TIMER_CONTROL = 1;
}

uint32_t board_ticks(void)
{
    return ~TIMER_VALUE;
}

#else

#define TIMER_START REGISTER(0x40008000u)
#define TIMER_CAPTURE REGISTER(0x40008040u)
#define TIMER_WIDTH REGISTER(0x40008508u)
#define TIMER_PRESCALER REGISTER(0x40008510u)
#define TIMER_CAPTURED REGISTER(0x40008540u)
#define THIRTY_TWO_BITS 3u
#define TICKS_PER_MICROSECOND 16u

static void start_devices(void)
{
    TIMER_WIDTH = THIRTY_TWO_BITS;
    TIMER_PRESCALER = 0;
    TIMER_START = 1;
}

uint32_t board_ticks(void)
{
    TIMER_CAPTURE = 1;
    return TIMER_CAPTURED;
}

#endif

uint32_t board_instructions(uint32_t ticks)
{
    uint32_t ticks_per_thousand = 128u * TICKS_PER_MICROSECOND;
    return (uint32_t)((1000u * (uint64_t)ticks + ticks_per_thousand / 2u) / ticks_per_thousand);
}

intptr_t board_ask_host(uintptr_t operation, const void *arguments)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return (intptr_t)r0;
}

void board_reset(void)
{
    start_devices();
    harness_exit(harness());
}

static void fault(void)
{
    harness_exit(FAULT);
}

__attribute__((section(".start"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} VECTORS = {board_stack_start, {board_reset, fault, fault}};
