#include "ring.h"

/* Added to a smaller float, 2^23 steps leave its nearest count of steps in the sum's low bits. */
#define ROUNDING_BITS 23

/* Goes through a window in stretches that are stored alike: `values`, or else `steps`. */
typedef struct {
    size_t count;
    const float *values;
    const uint16_t *steps;
    const rl_packed *block;
    size_t length, left, inside; /* Of a block, of the window, and of the block that is behind. */
    const float *recent;
    const rl_packed *first, *end;
} walk;

RL_TINY_INLINE rl_packed *block_after(const void *block, size_t blocks, size_t length)
{
    return (void *)((uintptr_t)block + blocks * (sizeof(rl_packed) + length * sizeof(uint16_t)));
}

static rl_packed *block_at(const rillet_signal *signal, size_t channel, size_t place)
{
    size_t length = signal->block;
    return block_after(signal->recent + signal->channels * length,
                       (channel * signal->window + place) / length, length);
}

RL_TINY_INLINE float step_of(const rl_packed *block)
{
    return rl_from_bits((uint32_t)block->step << 16);
}

RL_TINY_INLINE void begin(walk *w, const rillet_signal *signal, size_t channel)
{
    size_t place = ((const rl_ring *)signal->buffer)->next & (signal->window - 1u);
    w->length = signal->block;
    w->left = signal->window;
    w->inside = place & (w->length - 1u);
    w->recent = signal->recent + channel * w->length;
    w->first = w->end = w->block = NULL;
    if (w->length < w->left) {
        w->first = block_at(signal, channel, 0);
        w->end = block_after(w->first, w->left / w->length, w->length);
        w->block = block_after(w->first, place / w->length, w->length);
    }
}

/* The newest samples do not fill their block yet, and so are never packed. */
RL_TINY_INLINE void look(walk *w)
{
    bool is_newest = w->left < w->length;
    w->count = is_newest ? w->left : w->length - w->inside;
    w->values = is_newest || !w->block ? w->recent + w->inside : NULL;
    w->steps = w->values ? NULL : w->block->steps + w->inside;
}

RL_TINY_INLINE bool advance(walk *w)
{
    if (w->block) {
        w->block = block_after(w->block, 1, w->length);
        w->block = w->block == w->end ? w->first : w->block;
    }
    w->inside = 0;
    return (w->left -= w->count) != 0;
}

RL_TINY_INLINE void widen(float *least, float *most, float value)
{
    if (value < *least) {
        *least = value;
    } else if (value > *most) {
        *most = value;
    }
}

static void pack(const rillet_signal *signal, size_t channel, size_t place)
{
    rl_packed *block = block_at(signal, channel, place);
    const float *first = signal->recent + channel * signal->block, *end = first + signal->block;
    const float *values = first;
    float least = *first, most = least;
    do {
        RL_UNROLLED
        for (size_t i = 0; i < 4u; i++) {
            widen(&least, &most, values[i]);
        }
    } while ((values += 4) != end);
    /* Of the least power of two in which the range rounds to at most 65,535 steps. */
    int32_t exponent = rl_range_exponent((most - least) * 0x1.00008p0f) - 15;
    float rounder = rl_power_of_two(exponent + ROUNDING_BITS);
    block->least = least;
    block->step = (uint16_t)(rl_bits(rl_power_of_two(exponent)) >> 16);
    block->most_steps = (uint16_t)rl_bits((most - least) + rounder);
    uint16_t *steps = block->steps;
    do {
        RL_UNROLLED
        for (size_t i = 0; i < 4u; i++) {
            steps[i] = (uint16_t)rl_bits((first[i] - least) + rounder);
        }
        steps += 4;
    } while ((first += 4) != end);
}

void rl_ring_fill(const rillet_signal *signal, size_t channel, float value)
{
    size_t block = signal->block;
    for (size_t i = 0; i < block; i++) {
        signal->recent[channel * block + i] = value;
    }
    for (size_t place = 0; block < signal->window && place < signal->window; place += block) {
        pack(signal, channel, place);
    }
}

RL_SHARED void rl_ring_pack(const rillet_signal *signal, size_t place)
{
    for (size_t channel = 0; channel < signal->channels; channel++) {
        pack(signal, channel, place);
    }
}

void rl_ring_read(const rillet_signal *signal, size_t channel, rl_extent *extent)
{
    float origin = rl_ring_newest(signal, channel), least = origin, most = origin, total = 0.0f;
    float *to = signal->scratch;
    walk w;
    begin(&w, signal, channel);
    do {
        look(&w);
        float *end = to + w.count;
        if (w.values || w.count < w.length) {
            do {
                float value =
                    w.values ? *w.values++ : w.block->least + (float)*w.steps++ * step_of(w.block);
                widen(&least, &most, value);
                total += *to = value - origin;
            } while (++to != end);
            continue;
        }
        float step = step_of(w.block), base = w.block->least - origin;
        widen(&least, &most, w.block->least);
        widen(&least, &most, w.block->least + (float)w.block->most_steps * step);
        do {
            RL_UNROLLED
            for (size_t i = 0; i < 4u; i++) {
                total += to[i] = base + (float)w.steps[i] * step;
            }
            w.steps += 4;
        } while ((to += 4) != end);
    } while (advance(&w));
    extent->least = least;
    extent->most = most;
    extent->origin = origin;
    extent->total = total;
}

float rl_ring_dot(const rillet_signal *signal, size_t channel, const rl_extent *extent)
{
    float origin = extent->origin, mean = extent->total / (float)signal->window, sum = 0.0f;
    const float *by = signal->scratch;
    walk w;
    begin(&w, signal, channel);
    do {
        look(&w);
        const float *end = by + w.count;
        if (w.values || w.count < w.length) {
            do {
                float value =
                    w.values ? *w.values++ : w.block->least + (float)*w.steps++ * step_of(w.block);
                sum += *by * ((value - origin) - mean);
            } while (++by != end);
            continue;
        }
        float plain = 0.0f, stepped = 0.0f;
        do {
            RL_UNROLLED
            for (size_t i = 0; i < 4u; i++) {
                plain += by[i];
                stepped += by[i] * (float)w.steps[i];
            }
            w.steps += 4;
        } while ((by += 4) != end);
        sum += plain * ((w.block->least - origin) - mean) + stepped * step_of(w.block);
    } while (advance(&w));
    return sum;
}
