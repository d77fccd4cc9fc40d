/* Moments, band shares and correlations, none of which depends on a channel's unit. */
#include "window.h"

#include "../numeric/functions.h"
#include "ring.h"

/* Keeps the logarithm of an empty band finite. A flat channel has it as its variance too. */
#define FLOOR 1e-12f
#define LN_FLOOR -27.6310211f

/* A smaller range counts as flat, before denormals can show in it. */
#define LEAST_EXPONENT -64

/* Within this power of two either way, a range's fourth power neither overflows nor vanishes. */
#define SAFE_EXPONENT 20

/* The power of two by which a channel's samples are divided in the scratch. */
static int32_t unit_of(const rl_extent *extent)
{
    int32_t exponent = rl_range_exponent(extent->most - extent->least);
    return exponent < -SAFE_EXPONENT || exponent > SAFE_EXPONENT ? exponent : 0;
}

/* Fill in a channel's moments, and leave its samples in the scratch in that unit, with mean 0.
 * Gives one over their standard deviation there, or 0 if they are flat. */
static float moments(const rillet_signal *signal, const rl_extent *extent, float *features)
{
    int32_t exponent = unit_of(extent);
    features[RL_MINIMUM] = rl_flush(extent->least);
    features[RL_MAXIMUM] = rl_flush(extent->most);
    float scale = rl_power_of_two(-exponent), share = 1.0f / (float)signal->window;
    float *x = signal->scratch, *end = x + signal->window;
    for (float *each = x; exponent && each != end; each++) {
        *each *= scale;
    }
    float mean = extent->total * scale * share, second = 0.0f, third = 0.0f, fourth = 0.0f;
    do {
        RL_UNROLLED
        for (size_t i = 0; i < 4u; i++) {
            float z = x[i] -= mean, square = z * z;
            second += square;
            third += square * z;
            fourth += square * square;
        }
    } while ((x += 4) != end);
    second *= share;
    /* Only a damaged ring can fail the other two without being flat. */
    if (exponent < LEAST_EXPONENT || !(second > 0x1p-60f) || !rl_is_finite(fourth)) {
        features[RL_LOG_STD] = 0.5f * LN_FLOOR;
        features[RL_SKEW] = 0.0f;
        return 0.0f;
    }
    float per_deviation = rl_inverse_root(second);
    features[RL_LOG_STD] = (0.5f * rl_log2(second) + (float)exponent) * RL_LN_2;
    features[RL_SKEW] = rl_flush(third * share / second * per_deviation);
    features[RL_LOG_KURTOSIS] = rl_ln(fourth * share / (second * second));
    return per_deviation;
}

/* Of the channel in the scratch with an earlier one. */
static float correlation(const rillet_signal *signal, size_t other, const rl_extent *extent,
                         float per_deviations)
{
    if (!(per_deviations > 0.0f)) {
        return 0.0f;
    }
    float scale = rl_power_of_two(-unit_of(extent));
    float covariance = rl_ring_dot(signal, other, extent) * scale / (float)signal->window;
    return rl_flush(covariance * per_deviations);
}

static void bands(const rillet_signal *signal, float *shares)
{
    float total = RL_TINY * RL_TINY;
    rl_band_energies(signal->scratch, signal->window, shares);
    for (size_t band = 0; band < RL_BANDS; band++) {
        total += shares[band];
    }
    for (size_t band = 0; band < RL_BANDS; band++) {
        shares[band] = rl_ln(shares[band] / total + FLOOR);
    }
}

RL_SHARED void rl_window_features(const rillet_signal *signal)
{
    const rl_ring *ring = signal->buffer;
    size_t channels = signal->channels;
    float *features = signal->scratch + signal->window, missing = rl_from_bits(RL_QUIET_NAN);
    float *pair = features + channels * RL_CHANNEL_FEATURES;
    rl_extent extents[RL_MOST_CORRELATED];
    float per_deviations[RL_MOST_CORRELATED];
    for (size_t channel = 0; channel < channels; channel++, features += RL_CHANNEL_FEATURES) {
        size_t own = channel % RL_MOST_CORRELATED;
        bool is_there = ring->lives[channel] != 0;
        for (size_t j = 0; j < RL_CHANNEL_FEATURES; j++) {
            features[j] = is_there ? LN_FLOOR : missing;
        }
        per_deviations[own] = 0.0f;
        if (is_there) {
            rl_ring_read(signal, channel, extents + own);
            per_deviations[own] = moments(signal, extents + own, features);
        }
        for (size_t other = 0; channels <= RL_MOST_CORRELATED && other < channel; other++) {
            float both = per_deviations[own] * per_deviations[other];
            *pair++ = is_there && ring->lives[other]
                          ? correlation(signal, other, extents + other, both)
                          : missing;
        }
        if (per_deviations[own] > 0.0f) {
            bands(signal, features + RL_FIRST_BAND);
        }
    }
}
