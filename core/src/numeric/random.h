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

void rl_random_seed(rl_random *random, uint32_t seed);

uint32_t rl_random_next(rl_random *random);

/* Uniform below `bound`, which is at most 2^16. */
uint32_t rl_random_below(rl_random *random, uint32_t bound);

void rl_poisson_init(rl_poisson *poisson, float mean);

uint16_t rl_poisson_draw(const rl_poisson *poisson, rl_random *random);

#endif
