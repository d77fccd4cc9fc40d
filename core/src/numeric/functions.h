/* Logarithms, exponentials and the normal distribution, without libm or branches. */
#ifndef RL_FUNCTIONS_H
#define RL_FUNCTIONS_H

#include "wide.h"

static inline rl_wide rl_log2_series(rl_wide value)
{
    /* Centre the mantissa on 1, where the series for atanh converges fastest. */
    const int32_t root_of_half = 0x3F3504F3;
    rl_wide_int shifted = (rl_wide_bits(value) & 0x7FFFFFFF) + (0x3F800000 - root_of_half);
    rl_wide mantissa = rl_wide_from_bits((shifted & 0x007FFFFF) + root_of_half);
    rl_wide t = (mantissa - 1.0f) / (mantissa + 1.0f);
    rl_wide square = t * t;
    return rl_to_float((shifted >> 23) - 127) +
           t * (2.88539129f + square * (0.961470632f + square * 0.598973886f));
}

/* For a finite value that is not negative; 0 gives -127. Absolute error below 1e-6 near 1. */
float rl_log2(float value);

static inline rl_wide rl_wide_log2(rl_wide value)
{
#if RL_WIDTH == 1
    return rl_log2(value);
#else
    return rl_log2_series(value);
#endif
}

/* 1 / sqrt(value), for a positive value. Relative error below 5e-6. */
float rl_inverse_root(float value);

/* The same within 4%, which is enough for the size of a step. */
static inline float rl_rough_inverse_root(float value)
{
    return rl_from_bits(0x5F375A86u - (rl_bits(value) >> 1));
}

/* The natural logarithm within 0.06: a positive float's bits, which are linear in each octave. */
static inline rl_wide rl_rough_ln(rl_wide value)
{
    return rl_to_float((rl_wide_bits(value) & 0x7FFFFFFF) - 0x3F800000) * (RL_LN_2 * 0x1p-23f);
}

/* For a value from -126 to 0. Relative error below 4e-6. */
static inline rl_wide rl_exp2_series(rl_wide value)
{
    rl_wide_int whole = rl_truncate(value - 0.5f);
    rl_wide t = (value - rl_to_float(whole)) * RL_LN_2;
    rl_wide square = t * t;
    rl_wide tail = (0.5f + t * 0.166666667f) + square * (0.0416666667f + t * 0.00833333333f);
    return ((1.0f + t) + square * tail) * rl_wide_from_bits((whole + 127) << 23);
}

float rl_exp2(float value);

static inline rl_wide rl_wide_exp2(rl_wide value)
{
#if RL_WIDTH == 1
    return rl_exp2(value);
#else
    return rl_exp2_series(value);
#endif
}

/* The standard normal distribution function, within 3e-4 (Abramowitz and Stegun, 7.1.27). */
static inline rl_wide rl_normal_cdf(rl_wide deviations)
{
    rl_wide x = rl_wide_min(rl_wide_abs(deviations), rl_splat(16.0f));
    rl_wide base = 1.0f + x * (0.196854f + x * (0.115194f + x * (0.000344f + x * 0.019527f)));
    base *= base;
    rl_wide tail = 0.5f / (base * base);
    return rl_select(deviations < 0.0f, tail, 1.0f - tail);
}

/* A long product of positive factors. Multiplying mantissas and adding exponents
 * cannot overflow, and needs one logarithm rather than one for each factor. */
typedef struct {
    rl_wide mantissa;
    rl_wide_int exponent;
} rl_product;

static inline void rl_product_begin(rl_product *product)
{
    product->mantissa = rl_splat(1.0f);
    product->exponent = rl_wide_bits(rl_splat(0.0f));
}

static inline void rl_product_multiply(rl_product *product, rl_wide factors)
{
    rl_wide_int bits = rl_wide_bits(product->mantissa * factors);
    product->mantissa = rl_wide_from_bits((bits & 0x007FFFFF) | 0x3F800000);
    product->exponent += (bits >> 23) - 127;
}

static inline rl_wide rl_product_log2(const rl_product *product)
{
    return rl_to_float(product->exponent) + rl_wide_log2(product->mantissa);
}

static inline float rl_ln(float value)
{
    return rl_log2(value) * RL_LN_2;
}

#endif
