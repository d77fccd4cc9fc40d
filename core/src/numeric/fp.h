/* Float functions that give the same bits on every target.
 *
 * They use only +, -, *, / and bit moves, in a fixed order. Every source file
 * includes this header before it does arithmetic.
 */
#ifndef RL_FP_H
#define RL_FP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__FAST_MATH__)
#error "rillet must not be compiled with fast math"
#elif defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "rillet needs NaN: compile with -fno-finite-math-only or, for armclang, -ffp-mode=full"
#elif defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__) && !defined(__STRICT_ANSI__)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#endif

/* Sums run in this many interleaved lanes. The order is part of the format. */
#define RL_LANES 4u

/* Stands for a missing value after screening, so that no NaN reaches a model. */
#define RL_MISSING 0x1p60f

#define RL_TINY 0x1p-50f

#define RL_QUIET_NAN 0x7FC00000ul

#define RL_LN_2 0.693147181f

/* For a function of which a build for size would still make copies. */
#if defined(__GNUC__) && defined(__OPTIMIZE_SIZE__)
#define RL_SHARED __attribute__((noinline, unused))
#define RL_SHARED_INLINE static RL_SHARED
#else
#define RL_SHARED
#define RL_SHARED_INLINE static inline
#endif

/* For a function so small that a call, and a copy in each file, would take more flash. */
#ifdef __GNUC__
#define RL_TINY_INLINE static inline __attribute__((always_inline))
#else
#define RL_TINY_INLINE static inline
#endif

/* Where soft_float.c replaces the compiler's routines: Arm's smallest cores, and RV32 without F. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(RILLET_NO_SOFT_FLOAT) &&                  \
    (defined(__ARM_ARCH_6M__) || defined(__ARM_ARCH_8M_BASE__) ||                                  \
     (defined(__riscv_mul) && __riscv_xlen == 32 && !defined(__riscv_flen) &&                      \
      !defined(__riscv_zfinx)))
#define RL_SOFT_FLOAT
#endif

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

#ifdef RL_SOFT_FLOAT
/* These also draw that file from an archive, before link-time optimisation would miss it. */
float rl_min(float a, float b);
float rl_max(float a, float b);
#else
RL_SHARED_INLINE float rl_min(float a, float b)
{
    return a < b ? a : b;
}

RL_SHARED_INLINE float rl_max(float a, float b)
{
    return a > b ? a : b;
}
#endif

RL_SHARED_INLINE float rl_clamp(float value, float limit)
{
    return rl_max(rl_min(value, limit), -limit);
}

static inline float rl_abs(float value)
{
#ifdef __GNUC__
    return __builtin_fabsf(value);
#else
    return rl_from_bits(rl_bits(value) & 0x7FFFFFFFu);
#endif
}

/* Round tiny values to 0 before they become denormal, where targets can disagree. */
RL_SHARED_INLINE float rl_flush(float value)
{
#ifdef RL_SOFT_FLOAT
    return rl_bits(value) << 1 < rl_bits(RL_TINY) << 1 ? 0.0f : value;
#else
    return rl_abs(value) < RL_TINY ? 0.0f : value;
#endif
}

static inline bool rl_is_finite(float value)
{
    return rl_bits(value) << 1 < 0xFF000000u;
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

#endif
