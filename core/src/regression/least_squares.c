#include "least_squares.h"

#include "../numeric/vector.h"

/* In standard deviations. A row that is further out teaches as one that is this far. */
#define FAR 8.0f
#define LEAST_VARIANCE 0.035f

/* A prediction reaches this share of that square, and further by this much over the noise. */
#define LEAST_REACH 0.75f
#define REACH_NOISE 0.01f
#define LEAST_NOISE 0.001f

/* The ridge is whole from this share of noise on. */
#define MUCH_NOISE 0.25f
#define LEAST_RIDGE 0.002f
#define USUAL_WEIGHT 8.0f

#define LEAST_ROWS 0x1p-40f
#define LARGEST_WEIGHT 0x1p14f
#define LARGEST_COVARIANCE (16.0f * RL_LARGEST_TERM * RL_LARGEST_TERM)

static float *row_of(const rl_fit *fit, size_t i)
{
    return fit->covariances + i * (i + 1u) / 2u;
}

/* It runs for each pair of inputs, so it makes no call. */
RL_TINY_INLINE float flushed(float value)
{
    return rl_abs(value) < RL_TINY ? 0.0f : value;
}

void rl_fit_open(rl_fit *fit, float *floats, size_t inputs)
{
    fit->inputs = inputs;
    fit->rows = floats;
    fit->weights = floats + 1;
    fit->means = fit->weights + inputs;
    fit->covariances = fit->means + inputs + 1u;
}

static float reach_square(const rl_fit *fit, size_t i)
{
    return FAR * FAR * (row_of(fit, i)[i] + LEAST_VARIANCE);
}

/* The noise, as a share of the target's variance. */
static float unexplained(const rl_fit *fit)
{
    const float *targets = row_of(fit, fit->inputs);
    float variance = targets[fit->inputs] + RL_TINY, left = variance;
    for (size_t i = 0; i < fit->inputs; i++) {
        left -= fit->weights[i] * targets[i];
    }
    /* With few rows for its inputs, a fit explains anything. */
    float crowding = (float)fit->inputs / (*fit->rows + 0.5f * (float)fit->inputs + RL_TINY);
    crowding *= crowding;
    return rl_abs(left) / variance + crowding * crowding;
}

float rl_fit_predict(const rl_fit *fit, const float *values)
{
    float sum = fit->means[fit->inputs],
          reach = LEAST_REACH + REACH_NOISE / (unexplained(fit) + LEAST_NOISE);
    for (size_t i = 0; i < fit->inputs; i++) {
        float gap = values[i] - fit->means[i], square = reach * reach_square(fit, i);
        if (gap * gap > square) {
            gap = rl_clamp(gap, square * rl_inverse_root(square));
        }
        sum += fit->weights[i] * gap;
    }
    return rl_flush(rl_clamp(sum, 0.25f * RL_LARGEST_TERM));
}

static void sweep(const rl_fit *fit, float ridge)
{
    const float *targets = row_of(fit, fit->inputs);
    float *weights = fit->weights;
    /* A fit that leaves no noise needs no ridge. */
    float noise = rl_min(unexplained(fit), 1.0f),
          swell = 1.0f + ridge * rl_min(noise / MUCH_NOISE, 1.0f);
    /* An input that has hardly moved must not get a huge weight from noise. */
    float prior =
        noise * targets[fit->inputs] / (USUAL_WEIGHT * USUAL_WEIGHT * (*fit->rows + 1.0f)) +
        RL_TINY;
    for (size_t i = 0; i < fit->inputs; i++) {
        const float *entry = row_of(fit, i);
        float rest = targets[i];
        for (size_t j = 0; j < i; j++) {
            rest -= *entry++ * weights[j];
        }
        float own = *entry;
        for (size_t j = i + 1u; j < fit->inputs; j++) {
            entry += j;
            rest -= *entry * weights[j];
        }
        float weight = rest / (own * swell + prior);
        weights[i] = rl_abs(weight) < LARGEST_WEIGHT ? flushed(weight) : 0.0f;
    }
}

void rl_fit_learn(const rl_fit *fit, float *values, float weight, float memory, float ridge)
{
    float excess = 1.0f;
    for (size_t i = 0; i <= fit->inputs; i++) {
        float gap = values[i] = flushed(values[i] - fit->means[i]);
        if (i < fit->inputs && gap * gap > excess * reach_square(fit, i)) {
            excess = gap * gap / reach_square(fit, i);
        }
    }
    weight = rl_max(weight / excess, LEAST_ROWS);
    *fit->rows = rl_min(*fit->rows, memory) * (1.0f - 1.0f / memory) + weight;
    float rate = weight / *fit->rows, kept = 1.0f - rate, *entry = fit->covariances;
    for (size_t i = 0; i <= fit->inputs; i++) {
        float step = flushed(rate * values[i]);
        fit->means[i] = flushed(fit->means[i] + step);
        for (size_t j = 0; j <= i; j++, entry++) {
            *entry = flushed(kept * (*entry + step * values[j]));
        }
    }
    sweep(fit, ridge / (*fit->rows + 1.0f) + LEAST_RIDGE);
}

void rl_fit_rescale(const rl_fit *fit, size_t which, float shift, float factor)
{
    fit->means[which] = rl_flush(rl_clamp((fit->means[which] - shift) * factor, RL_LARGEST_TERM));
    float *own = row_of(fit, which) + which;
    *own = rl_flush(*own * factor);
    for (size_t i = 0; i <= fit->inputs; i++) {
        float *entry = i < which ? row_of(fit, which) + i : row_of(fit, i) + which;
        *entry = rl_flush(rl_clamp(*entry * factor, LARGEST_COVARIANCE));
        if (i < fit->inputs && (i == which || which == fit->inputs)) {
            float change = i != which ? factor : factor > 0.0f ? 1.0f / factor : 0.0f;
            fit->weights[i] = rl_flush(rl_clamp(fit->weights[i] * change, LARGEST_WEIGHT));
        }
    }
}

bool rl_fit_is_sound(const rl_fit *fit)
{
    bool sound = rl_all_within(fit->rows, 1, 0.0f, RL_LARGEST_TERM) &&
                 rl_all_within(fit->weights, fit->inputs, -LARGEST_WEIGHT, LARGEST_WEIGHT) &&
                 rl_all_within(fit->means, fit->inputs + 1u, -RL_LARGEST_TERM, RL_LARGEST_TERM);
    for (size_t i = 0; i <= fit->inputs; i++) {
        sound &= rl_all_within(row_of(fit, i), i, -LARGEST_COVARIANCE, LARGEST_COVARIANCE) &&
                 rl_all_within(row_of(fit, i) + i, 1, 0.0f, LARGEST_COVARIANCE);
    }
    return sound;
}
