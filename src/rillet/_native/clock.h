/* Clocks for timing every row. A row can take less time than asking the system
 * twice, so rows are timed in cheap ticks, which are then scaled to nanoseconds. */
#ifndef RILLET_CLOCK_H
#define RILLET_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_nanoseconds(void)
{
    struct timespec now;
#ifdef CLOCK_MONOTONIC
    clock_gettime(CLOCK_MONOTONIC, &now);
#else
    timespec_get(&now, TIME_UTC);
#endif
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_ticks(void)
{
#if defined(__x86_64__) && defined(__GNUC__)
    return __builtin_ia32_rdtsc();
#else
    return clock_nanoseconds();
#endif
}

#endif
