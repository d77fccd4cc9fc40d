/* Float functions that give the same bits on every target.
 *
 * They use only +, -, *, / and bit moves, in a fixed order, and have no
 * branches, so loops over them vectorise. Every source file includes this
 * header before it does arithmetic.
 */
#ifndef RL_FP_H
#define RL_FP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__FAST_MATH__)
#error "rillet must not be compiled with fast math"
#elif defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__) && !defined(__STRICT_ANSI__)
#pragma GCC optimize("fp-contract=off")
#endif

/* Sums run in this many interleaved lanes. The order is part of the format. */
#define RL_LANES 4u

/* GCC would unroll so short a loop before trying to vectorise it, and then fail to. */
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 8
#define RL_EACH_LANE(i) _Pragma("GCC unroll 1") for (size_t i = 0; i < RL_LANES; i++)
#else
#define RL_EACH_LANE(i) for (size_t i = 0; i < RL_LANES; i++)
#endif

/* Stands for a missing value after screening, so that no NaN reaches a model. */
#define RL_MISSING 0x1p60f

#define RL_LN_2 0.693147181f

static inline uint32_t rl_pad_to_lanes(uint32_t count)
{
    return (count + RL_LANES - 1u) & ~(uint32_t)(RL_LANES - 1u);
}

static inline uint32_t rl_bits(float value)
{
    union {
        float value;
        uint32_t bits;
    } both = {.value = value};
    return both.bits;
}

static inline float rl_from_bits(uint32_t bits)
{
    union {
        float value;
        uint32_t bits;
    } both = {.bits = bits};
    return both.value;
}

static inline float rl_min(float a, float b)
{
    return a < b ? a : b;
}

static inline float rl_max(float a, float b)
{
    return a > b ? a : b;
}

static inline float rl_clamp(float value, float limit)
{
    return rl_max(rl_min(value, limit), -limit);
}

static inline float rl_abs(float value)
{
    return rl_from_bits(rl_bits(value) & 0x7FFFFFFFu);
}

/* Round tiny values to 0 before they become denormal, where targets can disagree. */
static inline float rl_flush(float value)
{
    return rl_abs(value) < 0x1p-50f ? 0.0f : value;
}

/* For a positive value: floor(log2(value)), and the value without that power of two. */
static inline int32_t rl_exponent(float value)
{
    return (int32_t)(rl_bits(value) >> 23) - 127;
}

static inline float rl_mantissa(float value)
{
    return rl_from_bits((rl_bits(value) & 0x007FFFFFu) | 0x3F800000u);
}

/* For an exponent from -126 to 127. */
static inline float rl_power_of_two(int32_t exponent)
{
    return rl_from_bits((uint32_t)(exponent + 127) << 23);
}

/* For a value that is not negative; 0 gives -127. Absolute error below 1e-6 near 1. */
static inline float rl_log2(float value)
{
    /* Centre the mantissa on 1, where the series for atanh converges fastest. */
    const uint32_t root_of_half = 0x3F3504F3u;
    uint32_t shifted = rl_bits(value) + (0x3F800000u - root_of_half);
    float exponent = (float)((int32_t)(shifted >> 23) - 127);
    float mantissa = rl_from_bits((shifted & 0x007FFFFFu) + root_of_half);
    float t = (mantissa - 1.0f) / (mantissa + 1.0f);
    float square = t * t;
    return exponent +
           t * (2.88539008f + square * (0.961796694f + square * (0.577078f + square * 0.4226f)));
}

static inline float rl_ln(float value)
{
    return rl_log2(value) * RL_LN_2;
}

/* For a value from -126 to 0. Relative error below 4e-6. */
static inline float rl_exp2(float value)
{
    int32_t whole = (int32_t)(value - 0.5f);
    float t = (value - (float)whole) * RL_LN_2;
    float tail = 0.166666667f + t * (0.0416666667f + t * 0.00833333333f);
    return (1.0f + t * (1.0f + t * (0.5f + t * tail))) * rl_power_of_two(whole);
}

/* 1 / sqrt(value), for a positive value. Relative error below 5e-6. */
static inline float rl_inverse_root(float value)
{
    float half = 0.5f * value;
    float guess = rl_from_bits(0x5F375A86u - (rl_bits(value) >> 1));
    guess *= 1.5f - half * guess * guess;
    return guess * (1.5f - half * guess * guess);
}

/* The standard normal distribution function (Abramowitz and Stegun, 7.1.28). */
static inline float rl_normal_cdf(float deviations)
{
    float x = rl_min(rl_abs(deviations) * 0.707106781f, 5.0f);
    float high = 0.0001520143f + x * (0.0002765672f + x * 0.0000430638f);
    float base = 1.0f + x * (0.0705230784f + x * (0.0422820123f + x * (0.0092705272f + x * high)));
    base *= base;
    base *= base;
    base *= base;
    float tail = 0.5f / (base * base);
    return deviations < 0.0f ? tail : 1.0f - tail;
}

#endif
