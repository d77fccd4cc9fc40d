/* Bounding counts and sizes. */
#ifndef RL_INTEGERS_H
#define RL_INTEGERS_H

#include "fp.h"

static inline uint32_t rl_lesser(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static inline uint32_t rl_greater(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

RL_SHARED_INLINE uint32_t rl_within(uint32_t value, uint32_t least, uint32_t most)
{
    return rl_greater(rl_lesser(value, most), least);
}

#endif
