#include "functions.h"

float rl_log2(float value)
{
    return rl_lane(rl_log2_series(rl_splat(value)), 0);
}

float rl_exp2(float value)
{
    return rl_lane(rl_exp2_series(rl_splat(value)), 0);
}

float rl_inverse_root(float value)
{
    float half = 0.5f * value;
    float guess = rl_rough_inverse_root(value);
    guess *= 1.5f - half * guess * guess;
    return guess * (1.5f - half * guess * guess);
}
