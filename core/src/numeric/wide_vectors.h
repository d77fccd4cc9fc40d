/* The wide type in SSE2, AVX2 or NEON. See wide.h. */
#ifndef RL_WIDE_VECTORS_H
#define RL_WIDE_VECTORS_H

#include "fp.h"

#if defined(__AVX2__) && defined(__x86_64__) && __STDC_HOSTED__
#define RL_AVX2
/* Not immintrin.h, which takes longer to compile than most files do. */
#include <smmintrin.h>
#endif

#if defined(RL_AVX2) && defined(RL_TWO_GROUPS)
#include <immintrin.h>
#define RL_WIDTH 8u
#define RL_OF_LANES(each) {each(0), each(1), each(2), each(3), each(4), each(5), each(6), each(7)}
#define RL_X86(operation) __builtin_ia32_##operation##256
#else
#define RL_WIDTH 4u
#define RL_OF_LANES(each) {each(0), each(1), each(2), each(3)}
#define RL_X86(operation) __builtin_ia32_##operation
#endif

typedef float rl_wide __attribute__((vector_size(4 * RL_WIDTH)));
typedef int32_t rl_wide_int __attribute__((vector_size(4 * RL_WIDTH)));
typedef float rl_stored_wide __attribute__((vector_size(4 * RL_WIDTH), aligned(4)));

static inline rl_wide rl_splat(float value)
{
#define RL_SAME(lane) value
    return (rl_wide)RL_OF_LANES(RL_SAME);
}
static inline float rl_lane(rl_wide wide, size_t lane)
{
    return wide[lane];
}
static inline rl_wide_int rl_wide_bits(rl_wide wide)
{
    return (rl_wide_int)wide;
}
static inline rl_wide rl_wide_from_bits(rl_wide_int bits)
{
    return (rl_wide)bits;
}
static inline rl_wide rl_to_float(rl_wide_int wide)
{
    return __builtin_convertvector(wide, rl_wide);
}
static inline rl_wide_int rl_truncate(rl_wide wide)
{
    return __builtin_convertvector(wide, rl_wide_int);
}

static inline rl_wide rl_subtract_in_double(const double *values, rl_wide origin)
{
    typedef double wide_double __attribute__((vector_size(8 * RL_WIDTH), aligned(8)));
    wide_double gap = *(const wide_double *)values - __builtin_convertvector(origin, wide_double);
    return __builtin_convertvector(gap, rl_wide);
}

static inline rl_wide rl_gather(const float *from, const uint32_t *at)
{
#define RL_GATHERED(lane) from[at[lane]]
    return (rl_wide)RL_OF_LANES(RL_GATHERED);
}

static inline rl_wide rl_gather_short(const float *from, const uint16_t *at)
{
    return (rl_wide)RL_OF_LANES(RL_GATHERED);
}

static inline rl_wide rl_wide_abs(rl_wide wide)
{
    return rl_wide_from_bits(rl_wide_bits(wide) & 0x7FFFFFFF);
}

static inline rl_wide_int rl_is_present(rl_wide wide)
{
    return wide != RL_MISSING;
}

/* `condition` is the result of a comparison, here and below. */
static inline bool rl_any(rl_wide_int condition)
{
#ifdef __SSE2__
    return RL_X86(movmskps)((rl_wide)condition) != 0;
#else
    return (condition[0] | condition[1] | condition[2] | condition[3]) != 0;
#endif
}

typedef int16_t rl_stored_shorts __attribute__((vector_size(2 * RL_WIDTH), aligned(2), may_alias));

static inline rl_wide rl_load_shorts(const int16_t *from)
{
#if defined(RL_AVX2) && RL_WIDTH == 4
    return _mm_cvtepi32_ps(_mm_cvtepi16_epi32(_mm_loadl_epi64((const void *)from)));
#else
    return rl_to_float(__builtin_convertvector(*(const rl_stored_shorts *)from, rl_wide_int));
#endif
}

/* For values that fit. */
static inline void rl_store_shorts(int16_t *to, rl_wide_int wide)
{
#if defined(RL_AVX2) && RL_WIDTH == 4
    _mm_storel_epi64((void *)to, _mm_packs_epi32((__m128i)wide, (__m128i)wide));
#else
    *(rl_stored_shorts *)to = __builtin_convertvector(wide, rl_stored_shorts);
#endif
}

static inline rl_wide rl_select(rl_wide_int condition, rl_wide yes, rl_wide no)
{
    return (rl_wide)((condition & (rl_wide_int)yes) | (~condition & (rl_wide_int)no));
}

static inline rl_wide rl_wide_min(rl_wide a, rl_wide b)
{
#ifdef __SSE2__
    return RL_X86(minps)(a, b);
#else
    return rl_select(a < b, a, b);
#endif
}

static inline rl_wide rl_wide_max(rl_wide a, rl_wide b)
{
#ifdef __SSE2__
    return RL_X86(maxps)(a, b);
#else
    return rl_select(a > b, a, b);
#endif
}

/* Within each group, exchange the first two lanes with the last two. */
static inline rl_wide rl_swap_pairs(rl_wide wide)
{
#define RL_SWAPPED(lane) wide[(lane) ^ 2]
    return (rl_wide)RL_OF_LANES(RL_SWAPPED);
}

#endif
