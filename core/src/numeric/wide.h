/* A float that is four wide where the processor has vectors, and one wide elsewhere.
 *
 * Kernels are written once in this type. Each lane sees the same operations in the
 * same order at either width, so the results are the same. Defining RL_PORTABLE
 * forces plain C.
 */
#ifndef RL_WIDE_H
#define RL_WIDE_H

#include "fp.h"

#if !defined(RL_PORTABLE) && (defined(__SSE2__) || defined(__aarch64__)) &&                        \
    (defined(__clang__) || __GNUC__ >= 9)

#define RL_WIDTH 4u
typedef float rl_wide __attribute__((vector_size(16)));
typedef int32_t rl_wide_int __attribute__((vector_size(16)));
typedef float rl_stored_wide __attribute__((vector_size(16), aligned(4)));

static inline rl_wide rl_splat(float value)
{
    return (rl_wide){value, value, value, value};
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
    typedef double wide_double __attribute__((vector_size(32), aligned(8)));
    wide_double gap = *(const wide_double *)values - __builtin_convertvector(origin, wide_double);
    return __builtin_convertvector(gap, rl_wide);
}

static inline rl_wide rl_gather(const float *from, const uint32_t *at)
{
    return (rl_wide){from[at[0]], from[at[1]], from[at[2]], from[at[3]]};
}

static inline rl_wide rl_wide_abs(rl_wide wide)
{
    return rl_wide_from_bits(rl_wide_bits(wide) & 0x7FFFFFFF);
}

static inline rl_wide_int rl_is_present(rl_wide wide)
{
    return wide != RL_MISSING;
}

static inline int32_t rl_total(rl_wide_int wide)
{
    return wide[0] + wide[1] + wide[2] + wide[3];
}

typedef int16_t rl_stored_shorts __attribute__((vector_size(8), aligned(2), may_alias));

static inline rl_wide rl_load_shorts(const int16_t *from)
{
    return rl_to_float(__builtin_convertvector(*(const rl_stored_shorts *)from, rl_wide_int));
}

/* For values that fit. */
static inline void rl_store_shorts(int16_t *to, rl_wide_int wide)
{
    *(rl_stored_shorts *)to = __builtin_convertvector(wide, rl_stored_shorts);
}

/* `condition` is the result of a comparison. */
static inline rl_wide rl_select(rl_wide_int condition, rl_wide yes, rl_wide no)
{
    return (rl_wide)((condition & (rl_wide_int)yes) | (~condition & (rl_wide_int)no));
}

#else

#define RL_WIDTH 1u
typedef float rl_wide;
typedef int32_t rl_wide_int;
typedef float rl_stored_wide;

static inline rl_wide rl_splat(float value)
{
    return value;
}
static inline float rl_lane(rl_wide wide, size_t lane)
{
    (void)lane;
    return wide;
}
static inline rl_wide_int rl_wide_bits(rl_wide wide)
{
    return (int32_t)rl_bits(wide);
}
static inline rl_wide rl_wide_from_bits(rl_wide_int bits)
{
    return rl_from_bits((uint32_t)bits);
}
static inline rl_wide rl_to_float(rl_wide_int wide)
{
    return (float)wide;
}
static inline rl_wide_int rl_truncate(rl_wide wide)
{
    return (int32_t)wide;
}

static inline rl_wide rl_subtract_in_double(const double *values, rl_wide origin)
{
    return (float)(*values - (double)origin);
}

static inline rl_wide rl_gather(const float *from, const uint32_t *at)
{
    return from[*at];
}

static inline rl_wide rl_wide_abs(rl_wide wide)
{
    return rl_abs(wide);
}

/* Without a floating-point unit, bits are far cheaper to compare. */
static inline rl_wide_int rl_is_present(rl_wide wide)
{
    return rl_bits(wide) != rl_bits(RL_MISSING);
}

static inline int32_t rl_total(rl_wide_int wide)
{
    return wide;
}

static inline rl_wide rl_load_shorts(const int16_t *from)
{
    return (float)*from;
}

static inline void rl_store_shorts(int16_t *to, rl_wide_int wide)
{
    *to = (int16_t)wide;
}

static inline rl_wide rl_select(rl_wide_int condition, rl_wide yes, rl_wide no)
{
    return condition ? yes : no;
}

#endif

/* For a kernel that is to be compiled anew for each constant it is called with, but only
 * where there are vectors: elsewhere flash is dearer. */
#if RL_WIDTH > 1
#define RL_INLINE static inline __attribute__((always_inline))
#else
#define RL_INLINE static inline
#endif

/* For a function so small that a call, and a copy in each file, would take more flash. */
#ifdef __GNUC__
#define RL_TINY_INLINE static inline __attribute__((always_inline))
#else
#define RL_TINY_INLINE static inline
#endif

/* How many wide values make one group of lanes. */
#define RL_PARTS (RL_LANES / RL_WIDTH)

/* Step through the floats that fall to one of those parts. */
#define RL_EACH_OF_PART(i, part, count)                                                            \
    for (size_t i = (part) * RL_WIDTH; i < (count); i += RL_LANES)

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

static inline rl_wide rl_wide_min(rl_wide a, rl_wide b)
{
#if RL_WIDTH == 4 && defined(__SSE2__)
    return __builtin_ia32_minps(a, b);
#else
    return rl_select(a < b, a, b);
#endif
}

static inline rl_wide rl_wide_max(rl_wide a, rl_wide b)
{
#if RL_WIDTH == 4 && defined(__SSE2__)
    return __builtin_ia32_maxps(a, b);
#else
    return rl_select(a > b, a, b);
#endif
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

/* Add to the first part, and move it to the back, so that all can stay in registers. */
static inline void rl_add_in_turn(rl_wide *parts, rl_wide addend)
{
    rl_wide sum = parts[0] + addend;
#if RL_WIDTH == 1
    parts[0] = parts[1];
    parts[1] = parts[2];
    parts[2] = parts[3];
#endif
    parts[RL_PARTS - 1u] = sum;
}

static inline float rl_part_lane(const rl_wide *parts, size_t lane)
{
    return rl_lane(parts[lane / RL_WIDTH], lane % RL_WIDTH);
}

static inline float rl_sum_lanes(const rl_wide *parts)
{
    return (rl_part_lane(parts, 0) + rl_part_lane(parts, 2)) +
           (rl_part_lane(parts, 1) + rl_part_lane(parts, 3));
}

#endif
