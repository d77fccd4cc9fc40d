/* The wide type as one float. See wide.h. */
#ifndef RL_WIDE_PLAIN_H
#define RL_WIDE_PLAIN_H

#include "fp.h"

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

static inline rl_wide rl_gather_short(const float *from, const uint16_t *at)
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

static inline bool rl_any(rl_wide_int condition)
{
    return condition != 0;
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

static inline rl_wide rl_wide_min(rl_wide a, rl_wide b)
{
    return a < b ? a : b;
}

static inline rl_wide rl_wide_max(rl_wide a, rl_wide b)
{
    return a > b ? a : b;
}

#endif
