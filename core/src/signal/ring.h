/* The latest window of each channel's samples.
 *
 *   head | lives | recent | blocks | scratch | features
 *
 * A sample goes to its channel's `recent` floats. In a plain ring those are the whole window. In
 * a compact one they are a short block, which is packed once it is full, as 16-bit steps above its
 * own minimum. So no scale is chosen in advance, no value is clipped, and a spike costs only its
 * own block any precision.
 *
 * All zeros is an empty ring, and any bytes at all are safe to go on from.
 */
#ifndef RL_RING_H
#define RL_RING_H

#include "../numeric/wide.h"
#include "rillet.h"

/* A sample's size is below 2 to the power of this, so that no sum of them overflows. */
#define RL_SAMPLE_EXPONENT 80

typedef struct {
    uint16_t next;       /* Counts the samples. Its low bits are the oldest one's place. */
    uint16_t waited;     /* A window is due when this reaches its length. */
    uint16_t label, run; /* The latest sample's, and how many in the window have had it since. */
    /* For each channel, in how many more samples its last real value leaves the window. */
    uint16_t lives[];
} rl_ring;

typedef struct {
    float least;
    uint16_t step; /* The upper half of a float, which holds all of a power of two. */
    uint16_t most_steps;
    uint16_t steps[];
} rl_packed;

/* What a channel's window holds. `total` is the sum of the samples' distances above `origin`. */
typedef struct {
    float least, most, origin, total;
} rl_extent;

/* The power of two by which a range lies from 1 to 2. Bounded, so that either is a normal float. */
static inline int32_t rl_range_exponent(float range)
{
    int32_t exponent = (int32_t)(rl_bits(range) >> 23 & 0xFFu) - 127, most = RL_SAMPLE_EXPONENT + 2;
    return exponent < -most ? -most : exponent > most ? most : exponent;
}

static inline float rl_ring_newest(const rillet_signal *signal, size_t channel)
{
    size_t block = signal->block, next = ((const rl_ring *)signal->buffer)->next;
    return signal->recent[channel * block + ((next - 1u) & (block - 1u))];
}

/* Make a channel's whole ring this value. */
void rl_ring_fill(const rillet_signal *signal, size_t channel, float value);

/* Pack the full `recent` floats of a compact ring, whose last has this place. */
void rl_ring_pack(const rillet_signal *signal, size_t place);

/* Write a channel's samples to the scratch, the oldest first, as distances above the newest.
 * That keeps an offset from costing the sums their digits. */
void rl_ring_read(const rillet_signal *signal, size_t channel, rl_extent *extent);

/* The sum of the scratch's values times the distances of a channel's samples above its mean. */
float rl_ring_dot(const rillet_signal *signal, size_t channel, const rl_extent *extent);

#endif
