/* A front end's buffer, and taking a sample. */
#include "../model/model.h"
#include "ring.h"
#include "window.h"

/* A shorter window would gain nothing from packing. */
#define LEAST_COMPACT_WINDOW 64u

/* A sample's bits without its sign are below this. */
#define TOO_LARGE ((uint32_t)(127 + RL_SAMPLE_EXPONENT) << 24)

/* Near the root of twice the window, where the recent floats and the blocks' heads cost least. */
static uint16_t block_of(const rillet_signal_config *config)
{
    uint16_t block = config->window;
    while (config->compact && config->window >= LEAST_COMPACT_WINDOW &&
           (uint32_t)block * block > 2ul * config->window) {
        block /= 2u;
    }
    return block;
}

static uint32_t head_bytes(const rillet_signal_config *config)
{
    return (uint32_t)sizeof(rl_ring) + (config->channels + 1u) / 2u * 4u;
}

/* All that comes before the scratch. */
static uint32_t ring_bytes(const rillet_signal_config *config)
{
    uint32_t block = block_of(config), window = config->window;
    uint32_t packed =
        block < window ? 2u * window + window / block * (uint32_t)sizeof(rl_packed) : 0u;
    return head_bytes(config) + config->channels * (4u * block + packed);
}

uint16_t rillet_signal_features(const rillet_signal_config *config)
{
    if (!config || config->channels > RILLET_SIGNAL_MAX_CHANNELS ||
        config->window < RILLET_SIGNAL_MIN_WINDOW || config->window > RILLET_SIGNAL_MAX_WINDOW ||
        (config->window & (config->window - 1u)) || !config->hop || config->hop > config->window) {
        return 0;
    }
    unsigned channels = config->channels;
    unsigned pairs = channels <= RL_MOST_CORRELATED ? channels * (channels - 1u) / 2u : 0u;
    return (uint16_t)(channels * RL_CHANNEL_FEATURES + pairs);
}

uint32_t rillet_signal_bytes(const rillet_signal_config *config)
{
    uint32_t features = rillet_signal_features(config);
    return features ? rl_round_to_grain(ring_bytes(config) + 4u * (config->window + features)) : 0u;
}

rillet_status rillet_signal_start(rillet_signal *signal, const rillet_signal_config *config,
                                  void *buffer, size_t bytes)
{
    uint32_t needed = rillet_signal_bytes(config);
    if (!signal || !needed || !rl_is_aligned(buffer)) {
        return RILLET_BAD_ARGUMENT;
    }
    if (bytes < needed) {
        return RILLET_NO_MEMORY;
    }
    rl_zero(buffer, needed);
    signal->channels = config->channels;
    signal->window = config->window;
    signal->hop = config->hop;
    signal->block = block_of(config);
    signal->buffer = buffer;
    signal->recent = (float *)buffer + head_bytes(config) / 4u;
    signal->scratch = (float *)buffer + ring_bytes(config) / 4u;
    signal->features = signal->scratch + config->window;
    signal->label = RILLET_NO_LABEL;
    return RILLET_OK;
}

/* For the rest of a sample, from a value that is missing or is its channel's first in the window.
 */
RL_SHARED static void bridge(const rillet_signal *signal, const float *rest, size_t channel)
{
    rl_ring *ring = signal->buffer;
    for (size_t block = signal->block; channel < signal->channels; channel++) {
        uint16_t *life = ring->lives + channel;
        float value = *rest++;
        bool is_missing = rl_bits(value) << 1 >= TOO_LARGE;
        /* It stands in for the missing ones before it. A recording's first sample has none. */
        if (!is_missing && !*life && ring->run) {
            rl_ring_fill(signal, channel, value);
        }
        *life = is_missing ? (uint16_t)(*life - (*life != 0)) : signal->window;
        signal->recent[channel * block + (ring->next & (block - 1u))] =
            is_missing ? rl_ring_newest(signal, channel) : value;
    }
}

rillet_status rillet_signal_push(rillet_signal *signal, const float *sample, size_t channels,
                                 uint16_t label)
{
    if (!signal || !signal->buffer || !sample || channels != signal->channels) {
        return RILLET_BAD_ARGUMENT;
    }
    rl_ring *ring = signal->buffer;
    size_t window = signal->window, block = signal->block, next = ring->next;
    float *to = signal->recent + (next & (block - 1u));
    uint16_t *life = ring->lives, *end = life + channels;
    do {
        if (rl_bits(*sample) << 1 >= TOO_LARGE || !*life) {
            bridge(signal, sample, (size_t)(life - ring->lives));
            break;
        }
        *life = (uint16_t)window;
        *to = *sample++;
        to += block;
    } while (++life != end);
    ring->next = (uint16_t)(next + 1u);
    if (!((next + 1u) & (block - 1u)) && block < window) {
        rl_ring_pack(signal, next & (window - 1u));
    }
    if (label != ring->label) {
        ring->label = label;
        ring->run = 1;
    } else if (ring->run < window) {
        ring->run++;
    }
    if (++ring->waited < window) {
        return RILLET_OK;
    }
    ring->waited = (uint16_t)(window - signal->hop);
    signal->label = ring->run == window ? label : RILLET_NO_LABEL;
    rl_window_features(signal);
    return RILLET_WINDOW_READY;
}
