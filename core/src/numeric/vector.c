/* These are not in the header, where a build for size would keep a copy for each file. */
#include "vector.h"

void rl_fill(float *values, size_t count, float value)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = value;
    }
}

void rl_copy(float *restrict to, const float *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i];
    }
}

void rl_fill_lanes(float *values, size_t count, float value)
{
    for (const float *end = values + count; values < end; values += RL_LANES) {
        values[0] = values[1] = values[2] = values[3] = value;
    }
}

void rl_copy_lanes(float *to, const float *from, size_t count)
{
    RL_EACH_WIDE (i, count) {
        rl_store(to + i, rl_load(from + i));
    }
}

void rl_merge_sums(float *to, const float *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[i] = rl_clamp(to[i] + from[i], RL_MOST_WEIGHT);
    }
}

float rl_sum(const float *values, size_t count)
{
    float total = 0.0f;
    for (size_t i = 0; i < count; i++) {
        total += values[i];
    }
    return total;
}

uint16_t rl_argmax(const float *values, size_t count)
{
    size_t best = 0;
    float greatest = values[0];
    for (size_t i = 1; i < count; i++) {
        best = values[i] > greatest ? i : best;
        greatest = rl_max(values[i], greatest);
    }
    return (uint16_t)best;
}

void rl_scale(float *values, size_t count, float factor)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = rl_flush(values[i] * factor);
    }
}

void rl_halve(float *values, size_t count)
{
    rl_scale(values, count, 0.5f);
}

bool rl_all_within(const float *values, size_t count, float least, float most)
{
    bool within = true;
    for (size_t i = 0; i < count; i++) {
        within &= values[i] >= least && values[i] <= most;
    }
    return within;
}

bool rl_are_weights(const float *values, size_t count)
{
    return rl_all_within(values, count, 0.0f, RL_MOST_WEIGHT);
}
