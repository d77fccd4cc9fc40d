/* A float that is as wide as the processor's vectors, or one wide if it has none.
 *
 * Kernels are written once in this type. Each lane sees the same operations in the
 * same order at any width, so the results are the same. Defining RL_PORTABLE
 * forces plain C.
 *
 * The width is at most one group of lanes, unless a file defines RL_TWO_GROUPS before its
 * includes. Its last value may then be half used, so it steps with RL_EACH_SPAN.
 */
#ifndef RL_WIDE_H
#define RL_WIDE_H

#include "fp.h"

#if defined(RL_PORTABLE) || !(defined(__SSE2__) || defined(__aarch64__)) ||                        \
    !(defined(__clang__) || __GNUC__ >= 9)
#include "wide_plain.h"
#else
#include "wide_vectors.h"
#endif

/* For a kernel that is to be compiled anew for each constant it is called with, but only
 * where there are vectors: elsewhere flash is dearer. */
#if RL_WIDTH > 1
#define RL_INLINE static inline __attribute__((always_inline))
#else
#define RL_INLINE static inline
#endif

/* For a short loop that takes most of a row's time, even in a build for size. */
#if RL_WIDTH == 1 && (defined(__clang__) || __GNUC__ >= 8)
#define RL_UNROLLED _Pragma("GCC unroll 4")
#else
#define RL_UNROLLED
#endif

/* A hint, for processors with caches. */
static inline void rl_prefetch(const void *address, size_t bytes)
{
#if RL_WIDTH > 1
    for (size_t i = 0; i < bytes; i += 64u) {
        __builtin_prefetch((const char *)address + i, 1);
    }
#endif
    (void)address;
    (void)bytes;
}

/* How many wide values hold one group of lanes. */
#define RL_PARTS (RL_WIDTH == 1 ? RL_LANES : 1u)

/* Step through the floats that fall to one of those parts. */
#define RL_EACH_OF_PART(i, part, count) for (size_t i = (part); i < (count); i += RL_LANES)

/* Step through `count` floats of an array that is padded to whole lane groups. */
#define RL_EACH_WIDE(i, count) for (size_t i = 0; i < (count); i += RL_WIDTH)

static inline rl_wide rl_load(const float *from)
{
    return *(const rl_stored_wide *)from;
}
static inline void rl_store(float *to, rl_wide wide)
{
    *(rl_stored_wide *)to = wide;
}

/* The same steps for a file with RL_TWO_GROUPS. In the last, only `half` may be left. The body
 * is compiled for each case, so that neither tests it. */
#if RL_WIDTH == 8
#define RL_EACH_SPAN(i, half, count)                                                               \
    _Pragma("GCC unroll 2") for (size_t i = 0, half = 0; half < 2u;                                \
                                 half++) for (; half ? i < (count) : i + RL_WIDTH <= (count);      \
                                              i = half ? (count) : i + RL_WIDTH)
#else
/* Once it knows that the loop runs, a build for size spends one jump on a step and not two. */
#define RL_EACH_SPAN(i, half, count)                                                               \
    if ((count) > 0)                                                                               \
        for (size_t i = 0, half = 0; i < (count); i += RL_WIDTH)
#endif

/* A half fills both groups. */
RL_TINY_INLINE rl_wide rl_load_span(const float *from, bool half)
{
#if RL_WIDTH == 8
    if (half) {
        return _mm256_broadcast_ps((const void *)from);
    }
#endif
    (void)half;
    return rl_load(from);
}

RL_TINY_INLINE void rl_store_span(float *to, bool half, rl_wide wide)
{
#if RL_WIDTH == 8
    if (half) {
        _mm_storeu_ps(to, _mm256_castps256_ps128(wide));
        return;
    }
#endif
    (void)half;
    rl_store(to, wide);
}

static inline rl_wide rl_wide_flush(rl_wide wide)
{
    return rl_select(rl_wide_abs(wide) < RL_TINY, rl_splat(0.0f), wide);
}

static inline void rl_fill_parts(rl_wide *parts, float value)
{
    for (size_t part = 0; part < RL_PARTS; part++) {
        parts[part] = rl_splat(value);
    }
}

/* Add the next terms of a sum, each to its own lane. */
RL_TINY_INLINE void rl_add_in_turn(rl_wide *parts, bool half, rl_wide terms)
{
    rl_wide sum = parts[0] + terms;
#if RL_WIDTH == 1
    /* The first part moves to the back, so that all can stay in registers. */
    parts[0] = parts[1];
    parts[1] = parts[2];
    parts[2] = parts[3];
#elif RL_WIDTH == 8
    if (!half) {
        sum += _mm256_permute2f128_ps(terms, terms, 1);
    }
#endif
    (void)half;
    parts[RL_PARTS - 1u] = sum;
}

static inline float rl_sum_lanes(const rl_wide *parts)
{
#if RL_WIDTH == 1
    return (parts[0] + parts[2]) + (parts[1] + parts[3]);
#else
    rl_wide sums = parts[0] + rl_swap_pairs(parts[0]);
    return sums[0] + sums[1];
#endif
}

#endif
