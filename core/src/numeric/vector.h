/* Small operations on arrays of class scores. */
#ifndef RL_VECTOR_H
#define RL_VECTOR_H

#include "wide.h"

static inline void rl_fill(float *values, size_t count, float value)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = value;
    }
}

static inline void rl_copy(float *restrict to, const float *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i];
    }
}

/* These two are for counts in whole lane groups. */
static inline void rl_fill_lanes(float *values, size_t count, float value)
{
    RL_EACH_WIDE (i, count) {
        rl_store(values + i, rl_splat(value));
    }
}

static inline void rl_copy_lanes(float *to, const float *from, size_t count)
{
    RL_EACH_WIDE (i, count) {
        rl_store(to + i, rl_load(from + i));
    }
}

static inline void rl_scale(float *values, size_t count, float factor)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = rl_flush(values[i] * factor);
    }
}

static inline void rl_halve(float *values, size_t count)
{
    rl_scale(values, count, 0.5f);
}

static inline float rl_sum(const float *values, size_t count)
{
    float total = 0.0f;
    for (size_t i = 0; i < count; i++) {
        total += values[i];
    }
    return total;
}

/* Whether all the values lie from `least` to `most`. No NaN does. */
static inline bool rl_all_within(const float *values, size_t count, float least, float most)
{
    bool within = true;
    for (size_t i = 0; i < count; i++) {
        within &= values[i] >= least && values[i] <= most;
    }
    return within;
}

/* Whether all the values could be sums of rows' weights. */
static inline bool rl_are_weights(const float *values, size_t count)
{
    return rl_all_within(values, count, 0.0f, 0x1p72f);
}

/* The position of the greatest of at least one value; ties go to the first. */
static inline uint16_t rl_argmax(const float *values, size_t count)
{
    size_t best = 0;
    float greatest = values[0];
    for (size_t i = 1; i < count; i++) {
        best = values[i] > greatest ? i : best;
        greatest = rl_max(values[i], greatest);
    }
    return (uint16_t)best;
}

#endif
