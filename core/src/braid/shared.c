/* The small sums that all parts share. They are not inline, to spare flash. */
#include "state.h"

float rl_root(float value)
{
    return value * rl_inverse_root(value);
}

float rl_unit_clamp(float value)
{
    return rl_min(rl_max(value, 0.0f), 1.0f);
}

void rl_blend(float *mean, float value, float rate)
{
    *mean = rl_flush(*mean + rate * (value - *mean));
}

float rl_rate(uint32_t count, uint32_t longest)
{
    return 1.0f / (float)rl_within(count, 1, longest);
}

uint32_t rl_draw_below(const rl_braid *braid, uint32_t bound)
{
    return rl_random_below(&braid->call->header->random, bound);
}

bool rl_by_chance(const rl_braid *braid, float chance)
{
    return (float)rl_random_next(&braid->call->header->random) * 0x1p-32f < chance;
}

float rl_step_factor(const rl_braid *braid)
{
    return rl_inverse_root(1.0f + (float)braid->state->calm_rows * 0.001f);
}

uint32_t rl_rows_so_far(const rl_braid *braid)
{
    const rl_count *rows = &braid->call->header->rows_learned;
    return rows->high || rows->low == UINT32_MAX ? UINT32_MAX : rows->low + 1u;
}
