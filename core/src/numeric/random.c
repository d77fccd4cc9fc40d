#include "random.h"

#include "functions.h"

void rl_random_seed(rl_random *random, uint32_t seed)
{
    random->low = rl_scramble(seed);
    random->high = rl_scramble(seed + RL_GOLDEN_RATIO);
}

uint32_t rl_random_next(rl_random *random)
{
    random->low += RL_GOLDEN_RATIO;
    random->high += (uint32_t)(random->low < RL_GOLDEN_RATIO);
    return rl_scramble(rl_scramble(random->low) + random->high);
}

uint32_t rl_random_below(rl_random *random, uint32_t bound)
{
    uint32_t word = rl_random_next(random);
    /* The high half of word * bound, without a 64-bit product. */
    return ((word >> 16) * bound + (((word & 0xFFFFu) * bound) >> 16)) >> 16;
}

void rl_poisson_init(rl_poisson *poisson, float mean)
{
    float mass = rl_exp2(-mean / RL_LN_2);
    float total = 0.0f;
    for (size_t count = 0; count < RL_POISSON_STEPS; count++) {
        total += mass;
        poisson->at_most[count] = (uint16_t)rl_clamp(total * 65536.0f - 0.5f, 65535.0f);
        mass = rl_flush(mass * mean / (float)(count + 1u));
    }
}

uint16_t rl_poisson_draw(const rl_poisson *poisson, rl_random *random)
{
    uint16_t chance = (uint16_t)(rl_random_next(random) >> 16);
    size_t count = 0;
    for (size_t step = RL_POISSON_STEPS / 2u; step > 0; step /= 2u) {
        count += step * (chance > poisson->at_most[count + step - 1u]);
    }
    return (uint16_t)(count + (chance > poisson->at_most[count]));
}
