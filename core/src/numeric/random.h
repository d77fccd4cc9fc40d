/* Random numbers from 32-bit arithmetic alone. */
#ifndef RL_RANDOM_H
#define RL_RANDOM_H

#include "fp.h"

/* A two-word counter, hashed on the way out. */
typedef struct {
    uint32_t low, high;
} rl_random;

#define RL_POISSON_STEPS 32u

/* The Poisson distribution function, in 65,536ths less one. */
typedef struct {
    uint16_t at_most[RL_POISSON_STEPS];
} rl_poisson;

#define RL_GOLDEN_RATIO 0x9E3779B9u

/* The avalanche step of MurmurHash3. */
static inline uint32_t rl_scramble(uint32_t word)
{
    word = (word ^ (word >> 16)) * 0x85EBCA6Bu;
    word = (word ^ (word >> 13)) * 0xC2B2AE35u;
    return word ^ (word >> 16);
}

void rl_random_seed(rl_random *random, uint32_t seed);

uint32_t rl_random_next(rl_random *random);

/* Uniform below `bound`, which is at most 2^16. */
uint32_t rl_random_below(rl_random *random, uint32_t bound);

void rl_poisson_init(rl_poisson *poisson, float mean);

uint16_t rl_poisson_draw(const rl_poisson *poisson, rl_random *random);

#endif
